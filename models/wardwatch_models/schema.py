"""What a model's input rows mean."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wardwatch_models.errors import InputError

Floats = NDArray[np.float32]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Feature:
    name: str
    group: str = "other"


@dataclass(frozen=True)
class Schema:
    """Rows are float32 arrays of shape (rows, steps, features), oldest step first. The last step is the one judged."""

    names: tuple[str, ...]
    steps: int = 1

    @classmethod
    def of(cls, features: Iterable[Feature | str], steps: int = 1) -> "Schema":
        return cls(tuple(feature if isinstance(feature, str) else feature.name for feature in features), steps)

    @property
    def hash(self) -> str:
        return hashlib.sha256(json.dumps([self.steps, self.names]).encode()).hexdigest()

    def rows(self, x: ArrayLike) -> Floats:
        """`x` in the form that models take, or an error if it cannot be rows of this schema."""
        rows = np.ascontiguousarray(x, dtype=np.float32)
        if rows.ndim == 2:
            rows = rows[:, None, :]
        if rows.shape[1:] != (self.steps, len(self.names)):
            raise InputError(f"the model takes rows of shape (n, {self.steps}, {len(self.names)}), not {rows.shape}")
        if rows.size and not (np.isfinite(rows.min()) and np.isfinite(rows.max())):
            column = int(np.argmin(np.isfinite(rows).all(axis=(0, 1))))
            raise InputError(f"feature {self.names[column]!r} holds a value that is not a finite number")
        return rows
