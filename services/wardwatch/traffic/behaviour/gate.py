"""The first stage: learned limits that spare the detector the plainly ordinary rows."""

from typing import Any, NamedTuple, Self

import numpy as np

from wardwatch.traffic.behaviour.features import WIDTH
from wardwatch_models.errors import InputError

_STORED = np.dtype("<f4")


class Gate(NamedTuple):
    """A row passes if any of its features reaches its limit, so a louder attack always passes if a quieter one does."""

    limits: np.ndarray[Any, Any]

    @classmethod
    def blank(cls) -> Self:
        """A gate that lets every row through."""
        return cls(np.full(WIDTH, -np.inf, np.float32))

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        if len(content) != WIDTH * _STORED.itemsize:
            raise InputError("the bundle's first stage is damaged")
        return cls(np.frombuffer(content, _STORED).astype(np.float32))

    def to_bytes(self) -> bytes:
        return self.limits.astype(_STORED).tobytes()

    def passes(self, rows: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        return np.logical_or.reduce(rows >= self.limits, axis=1)
