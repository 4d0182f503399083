"""Sends the flows of a growing log or an interface until told to stop, through a spool that outlives the process."""

import hashlib
import logging
import math
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from google.protobuf.timestamp_pb2 import Timestamp

from wardwatch.client import Client
from wardwatch.client.spool import Spool
from wardwatch.client.uplink import Uplink
from wardwatch.traffic.addresses import ip_halves
from wardwatch.traffic.meter import FlowMeter
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, PACKET, SECOND, WINDOW, Records, blank, join

SETTLE = SECOND // 5  # after a window ends, its last packets are out of the kernel's ring
DISORDER = 2 * SECOND  # Cores fill the ring a little out of order. More than this is a step of the clock.
LOOK_SECONDS = 0.05
HELD_WINDOWS, HELD_FLOWS = 5, 1 << 14  # the most that waits in memory for a service that is behind
QUIET_SECONDS = 1.5  # without a new line, after which a log's last window closes
FAREWELL_SECONDS = 5  # that a stopping sensor waits for a checkpoint; the rest stays in its spool
log = logging.getLogger(__name__)


def _stamp(nanoseconds: int) -> Timestamp:
    return Timestamp(seconds=nanoseconds // SECOND, nanos=nanoseconds % SECOND)


def _own_routes(address: str) -> list[tuple[int, ...]]:
    """This machine's and the service's address, in halves, and the port. Connecting a UDP socket sends nothing."""
    host, _, port = address.rpartition(":")
    routes: list[tuple[int, ...]] = []
    with suppress(OSError, ValueError):
        for family, kind, _, _, place in socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_DGRAM):
            with suppress(OSError), socket.socket(family, kind) as route:
                route.connect(place)
                routes.append((*ip_halves(route.getsockname()[0]), *ip_halves(str(place[0])), int(port)))
    return routes


@dataclass(frozen=True)
class Sensor:
    client: Client
    spools: Path
    spool_limit: int
    stats: ReadStats
    stop: threading.Event

    @contextmanager
    def _uplink(self, source: str, ordered: bool) -> Iterator[tuple[Uplink, str]]:
        """Gives the uplink, and the position that the last run had reached."""
        who = self.client.credentials.identity()
        name = hashlib.sha256(ascii((who.site, who.name, source)).encode()).hexdigest()[:16]
        stream = ascii(f"{socket.gethostname()}:{source}")[1:-1][-200:]
        with (
            closing(Spool(self.spools / f"{name}.db", self.spool_limit)) as spool,
            Uplink(self.client, stream, spool, ordered, self.stop) as uplink,
        ):
            yield uplink, spool.position
            if not uplink.drain(FAREWELL_SECONDS):
                log.warning("the spool keeps what the service has not stored", extra={"bytes": int(spool.size)})

    def follow(self, path: Path) -> None:
        from wardwatch.edge.follow import Follower

        with (
            self._uplink(str(path.absolute()), ordered=False) as (uplink, position),
            closing(Follower(path, position, self.stats)) as follower,
        ):
            open_window, heard = None, time.monotonic()
            while not self.stop.is_set():
                if (flows := follower.read()) is not None:
                    uplink.send(flows, follower.position)
                    if len(flows):
                        open_window, heard = int(flows["time"].max()) // WINDOW, time.monotonic()
                    continue
                if uplink.is_idle and open_window is not None and time.monotonic() - heard > QUIET_SECONDS:
                    uplink.send(blank(FLOW, 0), complete_before=_stamp((open_window + 1) * WINDOW))
                    open_window = None
                time.sleep(2 * LOOK_SECONDS)

    def capture(self, name: str) -> None:
        from wardwatch.edge.interface import Interface

        meter, routes = FlowMeter(), _own_routes(self.client.address)
        FlowMeter().push(np.zeros(1, PACKET))  # Compiling must not happen while packets queue.
        with closing(Interface(name, self.stats)) as interface, self._uplink(name, ordered=True) as (uplink, _):
            log.info("capturing", extra={"interface": name})

            held: list[Records] = []

            def send(flows: Records, complete_before: int, at_once: bool = False) -> None:
                """While the service is behind, windows are joined: a batch costs it far more than a flow does."""
                held.append(self._without_own(flows, routes))
                is_full = len(held) >= HELD_WINDOWS or sum(map(len, held)) >= HELD_FLOWS
                if not (uplink.is_idle or is_full or at_once):
                    return
                if dropped := interface.dropped():
                    self.stats.skip("dropped by the kernel", dropped)
                    log.warning("the kernel dropped packets", extra={"packets": dropped})
                if uplink.is_idle or any(map(len, held)) or dropped:
                    uplink.send(join(held, FLOW), complete_before=_stamp(complete_before), dropped_packets=dropped)
                held.clear()

            reached, end = 0, math.inf  # No packet may be older than `reached`.
            while time.time_ns() < end + SETTLE:
                end = min(end, time.time_ns()) if self.stop.is_set() else end
                settled = (time.time_ns() - SETTLE) // WINDOW * WINDOW
                if (packets := interface.read(LOOK_SECONDS)) is None:
                    if settled > reached:
                        reached = settled
                        send(meter.flush(reached), reached)
                elif len(packets):
                    floor = reached if reached - packets["time"][0] < DISORDER else 0
                    packets["time"] = np.maximum.accumulate(np.maximum(packets["time"], floor))
                    reached = int(packets["time"][-1])
                    if len(flows := meter.push(packets)):
                        send(flows, reached // WINDOW * WINDOW)
            send(meter.flush(), (reached // WINDOW + 1) * WINDOW, at_once=True)

    def _without_own(self, flows: Records, routes: list[tuple[int, ...]]) -> Records:
        """The sensor's own uplink would look like an endless upload."""
        fields = ("src_hi", "src_lo", "dst_hi", "dst_lo", "dst_port")
        own = np.zeros(len(flows), bool)
        for route in routes:
            own |= np.all([flows[name] == value for name, value in zip(fields, route, strict=True)], axis=0)
        packets = int(flows["src_packets"][own].sum() + flows["dst_packets"][own].sum())
        self.stats.records_used -= packets
        self.stats.skip("the sensor's own connection", packets)
        return flows[~own]
