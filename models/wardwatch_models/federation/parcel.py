"""The one format in which sites and the aggregator exchange anything: a line of JSON, then one vector of numbers."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wardwatch_models.errors import InputError

Vector = NDArray[np.floating[Any]]

_FORMAT = "wardwatch parcel 1"
_TYPES = ("<f4", "<f8")


@dataclass(frozen=True)
class Parcel:
    facts: dict[str, Any] = field(default_factory=dict)
    values: Vector = field(default_factory=lambda: np.zeros(0, np.float32))

    def pack(self) -> bytes:
        kind = _TYPES[self.values.dtype == np.float64]
        header = json.dumps([_FORMAT, kind, self.facts], separators=(",", ":")).encode()
        # Padded, so that the numbers can be used where they lie.
        return header + b" " * (7 - len(header) % 8) + b"\n" + self.values.astype(kind, copy=False).tobytes()

    @classmethod
    def unpack(cls, content: bytes) -> Self:
        try:
            end = content.index(b"\n")
            name, kind, facts = json.loads(content[:end])
            if name == _FORMAT and kind in _TYPES and isinstance(facts, dict):
                return cls(facts, np.frombuffer(content, kind, offset=end + 1))
        except (ValueError, TypeError, RecursionError):
            pass
        raise InputError("a federation's message is damaged, or comes from a newer Wardwatch")
