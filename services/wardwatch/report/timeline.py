"""Where things fall on the report's time axis, from 0 to 1. Long silences are cut out of the axis."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from wardwatch.incident import Incident

_MOST_CUTS = 3
_SHORTEST_CUT = 300  # seconds
_CUT_WIDTH, _LEAST_WIDTH = 0.02, 0.14
_BARS = 220
_TICK_SPACING = 0.11
_DAY = 86_400
_TICK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, _DAY)
_UNITS = {"day": _DAY, "hour": 3600, "minute": 60, "second": 1}


def spoken(seconds: float) -> str:
    if seconds < 1:
        return "under a second"
    unit = next((name for name, size in _UNITS.items() if seconds >= 2 * size), "second")
    count = round(seconds / _UNITS[unit])
    return f"{count:,} {unit}{'s' * (count != 1)}"


@dataclass(frozen=True)
class Stretch:
    """A span of time without a long silence, and its place on the axis."""

    start: float
    end: float
    left: float
    width: float

    def place(self, time: float) -> float:
        return self.left + self.width * min((time - self.start) / (self.end - self.start), 1)


class Timeline:
    def __init__(self, activity: Sequence[tuple[datetime, int]], incidents: Sequence[Incident]) -> None:
        self._counts = [(time.timestamp(), count) for time, count in activity]
        # Seconds that each count covers. Points missing for silence leave multiples of it.
        steps = [round(later - earlier) for (earlier, _), (later, _) in pairwise(self._counts)]
        self.step = math.gcd(*steps) if len(steps) > 2 else 1
        ends = [time.timestamp() for incident in incidents for time in (incident.first_seen, incident.last_seen)]
        times = sorted({*ends, *(time for time, _ in self._counts)})
        self.stretches = _stretches(times, self.step or 1)
        self.start, self.end = (datetime.fromtimestamp(time, UTC) for time in (times[0], times[-1]))
        self.peak = max((count for _, count in self._counts), default=0)

    def _place(self, time: float) -> float:
        return self.stretches[bisect_right(self.stretches, time, key=lambda each: each.start) - 1].place(time)

    def span(self, incident: Incident) -> tuple[float, float]:
        """Its left edge and width. An incident's last second counts whole."""
        left = self._place(incident.first_seen.timestamp())
        return left, self._place(incident.last_seen.timestamp() + 1) - left

    def bars(self) -> list[tuple[float, float, int]]:
        """Left edge, width and packets. Where several counts fall on one bar, it shows the highest."""
        bars: dict[tuple[int, int], int] = {}
        for time, count in self._counts:
            first = min(round(self._place(time) * _BARS), _BARS - 1)
            slots = first, max(round(self._place(time + self.step) * _BARS), first + 1)
            bars[slots] = max(bars.get(slots, 0), count)
        return [(first / _BARS, (last - first) / _BARS, count) for (first, last), count in bars.items() if count]

    def cuts(self) -> list[tuple[float, float, float]]:
        """Left edge, width and the seconds left out."""
        return [(a.left + a.width, _CUT_WIDTH, b.start - a.end) for a, b in pairwise(self.stretches)]

    def ticks(self) -> list[tuple[float, str, str]]:
        """Place, time of day, and the date wherever it changes."""
        ticks: list[tuple[float, str, str]] = []
        day = ""
        for stretch in self.stretches:
            least = (stretch.end - stretch.start) * _TICK_SPACING / stretch.width
            step = next((step for step in _TICK_STEPS if step >= least), math.ceil(least / _DAY) * _DAY)
            for time in range(math.ceil(stretch.start / step) * step, int(stretch.end), step) or [int(stretch.start)]:
                if ticks and stretch.place(time) - ticks[-1][0] < _TICK_SPACING * 0.8:
                    continue
                moment = datetime.fromtimestamp(time, UTC)
                previous, day = day, f"{moment:%Y-%m-%d}"
                ticks.append(
                    (stretch.place(time), f"{moment:%H:%M:%S}"[: 8 if step < 60 else 5], day * (day != previous))
                )
        return ticks


def _stretches(times: list[float], step: float) -> list[Stretch]:
    """Cuts the longest silences, as many as each outlast all that is left."""
    gaps = sorted(pairwise(times), key=lambda gap: gap[0] - gap[1])[:_MOST_CUTS]
    cuts: list[tuple[float, float]] = []
    left = times[-1] - times[0]
    for index, (before, after) in enumerate(gaps):
        left -= after - before
        if after - before > max(left, _SHORTEST_CUT, 10 * step):
            cuts = sorted(gaps[: index + 1])
    edges = [times[0], *(time for cut in cuts for time in cut), times[-1]]
    spans = [(start, end + step) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    spare = (1 - _CUT_WIDTH * len(cuts) - _LEAST_WIDTH * len(spans)) / sum(end - start for start, end in spans)
    stretches, at = [], 0.0
    for start, end in spans:
        stretches.append(Stretch(start, end, at, _LEAST_WIDTH + spare * (end - start)))
        at += stretches[-1].width + _CUT_WIDTH
    return stretches
