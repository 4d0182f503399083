"""Dividing rows so that related ones stay on one side."""

import numpy as np
from numpy.typing import NDArray

from wardwatch_models.schema import Integers


def positions(y: Integers, groups: Integers | None, seed: int) -> NDArray[np.float64]:
    """A place in [0, 1) for every row, shared within a group and evenly spread within a class.

    Any range of places is therefore a stratified sample of whole groups: `places >= 0.8` is a test part, and
    `(places * 5).astype(int)` numbers five folds. A group counts towards the rarest class in it. Each class's first
    group is placed at 0, so that training has it, and given three groups its last is placed at the very end.
    """
    group = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(group)
    rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, group, rarity[y])
    counted = np.bincount(group, rarity[y] == stratum[group])
    rng = np.random.default_rng(seed)
    places = np.zeros(len(sizes))
    for level in np.unique(stratum):
        members = rng.permutation(np.flatnonzero(stratum == level))
        ends = np.cumsum(counted[members])
        places[members] = (ends - counted[members] / 2) / ends[-1]
        places[members[0]] = 0
        if len(members) >= 3:
            places[members[-1]] = 1 - 1e-9
    return places[group]
