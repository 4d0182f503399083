"""The adversarial robustness score: the share of verdicts that survive a bounded perturbation."""

from typing import Any

import numpy as np

from wardwatch_models.bundle import Bundle
from wardwatch_models.schema import Floats

BOUND = 0.05
_TRIES = 10
_LARGEST = 1e30


def robustness(bundle: Bundle, x: Floats) -> dict[str, Any]:
    """A search that needs only the model's answers: each try keeps the corner that brings a row nearest to flipping."""
    rng = np.random.default_rng(0)
    whole = (x == x.round()).all(axis=0)

    def margins(rows: Floats) -> Floats:
        """Above 0 for a verdict of attack."""
        probabilities = bundle.score(rows)
        attacks = np.delete(probabilities, bundle.benign_index, axis=1)
        return attacks.max(axis=1) - probabilities[:, bundle.benign_index]

    side = np.where(margins(x) > 0, 1, -1)
    signs, nearest = rng.choice([-1, 1], x.shape), np.full(len(x), np.inf)
    for _ in range(_TRIES):
        trial = np.where(rng.random(x.shape) < 0.3, -signs, signs)
        moved = (x * (1 + BOUND * trial)).clip(-_LARGEST, _LARGEST)
        moved = np.where(whole, x + np.trunc(moved - x), moved)
        distance = side * margins(moved.astype(np.float32))
        signs[distance < nearest] = trial[distance < nearest]
        nearest = np.minimum(nearest, distance)
    return {
        "score": float((nearest > 0).mean()),
        "bound": f"every feature moved by up to {BOUND:.0%} of its value (whole numbers stay whole), in {_TRIES} tries "
        "per row that seek to turn benign into attack or the reverse",
        "rows": len(x),
    }
