"""TCP conversations with consistent sequence numbers, many at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wardwatch.traffic.records import ACK, FIN, PSH, RST, SYN, TCP
from wardwatch.traffic.simulator.script import Array, Hosts, Script

SEGMENT = 1448


@dataclass(frozen=True)
class Say:
    """A message that starts with `prefix` and is padded to `size`, `pause` seconds after the one before."""

    prefix: bytes = b""
    size: int = 0
    client: bool = True
    pause: float = 0.0

    def back(self) -> "Say":
        return replace(self, client=False)

    def after(self, pause: float) -> "Say":
        return replace(self, pause=pause)


class Sessions:
    """Connections opened at `starts`, perhaps before the capture. Add messages, then call `play`."""

    def __init__(
        self, script: Script, starts: Any, clients: Hosts, servers: Hosts, port: Any, far: bool = False
    ) -> None:
        self._script = script
        self.starts, self._clients, self._servers, self._ports = np.broadcast_arrays(
            np.atleast_1d(starts), clients, servers, port
        )
        count = len(self.starts)
        self._own_ports = 32768 + (script.ephemeral() + np.arange(count) * script.pick([1, 2, 7919])) % 28000
        self._delay = (script.scale(0.004, 0.15) if far else script.scale(5e-5, 0.005)) * script.scale(1, 2, count)
        self.ends = self.starts + 2.1 * self._delay  # when each one has last spoken
        self._parts: list[Sequence[Array]] = []
        self._add(np.arange(count), self.starts, True, SYN)
        self._add(np.arange(count), self.starts + self._delay, False, SYN | ACK)
        self._add(np.arange(count), self.starts + 2 * self._delay, True, ACK)

    def _add(self, which: Array, time: Array, client: bool, flags: int, size: Any = 0, prefix: int = 0) -> None:
        self._parts.append(np.broadcast_arrays(which, time, client, flags, size, prefix))

    def at(self, which: Array, time: Array, message: Say, acknowledged: float = 1.0) -> "Sessions":
        """Send `message` in the sessions `which`, each at its `time`."""
        size = max(message.size, len(message.prefix))
        time = np.maximum(time, self.starts[which] + 2.1 * self._delay[which])
        self._add(which, time, message.client, PSH | ACK, size, self._script.prefix(message.prefix))
        some = self._script.chance(acknowledged, len(which))
        self._add(which[some], time[some] + self._delay[which[some]] * 0.9, not message.client, ACK)
        np.maximum.at(self.ends, which, time + self._delay[which])
        return self

    def say(self, *messages: Say) -> "Sessions":
        """The same dialogue in every session."""
        for message in messages:
            self.at(np.arange(len(self.starts)), self.ends + message.pause, message, 0.5)
        return self

    def every(self, period: float, message: Say, until: Any = None, acknowledged: float = 1.0) -> "Sessions":
        start = np.maximum(self.ends, 0)
        return self.at(*self._script.ticks(len(start), period, start, until), message, acknowledged)

    def transfer(self, size: float, seconds: float, client: bool = True, prefix: bytes = b"") -> "Sessions":
        """Bulk data. Large amounts go in the big segments that a capturing host's offloading makes."""
        segment = int(np.clip(size / 400, min(size, SEGMENT), 64_000))
        steps = np.linspace(0, seconds, max(1, int(size / segment)))
        which = np.repeat(np.arange(len(self.starts)), len(steps))
        return self.at(which, (self.ends[:, None] + steps).ravel(), Say(prefix, segment, client), 0.5)

    def close(self, pause: float = 0.0, reset: bool = False) -> "Sessions":
        everyone, time = np.arange(len(self.starts)), self.ends + pause
        self._add(everyone, time, True, RST | ACK if reset else FIN | ACK)
        if not reset:
            self._add(everyone, time + self._delay, False, FIN | ACK)
            self._add(everyone, time + 2 * self._delay, True, ACK)
        return self

    def play(self) -> None:
        columns = [np.concatenate(column) for column in zip(*self._parts, strict=True)]
        order = np.lexsort((columns[1], columns[0]))
        which, time, client, flags, size, prefix = (column[order] for column in columns)
        length = size + (flags & (SYN | FIN) != 0)
        first = np.searchsorted(which, np.arange(len(self.starts)))
        numbers = []
        for side in (client, ~client):
            before = np.cumsum(length * side) - length * side
            numbers.append(before + (self._script.rng.integers(1, 2**32, len(first)) - before[first])[which])
        clients, servers, own, ports = (
            self._clients[which],
            self._servers[which],
            self._own_ports[which],
            self._ports[which],
        )
        self._script.send(
            time,
            np.where(client, clients, servers),
            np.where(client, servers, clients),
            TCP,
            src_port=np.where(client, own, ports),
            dst_port=np.where(client, ports, own),
            seq=np.where(client, *numbers),
            ack=np.where(client, *numbers[::-1]) * (flags & ACK != 0),
            flags=flags,
            size=size,
            prefix=prefix,
            reply=~client,
        )


def knock(
    script: Script,
    time: Array,
    src: Hosts,
    dst: Hosts,
    port: Any,
    *,
    flags: Any = SYN,
    closed: Any = False,
    accepted: Any = False,
    src_port: Any = None,
    size: int = 0,
    seq: Any = None,
) -> None:
    """Lone TCP packets. A `closed` port answers with a reset, and one that has `accepted` with SYN-ACK."""
    src_port = script.ephemeral(len(time)) if src_port is None else src_port
    seq, other = (
        script.rng.integers(1, 2**32, len(time)) if seq is None else seq,
        script.rng.integers(1, 2**32, len(time)),
    )
    acknowledging = np.asarray(flags) & ACK != 0
    ports = {"src_port": src_port, "dst_port": port}
    script.send(time, src, dst, TCP, flags=flags, seq=seq, ack=other * acknowledging, size=size, **ports)
    back = {"src_port": port, "dst_port": src_port, "reply": True}
    later = time + script.scale(5e-5, 0.05)
    reset = np.where(acknowledging, RST, RST | ACK)
    script.send(later, dst, src, TCP, closed, flags=reset, seq=other * acknowledging, ack=seq + 1, **back)
    script.send(later, dst, src, TCP, accepted, flags=SYN | ACK, seq=other, ack=seq + 1, **back)
