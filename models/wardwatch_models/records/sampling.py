"""Which of a table's rows are trained on, which are tested on, and which must stay together."""

from dataclasses import dataclass

import numpy as np

from wardwatch_models.records.dataset import Dataset
from wardwatch_models.records.encoding import Encoding, fingerprints
from wardwatch_models.schema import Floats, Integers, Mask
from wardwatch_models.training.examples import capped_per_class
from wardwatch_models.training.splits import positions

_BLOCKS = 60  # stretches of neighbouring rows that a table in time order, or each class of any other, is cut into
_FEW_PATTERNS = 50  # with fewer distinct rows than this, repetition is the nature of the data and no leak
_CHUNK = 65_536
_FITTED = 200_000  # rows from which medians and categories are taken


@dataclass(frozen=True)
class Sample:
    rows: Integers  # of the table, ascending
    weight: Floats  # how many rows of the table each stands for, scaled to a mean of 1
    groups: Integers
    test: Mask
    split: str  # how the test rows were chosen, for the report


def draw(dataset: Dataset, most: int, test_share: float, seed: int) -> Sample:
    """At most about `most` labelled rows. Only the commonest classes are thinned, and their weights make up for it."""
    labelled = np.flatnonzero(dataset.y >= 0)
    counts = np.bincount(dataset.y[labelled])
    rows = labelled[capped_per_class(dataset.y[labelled], _cap(counts, most), np.random.default_rng(seed))]
    y = dataset.y[rows].astype(np.int64)
    weight = (counts / np.maximum(np.bincount(y), 1))[y] * len(rows) / len(labelled)
    share = f"{test_share:.0%}"

    if dataset.group is not None:
        groups = dataset.group.gather(rows).rank("dense").fill_null(0).to_numpy()
        split = f"about {share} of the rows, with no {dataset.group.name} on both sides"
    elif dataset.ordered:
        groups, split = rows * _BLOCKS // len(dataset.y), f"the last {share} of the rows"
    elif dataset.protocol == "paper":
        groups, split = np.arange(len(rows)), f"a random {share} of each class"
    else:
        groups, whole = _stretches(dataset, rows, y)
        split = f"about {share} of each class, with neighbouring rows{' and duplicates' * whole} kept on one side"

    by_time = dataset.ordered and dataset.group is None
    test = (rows / len(dataset.y) if by_time else positions(y, groups, seed + 1)) >= 1 - test_share
    return Sample(rows, weight.astype(np.float32), groups, test | (y >= dataset.known), split)


def fit_encoding(dataset: Dataset, rows: Integers) -> Encoding:
    return Encoding.fit(dataset.inputs[rows[:: -(-len(rows) // _FITTED)]], dataset.ordered)


def encode(dataset: Dataset, encoding: Encoding, rows: Integers) -> Floats:
    """The features of these rows, each with its context in the whole table."""
    if not encoding.reach:
        return encoding.rows(dataset.inputs[rows])
    x = np.empty((len(rows), len(encoding.features())), np.float32)
    for start in range(0, len(dataset.y), _CHUNK):
        wanted, first = slice(*rows.searchsorted([start, start + _CHUNK])), max(0, start - encoding.reach)
        if wanted.stop > wanted.start:
            x[wanted] = encoding.rows(dataset.inputs[first : start + _CHUNK])[rows[wanted] - first]
    return x


def _cap(counts: Integers, most: int) -> int:
    """The largest cap on each class under which they add up to at most `most`."""
    ascending = np.sort(counts)
    shares = (most - np.cumsum(ascending) + ascending) // np.arange(len(counts), 0, -1)
    return max(1, int(shares[np.argmax(shares < ascending)] if counts.sum() > most else ascending[-1]))


def _stretches(dataset: Dataset, rows: Integers, y: Integers) -> tuple[Integers, bool]:
    """Neighbours of one class may come from one moment of one capture. The copies of a row are a group of their own."""
    block = np.empty(len(y), np.int64)
    for label in np.unique(y):
        members = np.flatnonzero(y == label)
        block[members] = np.arange(len(members)) * _BLOCKS // len(members)
    groups = np.cumsum((np.diff(y, prepend=-1) != 0) | (np.diff(block, prepend=-1) != 0))
    prints = fingerprints(encode(dataset, fit_encoding(dataset, rows), rows))
    _, copy, copies = np.unique(prints, return_inverse=True, return_counts=True)
    if len(copies) < _FEW_PATTERNS:
        return groups, False
    return np.where(copies[copy] > 1, -1 - copy, groups), True
