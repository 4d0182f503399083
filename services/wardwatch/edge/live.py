"""Sends the flows of a growing log or an interface until told to stop, through a spool that outlives the process."""

import hashlib
import logging
import math
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from google.protobuf.timestamp_pb2 import Timestamp

from wardwatch.client import Client
from wardwatch.client.spool import Spool
from wardwatch.client.uplink import Uplink
from wardwatch.traffic.addresses import ip_halves
from wardwatch.traffic.meter import FlowMeter
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, SECOND, WINDOW, Records, blank

SETTLE = SECOND // 5  # after a window ends, its last packets are out of the kernel's ring
LOOK_SECONDS = 0.05
QUIET_SECONDS = 1.5  # without a new line, after which a log's last window closes
FAREWELL_SECONDS = 5  # that a stopping sensor waits for a checkpoint; the rest stays in its spool
log = logging.getLogger(__name__)


@contextmanager
def _uplink(client: Client, source: str, folder: Path, limit: int, ordered: bool) -> Iterator[tuple[Uplink, str]]:
    """Gives the uplink, and the position that the last run had reached."""
    who = client.credentials.identity()
    name = hashlib.sha256(f"{who.site}/{who.name}/{source}".encode()).hexdigest()[:16]
    stream = f"{socket.gethostname()}:{source}"[-200:]
    with closing(Spool(folder / f"{name}.db", limit)) as spool, Uplink(client, stream, spool, ordered) as uplink:
        yield uplink, spool.position
        if not uplink.drain(FAREWELL_SECONDS):
            log.warning("the spool keeps what the service has not stored", extra={"bytes": int(spool.size)})


def _stamp(nanoseconds: int) -> Timestamp:
    return Timestamp(seconds=nanoseconds // SECOND, nanos=nanoseconds % SECOND)


def follow(client: Client, path: Path, folder: Path, limit: int, stats: ReadStats, stop: threading.Event) -> None:
    from wardwatch.edge.follow import Follower

    with (
        _uplink(client, str(path.absolute()), folder, limit, ordered=False) as (uplink, position),
        closing(Follower(path, position, stats)) as follower,
    ):
        open_window, heard = None, time.monotonic()
        while not stop.is_set():
            flows = follower.read()
            if flows is not None:
                uplink.send(flows, follower.position)
                if len(flows):
                    open_window, heard = int(flows["time"].max()) // WINDOW, time.monotonic()
                continue
            if uplink.is_idle and open_window is not None and time.monotonic() - heard > QUIET_SECONDS:
                uplink.send(blank(FLOW, 0), complete_before=_stamp((open_window + 1) * WINDOW))
                open_window = None
            stop.wait(2 * LOOK_SECONDS)


def _own_route(address: str) -> tuple[int, ...] | None:
    """This machine's and the service's address, in halves, and the port. Connecting a UDP socket sends nothing."""
    host, _, port = address.rpartition(":")
    with suppress(OSError, ValueError):
        family, kind, _, _, place = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_DGRAM)[-1]
        with socket.socket(family, kind) as route:
            route.connect(place)
            return (*ip_halves(route.getsockname()[0]), *ip_halves(str(place[0])), int(port))
    return None


def _without_own(flows: Records, route: tuple[int, ...] | None, stats: ReadStats) -> Records:
    """The sensor's own uplink looks like an endless upload."""
    if route is None:
        return flows
    fields = ("src_hi", "src_lo", "dst_hi", "dst_lo", "dst_port")
    own = np.all([flows[name] == value for name, value in zip(fields, route, strict=True)], axis=0)
    packets = int(flows["src_packets"][own].sum() + flows["dst_packets"][own].sum())
    stats.records_used -= packets
    stats.skip("the sensor's own connection", packets)
    return flows[~own]


def capture(client: Client, name: str, folder: Path, limit: int, stats: ReadStats, stop: threading.Event) -> None:
    from wardwatch.edge.interface import Interface

    meter, route = FlowMeter(), _own_route(client.address)
    meter.flush()
    with (
        _uplink(client, name, folder, limit, ordered=True) as (uplink, _),
        closing(Interface(name, stats)) as interface,
    ):
        log.info("capturing", extra={"interface": name})

        def send(flows: Records, complete_before: int) -> None:
            if dropped := interface.dropped():
                stats.skip("dropped by the kernel", dropped)
                log.warning("the kernel dropped packets", extra={"packets": dropped})
            flows = _without_own(flows, route, stats)
            if uplink.is_idle or len(flows) or dropped:
                uplink.send(flows, complete_before=_stamp(complete_before), dropped_packets=dropped)

        reached = 0  # No packet may be older than this.
        end = math.inf
        while time.time_ns() < end + SETTLE:
            end = min(end, time.time_ns()) if stop.is_set() else end
            if (packets := interface.read(LOOK_SECONDS)) is None:
                settled = (time.time_ns() - SETTLE) // WINDOW * WINDOW
                if settled > reached:
                    reached = settled
                    send(meter.flush(reached), reached)
            elif len(packets):
                # Cores fill the ring a little out of order. Anything more is a step of the clock.
                floor = reached if reached - packets["time"][0] < 2 * SECOND else 0
                packets["time"] = np.maximum.accumulate(np.maximum(packets["time"], floor))
                reached = int(packets["time"][-1])
                if len(flows := meter.push(packets)):
                    send(flows, reached // WINDOW * WINDOW)
        send(meter.flush(), (reached // WINDOW + 1) * WINDOW)
