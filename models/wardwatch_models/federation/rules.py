"""Combining a round's updates into one step."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wardwatch_models.federation.parcel import Vector

_ASSUMED_POISONED = 0.2  # the share of sites that the trimmed mean and Krum allow for
_CLIPPED, _OUTSIZED = 1.5, 6.0  # times the median length of an update
_OPPOSED = -0.2  # a cosine


@dataclass(frozen=True)
class Ballot:
    updates: Vector  # (sites, weights)
    claims: NDArray[np.float64]  # the rows that each site says it trained on
    progress: Vector  # the sum of the steps so far


@dataclass(frozen=True)
class Combined:
    step: Vector
    left_out: dict[int, str] = field(default_factory=dict)  # by place in the ballot


def fedavg(ballot: Ballot) -> Combined:
    """The mean, weighted by the claims as they are (McMahan et al., AISTATS 2017). One site can take it anywhere."""
    return Combined(_mean(ballot.updates, ballot.claims))


def median(ballot: Ballot) -> Combined:
    """The median of each weight (Yin et al., ICML 2018)."""
    return Combined(np.median(ballot.updates, axis=0))


def trimmed_mean(ballot: Ballot) -> Combined:
    """The mean of each weight without its extremes (Yin et al., ICML 2018)."""
    count = len(ballot.updates)
    cut = _allowed_for(count)
    return Combined(np.sort(ballot.updates, axis=0)[cut : count - cut].mean(axis=0))


def krum(ballot: Ballot) -> Combined:
    """Multi-Krum: the mean of the updates that lie closest to their neighbours (Blanchard et al., NeurIPS 2017)."""
    updates = ballot.updates.astype(np.float64)
    kept = len(updates) - _allowed_for(len(updates))
    products = updates @ updates.T
    distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
    order = np.sort(distances, axis=1)[:, 1 : max(kept - 1, 2)].sum(axis=1).argsort(kind="stable")
    return Combined(ballot.updates[order[:kept]].mean(axis=0), dict.fromkeys(order[kept:].tolist(), "distant"))


def screened(ballot: Ballot) -> Combined:
    """Leaves out what is far too long or undoes what the rest have learned, shortens the long, and takes the mean.

    Lying far from the others is no fault here, since honest sites with different traffic do. No claim counts for more
    than the median one.
    """
    updates = ballot.updates
    lengths = np.sqrt(np.einsum("ij,ij->i", updates, updates, dtype=np.float64))
    usual = np.quantile(lengths, 0.5, method="higher")
    shortening = np.minimum(1, _CLIPPED * usual / np.maximum(lengths, 1e-30))
    heading = (ballot.progress + np.median(updates, axis=0)).astype(np.float64)
    cosines = np.einsum("ij,j->i", updates, heading) / np.maximum(lengths * np.linalg.norm(heading), 1e-30)
    # When most updates turn back, the last step went too far, and that is nobody's fault.
    opposed = cosines < _OPPOSED + min(0, np.quantile(cosines, 0.5, method="lower"))
    outsized = lengths > _OUTSIZED * usual
    weights = np.minimum(ballot.claims, np.quantile(ballot.claims, 0.5, method="lower")) * ~(opposed | outsized)
    step = (weights * shortening / max(weights.sum(), 1)).astype(np.float32) @ updates
    reasons = dict.fromkeys(np.flatnonzero(opposed).tolist(), "opposed")
    return Combined(step, reasons | dict.fromkeys(np.flatnonzero(outsized).tolist(), "outsized"))


RULES: dict[str, Callable[[Ballot], Combined]] = {
    "screened": screened,
    "fedavg": fedavg,
    "median": median,
    "trimmed-mean": trimmed_mean,
    "krum": krum,
}


def _mean(updates: Vector, weights: NDArray[np.float64]) -> Vector:
    return (weights / weights.sum()).astype(np.float32) @ updates


def _allowed_for(sites: int) -> int:
    return min(round(sites * _ASSUMED_POISONED), (sites - 1) // 2)
