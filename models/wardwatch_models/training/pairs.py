"""Finding the products, ratios and differences of two features that trees use most.

A tree splits on one column at a time, so it needs many splits to follow what one ratio says outright.
"""

from itertools import combinations

import numpy as np

from wardwatch_models.records.encoding import OPERATIONS, Pair, paired
from wardwatch_models.schema import Floats, Integers
from wardwatch_models.settings import Settings
from wardwatch_models.training.boosting import grow
from wardwatch_models.training.examples import Examples, capped_per_class

FEWEST_ROWS = 5000  # with fewer, the best of hundreds of candidates would be chance
_ROWS = 30_000
_PARENTS = 14
_PAIRS = 32


def find_pairs(x: Floats, y: Integers, seed: int) -> list[Pair]:
    labels, y = np.unique(y, return_inverse=True)
    chosen = capped_per_class(y, _ROWS // len(labels), np.random.default_rng(seed))
    x = x[chosen]
    rows = Examples(x[:, None], y[chosen], np.ones(len(chosen), np.float32), len(labels), 0)

    def most_split(columns: Floats, count: int, trees: int, share: float) -> list[int]:
        settings = Settings(trees=trees, depth=5, leaves=32, tree_rate=0.3, column_share=share, min_child_weight=1)
        splits = grow(columns, rows, settings, seed, bins=64).get_score(importance_type="weight")
        return [int(name[1:]) for name in sorted(splits, key=splits.__getitem__, reverse=True)[:count]]

    parents = [at for at in most_split(x, _PARENTS, 20, 0.5) if len(np.unique(x[:, at])) > 2]
    candidates = [(left, operation, right) for left, right in combinations(parents, 2) for operation in OPERATIONS]
    candidates += [(right, "- 1 /", left) for left, right in combinations(parents, 2)]
    return [candidates[at] for at in most_split(paired(x, candidates), _PAIRS, 30, 0.25)] if candidates else []
