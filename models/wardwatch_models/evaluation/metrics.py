"""The figures that the papers report, from labels and predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wardwatch_models.schema import Integers


def confusion(y: Integers, predicted: Integers, classes: int) -> NDArray[np.int64]:
    """Counts with a row for each true class and a column for each predicted one."""
    return np.bincount(y.astype(np.int64) * classes + predicted, minlength=classes**2).reshape(classes, classes)


def ratio(part: Any, whole: Any) -> Any:
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=np.asarray(whole) != 0)


def summary(y: Integers, predicted: Integers, classes: Sequence[str]) -> dict[str, Any]:
    """Macro averages cover the classes that occur or are predicted."""
    counts = confusion(y, predicted, len(classes))
    matrix = counts.astype(np.float64)
    hits, actual, called, total = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0), matrix.sum()
    precision, recall, f1 = ratio(hits, called), ratio(hits, actual), ratio(2 * hits, actual + called)
    present = actual + called > 0
    beyond_chance = hits.sum() * total - actual @ called
    return {
        "accuracy": float(hits.sum() / total),
        "macro_precision": float(precision[present].mean()),
        "macro_recall": float(recall[present].mean()),
        "macro_f1": float(f1[present].mean()),
        "weighted_f1": float(f1 @ actual / total),
        "mcc": float(ratio(beyond_chance, np.sqrt((total**2 - called @ called) * (total**2 - actual @ actual)))),
        "kappa": float(ratio(beyond_chance, total**2 - actual @ called)),
        "per_class": {
            name: {
                "rows": int(actual[at]),
                "precision": float(precision[at]),
                "recall": float(recall[at]),
                "f1": float(f1[at]),
            }
            for at, name in enumerate(classes)
        },
        "confusion": counts.tolist(),
    }
