"""Fits the first stage, so that it lets nearly every attack row through and few others."""

import numpy as np

from wardwatch.traffic.behaviour.features import FEATURES, WIDTH
from wardwatch.traffic.behaviour.gate import Gate
from wardwatch.training.examples import Examples

_RECALL = 0.999
_CANDIDATES = 2.0 ** np.arange(31) * 0.99  # limits to choose from: just under 1, 2, 4...
_MARGIN = 0.7  # Each limit is then lowered by this factor, for attacks fainter than the simulator's.
_FREE = 0.005  # share of ordinary rows that any limit is taken to cost, so that broad limits win


def fit_gate(examples: Examples) -> Gate:
    """Greedy set cover: keep adding the limit that passes the most new attack rows for each new ordinary row."""
    columns = np.flatnonzero([feature.count is not None and bool(feature.count.wording) for feature in FEATURES])
    levels = np.searchsorted(_CANDIDATES, examples.values[:, -1, columns], "right")
    attacks, ordinary = levels[examples.labels > 0], levels[examples.labels == 0]
    enough, free = (1 - _RECALL) * len(attacks), _FREE * len(ordinary)
    limits = np.full(WIDTH, np.inf, np.float32)
    while len(attacks) > enough:
        gained, cost = (_reaching(rows) for rows in (attacks, ordinary))
        if not gained.any():
            break
        column, level = np.unravel_index(np.argmax(gained / (cost + free)), gained.shape)
        limits[columns[column]] = _CANDIDATES[level] * _MARGIN
        attacks, ordinary = (rows[rows[:, column] <= level] for rows in (attacks, ordinary))
    return Gate(limits)


def _reaching(levels: np.ndarray) -> np.ndarray:
    """For each column and candidate limit, the number of rows that reach it."""
    counts = np.array([np.bincount(column, minlength=len(_CANDIDATES) + 1) for column in levels.T])
    return len(levels) - counts.cumsum(1)[:, :-1]
