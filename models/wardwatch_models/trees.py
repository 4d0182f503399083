"""Scoring boosted trees without the library that grew them.

A tree is a list of splits. Every row starts in leaf 0, and split number k moves the rows of one leaf whose value
reaches its threshold into the new leaf k + 1. Applied to a block of rows whose values were first reduced to one-byte
ranks among the thresholds, that is a few vector instructions per split and 32 rows, with no branch to mispredict.
Leaf values are whole numbers, so that their sum is the same in any order.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wardwatch_models.errors import InputError
from wardwatch_models.schema import Floats
from wardwatch_models.settings import MAX_LEAVES

UNIT = 1e-5  # of a margin, in which leaf values are stored
_MAX_THRESHOLDS = 255  # per column, so that a rank fits a byte
MAX_TREES = 50_000
# The compiled loop is about ten times faster than NumPy but takes most of a second to load. It takes over once
# rows times splits has added up to about that much of NumPy's time. Nine tenths of the loading is Numba's own.
_WORTH_COMPILING = 1_000_000_000
_CELLS = 200_000  # rows times trees in one NumPy pass


class Trees:
    """Class probabilities from columns that come in two parts: a row's features, then the detector's outputs."""

    def __init__(self, stored: dict[str, Any], width: int, classes: int) -> None:
        trees = stored["trees"]
        if len(trees) > MAX_TREES:
            raise InputError(f"it has more than {MAX_TREES:,} trees")
        for tree in trees:
            shaped = len(tree["leaf"]) == len(tree["column"]) == len(tree["threshold"]) == len(tree["value"]) - 1
            if not (shaped and len(tree["leaf"]) < MAX_LEAVES and tree["class"] in range(classes)):
                raise InputError("one of its trees is malformed")
        self._sizes = np.array([len(tree["leaf"]) for tree in trees], np.int64)
        self._labels = np.array([tree["class"] for tree in trees], np.int64)
        self._bias = np.array(stored["bias"], np.int32).reshape(classes)
        longest = int(self._sizes.max(initial=0))
        real = np.arange(longest) < self._sizes[:, None]

        def table(key: str, dtype: type, filler: int = 0, extra: int = 0) -> NDArray[Any]:
            padded = [tree[key] + [filler] * (longest + extra - len(tree[key])) for tree in trees]
            return np.array(padded, dtype).reshape(len(trees), longest + extra)

        column, threshold = table("column", np.int64)[real], table("threshold", np.float32)[real]
        if not np.isfinite(threshold).all() or ((column < 0) | (column >= width)).any():
            raise InputError("its trees do not fit its features")
        self._leaf, self._values = table("leaf", np.uint8), table("value", np.int32, extra=1)

        self._used, slot = np.unique(column, return_inverse=True)
        rank, cuts = np.zeros(len(column), np.uint8), [np.empty(0, np.float32)]
        for index in range(len(self._used)):
            distinct, rank[slot == index] = np.unique(threshold[slot == index], return_inverse=True)
            if len(distinct) > _MAX_THRESHOLDS:
                raise InputError(f"its trees have more than {_MAX_THRESHOLDS} thresholds on one column")
            cuts.append(distinct)
        self._cuts, self._first_cut = np.concatenate(cuts), np.cumsum([len(part) for part in cuts])
        # No value ranks above the padding's 255, so padding moves no row.
        self._slot, self._rank = np.zeros(real.shape, np.int64), np.full(real.shape, _MAX_THRESHOLDS, np.uint8)
        self._slot[real], self._rank[real] = slot, rank
        self._work = 0

    def expect(self, rows: int) -> None:
        """Announces rows that are about to be scored, so that a large job runs compiled from its start."""
        self._work += rows * self._leaf.size

    def __call__(self, features: Floats, outputs: Floats) -> Floats:
        margins = np.repeat(self._bias[:, None], len(features), axis=1)
        is_worth_it = self._work > _WORTH_COMPILING / (10 if "numba" in sys.modules else 1)
        add = self.add_compiled if is_worth_it else self.add_vectorised
        add(features, outputs, margins)
        odds = np.exp((margins - margins.max(axis=0).astype(np.float64)) * UNIT)
        return (odds / sum(odds)).T.astype(np.float32, order="C")

    def add_compiled(self, features: Floats, outputs: Floats, margins: NDArray[np.int32]) -> None:
        from wardwatch_models.tree_kernel import add_margins

        features, outputs = (np.require(part, np.float32, ["C", "W"]) for part in (features, outputs))
        ranking = (self._used, self._cuts, self._first_cut)
        forest = (self._sizes, self._labels, self._leaf, self._slot, self._rank, self._values)
        arguments: tuple[Any, ...] = (features, outputs, *ranking, *forest, margins)
        add_margins(*arguments)

    def add_vectorised(self, features: Floats, outputs: Floats, margins: NDArray[np.int32]) -> None:
        columns = [*features.T, *outputs.T]
        ranks = np.empty((len(self._used), len(features)), np.uint8)
        for index, column in enumerate(self._used):
            cuts = self._cuts[self._first_cut[index] : self._first_cut[index + 1]]
            ranks[index] = cuts.searchsorted(columns[column], "right")
        step = max(1, _CELLS // max(len(features), 1))
        for start in range(0, len(self._sizes), step):
            trees = slice(start, start + step)
            position = np.zeros((len(self._sizes[trees]), len(features)), np.uint8)
            for split in range(self._sizes[trees].max()):
                moves = position == self._leaf[trees, split, None]
                moves &= ranks[self._slot[trees, split]] > self._rank[trees, split, None]
                np.maximum(position, moves.view(np.uint8) * np.uint8(split + 1), out=position)
            reached = np.take_along_axis(self._values[trees], position, axis=1)
            for label in np.unique(self._labels[trees]):
                margins[label] += reached[self._labels[trees] == label].sum(axis=0, dtype=np.int32)
