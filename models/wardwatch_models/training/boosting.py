"""Growing and calibrating the likelihood stage with XGBoost."""

import json
from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

import numpy as np
import xgboost
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from wardwatch_models.parallel import cores, spread
from wardwatch_models.schema import Floats, Integers, Mask
from wardwatch_models.settings import Settings
from wardwatch_models.training.examples import Examples, Progress, silent
from wardwatch_models.trees import UNIT

_SHARPNESS = (0.25, 1.5)  # bounds of the inverse temperature; separable rows would otherwise drive it to infinity
_CHECKS = 8  # numbers of rounds at which held-out rows are scored
_LARGEST = 1e30  # XGBoost's outermost cut is twice the largest value, which must stay finite
_BINS = 250
_MANY_ROWS = 100_000  # below this, threads within one fit cost more than they save


def grow(
    x: Floats,
    rows: Examples,
    settings: Settings,
    seed: int,
    threads: int = 1,
    tick: Callable[[], None] | None = None,
    bins: int = _BINS,
    chances: Floats | None = None,
) -> xgboost.Booster:
    parameters = {
        "objective": "multi:softprob",
        "num_class": rows.classes,
        "base_score": 0.0,
        "max_depth": settings.depth,
        "max_leaves": settings.leaves,
        "grow_policy": "lossguide" if settings.leaves < 2**settings.depth else "depthwise",
        "max_bin": bins,
        "eta": settings.tree_rate,
        "colsample_bytree": settings.column_share,
        "subsample": settings.row_share,
        "min_child_weight": settings.min_child_weight,
        "alpha": settings.l1,
        "lambda": settings.l2,
        "seed": seed,
        "nthread": threads,
    }
    matrix = xgboost.QuantileDMatrix(np.clip(x, -_LARGEST, _LARGEST), rows.y, max_bin=bins, nthread=threads)
    matrix.set_weight(rows.weight)  # set after the cuts are placed, so that lightly weighted classes get theirs
    matrix.set_info(feature_weights=chances)
    booster = xgboost.Booster(parameters, [matrix])
    for round_ in range(settings.trees):
        booster.update(matrix, round_)
        if tick:
            tick()
    return booster


def fit_likelihood(
    x: Floats,
    columns: Integers,
    rows: Examples,
    places: NDArray[np.float64],
    unseen: Mask,
    settings: Settings,
    seed: int,
    progress: Progress = silent,
) -> tuple[dict[str, Any], Mask, Floats]:
    """Trees over `x`, whose columns are numbered `columns` in the stored form.

    `unseen` marks the rows that the detector behind their outputs had not trained on: only they can choose the number
    of rounds and the temperature. Returns the stored trees, the rows that did so, and their held-out probabilities.
    """
    if settings.folds == 1:
        held_out = [places >= 1 - settings.validation]
    else:
        # Counted from the end, where the validation rows are. A fold with no unseen row could tell nothing.
        fold = np.minimum(((1 - places) * settings.folds).astype(int), settings.folds - 1)
        held_out = [fold == index for index in range(settings.folds)]
    held_out = [held for held in held_out if (held & unseen).any() and not held.all()]
    nothing = np.zeros(len(rows), bool)
    fits = held_out if held_out and settings.folds == 1 else [*held_out, nothing]
    ticks, threads = count(1), max(1, cores() // len(fits)) if len(rows) > _MANY_ROWS else 1

    chances = None
    if settings.detector_chance < 1:
        # Trees that always see the detector's answer mostly repeat it, and learn less from the features.
        chances = np.ones(x.shape[1], np.float32)
        chances[-rows.classes - 1 :] = settings.detector_chance

    def fit_without(held: Mask) -> xgboost.Booster:
        def tick() -> None:
            progress("Likelihood", next(ticks) / (len(fits) * settings.trees))

        return grow(x[~held], rows[~held], settings, seed, threads, tick, chances=chances)

    boosters = spread(fit_without, fits)
    if not held_out:
        return export(boosters[-1], x, columns, rows.classes), nothing, np.empty((0, rows.classes), np.float32)

    judged = np.any(held_out, axis=0) & unseen
    trials = []
    for rounds in np.unique(np.linspace(settings.trees / 3, settings.trees, _CHECKS).round().clip(1).astype(int)):
        margins = np.zeros((len(rows), rows.classes), np.float32)
        for held, booster in zip(held_out, boosters, strict=False):
            margins[held & unseen] = booster[: int(rounds)].inplace_predict(x[held & unseen], predict_type="margin")
        trials.append((*_calibrate(margins[judged], rows[judged]), int(rounds), margins[judged]))
    _, sharpness, rounds, margins = min(trials, key=lambda trial: trial[0])
    probabilities = np.exp(log_softmax(margins * sharpness, axis=1)).astype(np.float32)
    return export(boosters[-1][:rounds], x, columns, rows.classes, sharpness), judged, probabilities


def _calibrate(margins: Floats, rows: Examples) -> tuple[float, float]:
    """Temperature scaling (Guo et al., ICML 2017): the lowest log loss, and the factor on the margins that gives it."""

    def loss(sharpness: float) -> float:
        own = log_softmax(margins.astype(np.float64) * sharpness, axis=1)[np.arange(len(rows)), rows.y]
        return float(-(own @ rows.weight))

    best = minimize_scalar(loss, bounds=_SHARPNESS, method="bounded", options={"xatol": 5e-3})
    return float(best.fun), float(best.x)


def export(
    booster: xgboost.Booster, x: Floats, columns: Integers, classes: int, sharpness: float = 1.0
) -> dict[str, Any]:
    """The form that `wardwatch_models.trees` scores, with the temperature folded into the leaves."""
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    bias, trees = [0] * classes, []
    values = cache(lambda column: np.unique(x[:, column]))

    @cache
    def halfway(column: int, cut: float) -> float:
        """XGBoost cuts right at a training value, which the slightest noise would then carry across."""
        above = int(np.clip(values(column).searchsorted(np.float32(cut)), 1, len(values(column)) - 1))
        lower, upper = values(column)[above - 1], values(column)[above]
        middle = lower / 2 + upper / 2
        return float(str(middle)) if lower < middle <= upper and lower < np.float32(cut) <= upper else cut

    for label, grown in zip(model["tree_info"], model["trees"], strict=True):
        left, right, numbers = grown["left_children"], grown["right_children"], grown["split_conditions"]
        tree: dict[str, Any] = {"class": label, "leaf": [], "column": [], "threshold": []}
        nodes, leaf = [0], 0  # the node that each leaf stands for so far
        while leaf < len(nodes):
            node = nodes[leaf]
            if left[node] < 0:
                leaf += 1
                continue
            tree["leaf"].append(leaf)
            tree["column"].append(int(columns[grown["split_indices"][node]]))
            tree["threshold"].append(halfway(grown["split_indices"][node], numbers[node]))
            nodes[leaf] = left[node]
            nodes.append(right[node])
        tree["value"] = [round(numbers[node] * sharpness / UNIT) for node in nodes]
        if tree["leaf"]:
            trees.append(tree)
        else:
            bias[label] += tree["value"][0]
    return {"bias": bias, "trees": trees}


def plain_xgboost(x: Floats, rows: Examples, seed: int, progress: Progress = silent) -> dict[str, Any]:
    """The baseline that every report shows: XGBoost's own defaults, on the rows alone."""
    settings = Settings(trees=100, depth=6, leaves=64, tree_rate=0.3, column_share=1, min_child_weight=1, l2=1)
    ticks, threads = count(1), cores() if len(rows) > _MANY_ROWS else 1
    booster = grow(x, rows, settings, seed, threads, lambda: progress("Baseline", next(ticks) / settings.trees))
    return export(booster, x, np.arange(x.shape[1]), rows.classes)
