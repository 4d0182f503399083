"""Figures that depend on the probabilities themselves, and not only on the verdicts."""

from typing import Any

import numpy as np

from wardwatch_models.schema import Floats, Mask

_POINTS = 150  # of a curve, along its length
_BINS = 10


def roc(positive: Mask, score: Floats) -> tuple[float | None, list[list[float]]]:
    """The area under the ROC curve, and enough of its points to draw it. Undefined without both kinds of row."""
    if positive.all() or not positive.any():
        return None, []
    thresholds = np.unique(score)[::-1]
    fpr, tpr = (
        np.concatenate([[0], 1 - np.sort(scores).searchsorted(thresholds) / len(scores)])
        for scores in (score[~positive], score[positive])
    )
    drawn = np.unique((fpr + tpr).searchsorted(np.linspace(0, 2, _POINTS)).clip(max=len(fpr) - 1))
    drawn = np.union1d(drawn, (drawn - 1).clip(0))
    return float(np.trapezoid(tpr, fpr)), np.column_stack([fpr[drawn], tpr[drawn]]).round(5).tolist()


def calibration(attack: Mask, likelihood: Floats) -> dict[str, Any]:
    """How often rows of each likelihood really are attacks. `error` is the expected calibration error."""
    bins = np.minimum((likelihood * _BINS).astype(np.int64), _BINS - 1)
    rows, claimed, observed = (np.bincount(bins, weights, _BINS) for weights in (None, likelihood, attack))
    return {
        "error": float(np.abs(claimed - observed).sum() / len(attack)),
        "brier": float(np.mean(np.square(likelihood - attack, dtype=np.float64))),
        "bins": [
            {"likelihood": claimed[at] / rows[at], "observed": observed[at] / rows[at], "rows": int(rows[at])}
            for at in np.flatnonzero(rows)
        ],
    }
