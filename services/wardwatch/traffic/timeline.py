"""From files of any supported kind to one stream of flows in time order."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from wardwatch.traffic.meter import FlowMeter
from wardwatch.traffic.ordering import Opener, in_order, merge
from wardwatch.traffic.readers.source import STANDARD_INPUT, Progress, read_records
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, PACKET, Records

# Places by which a record may come late. Logs need more: a connection is written down when it ends.
LATENESS = {PACKET: 1 << 16, FLOW: 1 << 19}


def metered(packets: Iterable[Records]) -> Iterator[Records]:
    """The flows of packets that are in time order."""
    meter = FlowMeter()
    yield from filter(len, map(meter.push, packets))
    yield from filter(len, [meter.flush()])


def _ordered(path: Path, stats: ReadStats, progress: Progress | None) -> Iterator[Records]:
    batches = filter(len, read_records(path, stats, progress))
    if (first := next(batches, None)) is not None:
        yield from in_order(chain([first], batches), LATENESS[first.dtype])


def read_flows(paths: Sequence[Path], stats: ReadStats, progress: Progress | None = None) -> Iterator[Records]:
    """Captures are merged packet by packet, so a conversation spans rotated files and both sides of a tap."""
    paths = list({path.resolve(): path for path in paths}.values())
    packets: list[tuple[int, Opener]] = []
    flows: list[tuple[int, Opener]] = []
    for path in paths:
        # Of many files, only those that overlap in time are open at once. That takes a first look at each.
        read_twice = len(paths) > 1 and path != STANDARD_INPUT and path.is_file()
        stream = _ordered(path, ReadStats(), None) if read_twice else _ordered(path, stats, progress)
        first = next(stream, None)
        opener: Opener = partial(_ordered, path, stats, progress)
        if first is not None:
            opener = opener if read_twice else partial(chain, [first], stream)
            (packets if first.dtype == PACKET else flows).append((int(first["time"][0]), opener))
        elif read_twice:
            flows.append((0, opener))  # It holds nothing usable, but its records must be counted.
    if packets:
        flows.append((0, lambda: metered(merge(packets))))
    return merge(flows)
