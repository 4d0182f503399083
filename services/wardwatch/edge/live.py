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

from wardwatch.client import Client
from wardwatch.client.spool import Spool
from wardwatch.client.uplink import Uplink
from wardwatch.edge.windows import Windows, stamp
from wardwatch.traffic.addresses import ip_halves
from wardwatch.traffic.meter import FlowMeter
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, PACKET, SECOND, WINDOW, Records, blank

SETTLE = SECOND // 5  # after a window ends, its last packets are out of the kernel's ring
DISORDER = 2 * SECOND  # Cores fill the ring a little out of order. More than this is a step of the clock.
LOOK_SECONDS = 0.05
QUIET_SECONDS = 1.5  # without a new line, after which a log's last window closes
FAREWELL_SECONDS = 5  # that a stopping sensor waits for a checkpoint; the rest stays in its spool
log = logging.getLogger(__name__)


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
                    uplink.send(blank(FLOW, 0), complete_before=stamp((open_window + 1) * WINDOW))
                    open_window = None
                time.sleep(2 * LOOK_SECONDS)

    def capture(self, name: str) -> None:
        from wardwatch.edge.interface import Interface

        meter, routes = FlowMeter(), _own_routes(self.client.address)
        FlowMeter().push(np.zeros(1, PACKET))  # Compiling must not happen while packets queue.
        with closing(Interface(name, self.stats)) as interface, self._uplink(name, ordered=True) as (uplink, _):
            log.info("capturing", extra={"interface": name})

            windows = Windows(uplink)

            def send(flows: Records, complete_before: int) -> None:
                if dropped := interface.dropped():
                    self.stats.skip("dropped by the kernel", dropped)
                    log.warning("the kernel dropped packets", extra={"packets": dropped})
                windows.send(self._without_own(flows, routes), complete_before, dropped)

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
            send(meter.flush(), (reached // WINDOW + 1) * WINDOW)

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
