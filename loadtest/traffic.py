"""What the simulated sensors send. It exists only as flows; no packet of it is put on any interface."""

import io
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

import numpy as np

from wardwatch.runtime.flow_columns import to_columns
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.readers.capture import read_capture
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import DETAILS, FLOW, IPV4_PREFIX, SECOND, TCP, Records, blank, join
from wardwatch.traffic.simulator.captures import simulate
from wardwatch.traffic.timeline import metered
from wardwatch.v1.flows_pb2 import FlowBatch, FlowColumn

LAP = 120  # seconds of simulated traffic, which then repeat with later times
FLOOD_RATE = 5000  # forged SYNs a second
ATTACKS = ("port_scan", "distributed_flood", "password_guessing")
model = cache(TrafficModel.load)


@cache
def ward(devices: int, attacks: Sequence[str] = ()) -> Records:
    """Times count from zero."""
    capture = io.BufferedReader(io.BytesIO(b"".join(simulate(devices, LAP / 60, attacks, seed=11).pcap(snap=256))))
    flows = join(list(metered(read_capture(capture, "ward", ReadStats()))), FLOW)
    flows["time"] -= flows["time"][0] // SECOND * SECOND
    return flows[flows["time"] < LAP * SECOND]


class Recording:
    """Batches that are encoded once, so that the load generator leaves the cores to the services."""

    def __init__(self, parts: list[Records]) -> None:
        self._parts = [(part["time"].copy(), [c for c in to_columns(part) if c.name != "time"]) for part in parts]

    def play(self, start: int, first: int = 0) -> Iterator[tuple[FlowBatch, int]]:
        """Batches without end and their sizes, as if the recording had begun at the second `start`."""
        for number in count(first):
            lap, index = divmod(number, len(self._parts))
            times, columns = self._parts[index]
            time = FlowColumn(name="time", values=(times + (start + lap * LAP) * SECOND).tobytes())
            yield FlowBatch(columns=[time, *columns] if columns else []), len(times)


def joined(batches: list[FlowBatch]) -> FlowBatch:
    if len(batches) == 1:
        return batches[0]
    columns = zip(*(batch.columns for batch in batches if batch.columns), strict=True)
    return FlowBatch(columns=[FlowColumn(name=c[0].name, values=b"".join(part.values for part in c)) for c in columns])


@cache
def in_bulk(devices: int, size: int) -> Recording:
    flows = ward(devices, ATTACKS)
    return Recording([flows[start : start + size] for start in range(0, len(flows), size)])


@cache
def by_second(devices: int) -> Recording:
    flows = ward(devices)
    return Recording(np.split(flows, np.searchsorted(flows["time"], np.arange(1, LAP) * SECOND)))


def flood(victim: int, start: float, end: float) -> Records:
    """SYNs from forged addresses between two times, in seconds."""
    flows, random = blank(FLOW, int((end - start) * FLOOD_RATE)), np.random.default_rng([victim, int(start)])
    flows["time"] = np.linspace(start * SECOND, end * SECOND - 1000, len(flows))
    flows["src_lo"] = IPV4_PREFIX | random.integers(11 << 24, 100 << 24, len(flows))
    flows["dst_lo"], flows["src_port"] = IPV4_PREFIX | victim, random.integers(1024, 65536, len(flows))
    flows["protocol"], flows["dst_port"], flows["src_bytes"] = TCP, 443, 40
    for name in DETAILS:
        flows[name] = 0
    flows["src_packets"] = flows["syns"] = flows["opened"] = 1
    return flows
