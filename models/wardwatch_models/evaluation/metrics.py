"""The figures that the papers report, from labels and predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wardwatch_models.schema import Integers, Mask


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


def share(marks: Mask) -> float | None:
    return float(marks.mean()) if len(marks) else None


def attack_summary(attack: Mask, called: Mask) -> dict[str, float | None]:
    """Any attack against benign. FDR is the false discovery rate, and PPR the share of all rows called an attack."""
    scores = summary(attack.astype(np.int64), called.astype(np.int64), ("benign", "attack"))
    return {
        "accuracy": scores["accuracy"],
        "precision": share(attack[called]),
        "recall": share(called[attack]),
        "f1": scores["per_class"]["attack"]["f1"] if (attack | called).any() else None,
        "specificity": share(~called[~attack]),
        "fpr": share(called[~attack]),
        "fnr": share(~called[attack]),
        "fdr": share(~attack[called]),
        "ppr": share(called),
        "npv": share(~attack[~called]),
        "mcc": scores["mcc"],
        "kappa": scores["kappa"],
    }
