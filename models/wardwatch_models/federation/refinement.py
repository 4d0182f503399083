"""Spider Monkey refinement of the ELM's aggregate against a public set, as in SMOFEL."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wardwatch_models.errors import InputError
from wardwatch_models.federation.parcel import Parcel, Vector
from wardwatch_models.federation.shared import Shared
from wardwatch_models.optimisers.search import minimise
from wardwatch_models.schema import Integers

_EVALUATIONS = 30 * (1 + 2 * 20)  # 30 monkeys, and 20 iterations of two phases
_STEP = 0.01  # by which an output weight may move
_TIE = 1e-3  # of the squared error, which orders models that make the same mistakes


@dataclass(frozen=True)
class PublicSet:
    """Labelled rows that everyone may see, as the hidden layer sees them."""

    hidden: Vector  # (rows, units)
    y: Integers

    def pack(self, shared: Shared) -> bytes:
        """With what was agreed from it, which takes the place of the sites' own agreement."""
        return Parcel({"agreed": shared.agreed, "y": self.y.tolist()}, self.hidden.ravel()).pack()

    @classmethod
    def unpack(cls, content: bytes, units: int, classes: int) -> Self:
        parcel = Parcel.unpack(content)
        y = np.array(parcel.facts["y"], np.int64)
        hidden = parcel.values.reshape(len(y), units)
        if not len(y) or not 0 <= y.min() <= y.max() < classes or not 0 <= hidden.min() <= hidden.max() <= 1:
            raise InputError("the public set's rows do not fit the terms")
        return cls(hidden, y)

    def scores(self, weights: Vector) -> Vector:
        return weights.reshape(-1, self.hidden.shape[1]) @ self.hidden.T


def refine(shared: Shared, public: PublicSet, updates: Vector, step: Vector) -> Vector:
    """A step whose error on the public set is no higher than that of `step`."""
    terms, shares = shared.terms, np.array(shared.agreed["shares"])
    weight = shares[public.y] ** -terms.settings.balance
    targets = np.eye(len(shares), dtype=np.float32)[:, public.y]
    before = public.scores(shared.weights + step)
    if terms.refine == "mixing":  # A point gives each update a share. Equal shares leave the rule's step as it is.
        moves = np.stack([public.scores(update).ravel() for update in updates])
        low, high, start = np.full(len(updates), 1e-3), np.ones(len(updates)), np.full(len(updates), 0.5)
    else:
        low, high, start = np.full(len(step), -_STEP), np.full(len(step), _STEP), np.zeros(len(step))

    def shift(point: Vector) -> Vector:
        return (point / point.sum() - 1 / len(point) if terms.refine == "mixing" else point).astype(np.float32)

    def error(point: Vector) -> float:
        change = (
            (shift(point) @ moves).reshape(before.shape) if terms.refine == "mixing" else public.scores(shift(point))
        )
        scores = before + change
        return float(weight @ ((scores.argmax(axis=0) != public.y) + _TIE * np.square(scores - targets).sum(axis=0)))

    seed = terms.seed + shared.trained
    best = shift(minimise(error, low, high, "spider-monkey", evaluations=_EVALUATIONS, start=start, seed=seed).point)
    return step + (best @ updates if terms.refine == "mixing" else best)
