"""Everything that is remembered about one sensor's traffic, and its checkpoint."""

from typing import Any, Self

import numpy as np

from wardwatch.traffic.archive import pack, unpack
from wardwatch.traffic.behaviour.gate import Gate
from wardwatch.traffic.behaviour.tracker import Candidates, Tracker
from wardwatch.traffic.records import Records
from wardwatch.traffic.trail import Findings, Trail

MAX_BATCH = 1 << 16  # flows in one call to `observe`, which bounds the rows that it returns
_CHECKPOINT, _VERSION = "behaviour checkpoint", 1


class Watcher:
    """Call `observe`, have the candidates scored, and call `attribute` before the next batch."""

    def __init__(self) -> None:
        self.tracker = Tracker()
        self._trail = Trail()

    def observe(self, flows: Records, gate: Gate, close: bool = False) -> Candidates:
        candidates, contacts = self.tracker.push(flows, gate, close)
        self._trail.add(contacts)
        return candidates

    def attribute(self, candidates: Candidates, probabilities: np.ndarray[Any, Any]) -> Findings:
        return self._trail.claim(candidates, probabilities, self.tracker.clock)

    def to_bytes(self) -> bytes:
        return pack(_CHECKPOINT, _VERSION, self.tracker.snapshot() | {"trail": self._trail.contacts})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        watcher, arrays = cls(), unpack(_CHECKPOINT, _VERSION, content)
        watcher.tracker.restore(arrays)
        watcher._trail.add(arrays["trail"])
        return watcher
