"""Labelled rows, and how training reports its progress."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wardwatch_models.schema import Floats, Integers, Mask

Progress = Callable[[str, float], None]  # the stage's name, and the share of it that is done


def silent(stage: str, done: float) -> None:
    """The progress callback that shows nothing."""


@dataclass(frozen=True)
class Examples:
    x: Floats  # (rows, steps, features)
    y: Integers  # indices into the classes
    weight: Floats
    classes: int
    benign: int

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Mask | Integers) -> "Examples":
        return replace(self, x=self.x[rows], y=self.y[rows], weight=self.weight[rows])

    def class_weights(self, power: float) -> Floats:
        """Each class's frequency to the power of minus `power`, scaled so that the mean row weighs 1."""
        totals = np.bincount(self.y, self.weight, self.classes)
        factors = np.maximum(totals, totals[totals > 0].min()) ** -power
        return (factors * len(self) / (factors @ totals)).astype(np.float32)

    def weighted(self, class_weights: Floats) -> "Examples":
        return replace(self, weight=self.weight * class_weights[self.y])


def capped_per_class(y: Integers, cap: int, rng: np.random.Generator) -> Integers:
    """The indices, in order, of at most `cap` random rows of each class."""
    kept = [rng.permutation(np.flatnonzero(y == label))[:cap] for label in np.unique(y)]
    return np.sort(np.concatenate(kept))
