"""The compiled form of `Trees.add_vectorised`. Its indices are unchecked: `Trees` has validated them."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wardwatch_models.schema import Floats

_BLOCK = 512  # rows; their ranks stay in the first- and second-level caches


@njit(cache=True, nogil=True)
def add_margins(
    features: Floats,
    outputs: Floats,
    used: NDArray[np.int64],
    cuts: Floats,
    first_cut: NDArray[np.int64],
    sizes: NDArray[np.int64],
    labels: NDArray[np.int64],
    leaf: NDArray[np.uint8],
    slot: NDArray[np.int64],
    rank: NDArray[np.uint8],
    values: NDArray[np.int32],
    margins: NDArray[np.int32],
) -> None:
    ranks = np.empty((len(used), _BLOCK), np.uint8)
    column, reached = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.int32)
    position = np.empty(_BLOCK, np.uint8)
    for start in range(0, len(features), _BLOCK):
        rows = min(_BLOCK, len(features) - start)
        for index in range(len(used)):
            source, at = features[start:], used[index]
            if at >= features.shape[1]:
                source, at = outputs[start:], at - features.shape[1]
            for row in range(rows):
                column[row] = source[row, at]
                reached[row] = 0
            for cut in range(first_cut[index], first_cut[index + 1]):
                threshold = cuts[cut]
                for row in range(rows):
                    reached[row] += np.int32(column[row] >= threshold)
            for row in range(rows):
                ranks[index, row] = reached[row]

        for tree in range(len(sizes)):
            for row in range(rows):
                position[row] = 0
            for split in range(sizes[tree]):
                old, new = leaf[tree, split], np.uint8(split + 1)
                index, below = slot[tree, split], rank[tree, split]
                for row in range(rows):
                    here = position[row]
                    moves = (here == old) & (ranks[index, row] > below)
                    # New leaves have ever higher numbers, so the maximum is a select that needs no masked store.
                    position[row] = max(here, np.uint8(new * moves))
            sums, leaves = margins[labels[tree], start : start + rows], values[tree]
            for row in range(rows):
                sums[row] += leaves[position[row]]
