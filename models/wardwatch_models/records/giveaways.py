"""Pointing out the inputs that predict the label on their own. They may be honest, so they stay in."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from wardwatch_models.evaluation.metrics import confusion, ratio
from wardwatch_models.schema import Integers

_BINS = 200
_TELLING = 0.98  # F1, on rows that the rule was not fitted to
_FEW_ROWS = 10


def giveaways(frame: pl.DataFrame, y: Integers, classes: Sequence[str], benign: int) -> list[str]:
    """A sentence for each thing that single columns give away, naming them."""
    found: dict[str, list[str]] = {}
    for column in frame:
        codes = _codes(column)
        own = _f1(codes, y, len(classes))
        judged = ~np.isnan(own)
        if judged.sum() > 1 and own[judged].min() >= _TELLING:
            told = ["the label"]
        elif _f1(codes, (y != benign).astype(np.int64), 2).min() >= _TELLING:
            told = ["whether a row is an attack"]
        elif apart := _set_apart(codes, y, benign):
            told = [f"whether the class is {' or '.join(repr(classes[at]) for at in apart)}"]
        else:
            told = [
                f"whether the class is {classes[at]!r}"
                for at in np.flatnonzero(own >= _TELLING).tolist()
                if at != benign
            ]
        for what in told:
            found.setdefault(what, []).append(column.name)
    return [
        f"{'each of' if names[1:] else 'column'} {', '.join(map(repr, names))} alone predicts {what}; "
        "if that would not hold in use, leave it out with --drop"
        for what, names in found.items()
    ]


def _set_apart(codes: Integers, y: Integers, benign: int) -> list[int]:
    """Where each class nearly always has one value, the classes whose value is not the benign one."""
    counts = np.zeros((y.max() + 1, codes.max() + 1))
    np.add.at(counts, (y, codes), 1)
    if len(counts) <= benign or (counts.max(axis=1) < _TELLING * counts.sum(axis=1)).any():
        return []
    own = counts.argmax(axis=1)
    return np.flatnonzero((own != own[benign]) & (counts.sum(axis=1) >= 2 * _FEW_ROWS)).tolist()


def _codes(column: pl.Series) -> Integers:
    """Equal values share a code. So do neighbouring numbers, where there are too many to count one by one."""
    bins = min(_BINS, max(len(column) // 20, 2))
    if column.dtype == pl.String or column.n_unique() <= bins:
        return column.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    return column.rank("min").fill_null(0).to_numpy().astype(np.int64) * bins // len(column)


def _f1(codes: Integers, y: Integers, classes: int) -> np.ndarray:
    """Each class's F1 on the odd rows, from each code's commonest class on the even rows."""
    counts = np.zeros((codes.max() + 1, classes))
    np.add.at(counts, (codes[::2], y[::2]), 1)
    guess = (counts + counts.sum(axis=0) / (len(y) + 1)).argmax(axis=1)
    matrix = confusion(y[1::2], guess[codes[1::2]], classes)
    f1 = ratio(2 * matrix.diagonal(), matrix.sum(axis=0) + matrix.sum(axis=1))
    return np.where(matrix.sum(axis=1) >= _FEW_ROWS, f1, np.nan)
