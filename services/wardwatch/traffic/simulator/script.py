"""The packets of a simulation, as columns, and the connectionless ways to add to them."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from wardwatch.traffic.records import ARP, ARP_REPLY, ARP_REQUEST, ICMP, UDP, Records, join

Array: TypeAlias = np.ndarray[Any, Any]
Hosts: TypeAlias = Any  # one record of dtype HOST, or an array of them

HOST = np.dtype([("ip", "u4"), ("mac", "i8")])
BROADCAST_MAC = 0xFFFFFFFFFFFF
ECHO, ECHO_REPLY, UNREACHABLE, TIME_EXCEEDED = 8, 0, 3, 11

LINE = np.dtype(
    [
        ("time", "f8"),  # seconds from the start
        ("src_mac", "i8"),
        ("dst_mac", "i8"),
        *((name, "u4") for name in ("src_ip", "dst_ip", "seq", "ack")),
        *((name, "u2") for name in ("protocol", "src_port", "dst_port", "size", "prefix", "fragment")),
        ("flags", "u1"),
        ("reply", "?"),  # travels from server to client, or from victim to attacker
        ("constant", "?"),  # the payload is the same every time
    ],
    align=True,
)


def hosts(ip: Any, mac: Any) -> Hosts:
    made = np.zeros(np.broadcast(ip, mac).shape, HOST)
    made["ip"], made["mac"] = ip, mac
    return made


@dataclass
class Script:
    """Arguments broadcast against each other, and whatever falls outside the duration goes unseen."""

    rng: np.random.Generator
    duration: float
    _lines: list[Records] = field(default_factory=list)
    prefixes: dict[bytes, int] = field(default_factory=lambda: {b"": 0})  # how payloads start

    def scale(self, low: float, high: float, size: int | None = None) -> Any:
        """A draw that is as likely in each order of magnitude."""
        return np.exp(self.rng.uniform(np.log(low), np.log(max(low, high)), size))

    def count(self, low: float, high: float) -> int:
        return int(self.scale(low, high + 1))

    def chance(self, probability: float, size: int | None = None) -> Any:
        return self.rng.random(size) < probability

    def pick(self, options: Any) -> Any:
        return options[self.rng.integers(len(options))]

    def ephemeral(self, size: int | None = None) -> Any:
        return self.rng.integers(32768, 61000, size)

    def moment(self) -> float:
        return self.rng.uniform(0, self.duration)

    def events(self, period: float) -> Array:
        """Times of at least one event that comes at random, every `period` seconds on average."""
        return np.sort(self.rng.uniform(0, self.duration, max(1, self.rng.poisson(self.duration / period))))

    def ticks(self, count: int, period: float, start: Any = 0.0, end: Any = None) -> tuple[Array, Array]:
        """Which of `count` out-of-step timers fires, and when."""
        start, end = np.broadcast_to(start, count), np.broadcast_to(self.duration if end is None else end, count)
        first = start + self.rng.uniform(0, period, count)
        firings = np.maximum(np.ceil((end - first) / period), 0).astype(int)
        which = np.repeat(np.arange(count), firings)
        number = np.arange(len(which)) - np.repeat(np.cumsum(firings) - firings, firings)
        return which, first[which] + period * number + self.rng.uniform(0, min(period, 1) / 20, len(which))

    def prefix(self, content: bytes) -> int:
        return self.prefixes.setdefault(content, len(self.prefixes))

    def send(self, time: Any, src: Hosts, dst: Hosts, protocol: Any, where: Any = True, **fields: Any) -> None:
        fields |= {"time": time, "protocol": protocol, "src_ip": src["ip"], "dst_ip": dst["ip"]}
        fields |= {"src_mac": src["mac"], "dst_mac": dst["mac"]}
        lines = np.zeros(np.broadcast(where, *fields.values()).shape, LINE)
        for name, value in fields.items():
            lines[name] = value
        self._lines.append(np.compress((where & (lines["time"] >= 0) & (lines["time"] < self.duration)).ravel(), lines))

    def ask(
        self,
        time: Any,
        src: Hosts,
        dst: Hosts,
        port: Any,
        size: Any,
        answer: Any = 0,
        src_port: Any = None,
        **more: Any,
    ) -> None:
        """UDP datagrams, each answered with `answer` bytes unless that is zero."""
        src_port = self.ephemeral(np.broadcast(time, src, dst, port).size) if src_port is None else src_port
        self.send(time, src, dst, UDP, src_port=src_port, dst_port=port, size=size, **more)
        if np.any(answer):
            ports = {"src_port": port, "dst_port": src_port}
            self.send(time + self.scale(2e-4, 0.08), dst, src, UDP, answer > 0, size=answer, reply=True, **ports)

    def ping(self, time: Any, src: Hosts, dst: Hosts, answered: Any = True, size: Any = 56, **more: Any) -> None:
        self.send(time, src, dst, ICMP, src_port=ECHO, size=size, **more)
        later = time + self.scale(2e-4, 0.05)
        self.send(later, dst, src, ICMP, answered, src_port=ECHO_REPLY, size=size, reply=True, **more)

    def complain(self, time: Any, src: Hosts, dst: Hosts, where: Any = True, kind: int = UNREACHABLE) -> None:
        """ICMP errors."""
        code = 3 if kind == UNREACHABLE else 0
        self.send(time + 3e-4, src, dst, ICMP, where, src_port=kind, dst_port=code, size=28, reply=True)

    def resolve(self, time: Any, asker: Hosts, owner: Hosts, answered: Any = True, direct: bool = False) -> None:
        """ARP requests, broadcast unless `direct`, and their replies."""
        asked = owner if direct else hosts(owner["ip"], BROADCAST_MAC)
        self.send(time, asker, asked, ARP, src_port=ARP_REQUEST)
        self.send(time + self.scale(1e-4, 0.1), owner, asker, ARP, answered, src_port=ARP_REPLY, reply=True)

    def announce(self, time: Any, owner: Hosts) -> None:
        """Gratuitous ARP."""
        self.send(time, owner, hosts(owner["ip"], BROADCAST_MAC), ARP, src_port=self.pick([ARP_REQUEST, ARP_REPLY]))

    def lines(self) -> Records:
        """All packets in time order."""
        lines = join(self._lines, LINE)
        self._lines.clear()
        self._lines.append(lines.take(np.argsort(lines["time"], kind="stable")))
        return self._lines[0]
