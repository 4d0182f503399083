"""Packets over time, for a report's timeline, in a bounded number of points."""

from datetime import UTC, datetime

import numpy as np

from wardwatch.traffic.records import SECOND, Records

_MAX_POINTS = 1500


class Activity:
    def __init__(self) -> None:
        self._step = 1  # seconds that a point covers
        self._starts = self._packets = np.zeros(0, np.int64)

    def note(self, flows: Records) -> Records:
        """Count the flows and hand them on."""
        starts = np.append(self._starts, flows["time"] // SECOND)
        packets = np.append(self._packets, flows["src_packets"].clip(0).astype(np.int64) + flows["dst_packets"].clip(0))
        while True:
            starts, point = np.unique(starts // self._step * self._step, return_inverse=True)
            packets = np.bincount(point, packets).astype(np.int64)
            if len(starts) <= _MAX_POINTS:
                break
            self._step *= 2
        self._starts, self._packets = starts, packets
        return flows

    def points(self) -> list[tuple[datetime, int]]:
        return [
            (datetime.fromtimestamp(s, UTC), n)
            for s, n in zip(self._starts.tolist(), self._packets.tolist(), strict=True)
        ]
