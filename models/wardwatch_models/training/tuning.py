"""Searching for settings within a time budget, on the validation rows of a training run."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from wardwatch_models.optimisers.search import minimise
from wardwatch_models.optimisers.strategy import Point
from wardwatch_models.settings import Settings
from wardwatch_models.training.pipeline import Training

# Each range is searched on a logarithmic scale. One with whole bounds gives whole values.
_TREES = {"leaves": (4, 96), "tree_rate": (0.03, 0.4), "column_share": (0.2, 1.0), "min_child_weight": (0.1, 20.0)}
_NETWORK = {"learning_rate": (3e-4, 3e-2), "dropout": (0.01, 0.5), "balance": (0.05, 1.0)}
_DETECTORS = {
    "ae-lstm": _NETWORK | {"units": (8, 64)},
    "efl-lstm": _NETWORK | {"units": (16, 160)},
    "mcerf": _NETWORK | {"units": (4, 32), "forest_trees": (20, 150), "forest_depth": (4, 20)},
    "elm": {"ridge": (1e-7, 1e-1), "spread": (0.3, 8.0), "balance": (0.05, 1.0)},
}
_POPULATION = 6  # an evaluation is a whole training run, so a budget of minutes buys few
_DETECTOR_SHARE = 0.25  # of the objective, so that the detector also has to stand alone


class _OutOfTimeError(Exception):
    pass


def tune(training: Training, seconds: float, optimiser: str) -> tuple[Settings, dict[str, Any]]:
    """The best settings found, and an account of the search. The run's own settings are tried first."""
    ranges = _DETECTORS[training.method] | _TREES
    deadline, finished = time.monotonic() + seconds, []

    def settings_at(point: Point) -> Settings:
        values: dict[str, Any] = {
            name: round(value) if isinstance(ranges[name][0], int) else float(f"{value:.3g}")
            for name, value in zip(ranges, np.exp(point), strict=True)
        }
        return replace(training.settings, **values)

    def watch(stage: str, done: float) -> None:
        left = deadline - time.monotonic()
        training.progress("Tuning", min(1, 1 - left / seconds))
        if left <= 0:
            raise _OutOfTimeError

    def objective(point: Point) -> float:
        trial = training.under(replace(settings_at(point), folds=1, detector_folds=1), watch)
        try:
            metrics = trial.finish(trial.detector()).metrics
        except _OutOfTimeError:
            return math.inf
        whole, alone = (metrics.get(key, {"macro_f1": 0})["macro_f1"] for key in ("validation", "validation_detector"))
        finished.append((1 - _DETECTOR_SHARE) * whole + _DETECTOR_SHARE * alone)
        return -finished[-1]

    low, high = np.log(list(ranges.values())).T
    start = np.log([max(getattr(training.settings, name), 1e-9) for name in ranges])
    best = minimise(
        objective, low, high, optimiser, seconds=seconds, population=_POPULATION, start=start, seed=training.seed
    )
    training.progress("Tuning", 1)
    settings = settings_at(best.point) if finished and max(finished) > finished[0] else training.settings
    return settings, {
        "optimiser": optimiser,
        "seconds": seconds,
        "scores": finished,
        "settings": {name: getattr(settings, name) for name in ranges},
    }
