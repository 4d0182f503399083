"""Combining a round's updates into one step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wardwatch_models.federation.parcel import Vector

_ASSUMED_POISONED = 0.2  # the share of sites that the trimmed mean and Krum allow for
_CLIPPED, _LONG, _OUTSIZED = 1.5, 2.0, 7.0  # times the median length of an update
_SLACK = 0.15  # by which a cosine may fall short of the median when all other sites agree
_FADING = 0.1  # of suspicion, which is at most 1, in a round
_TOLERATED = 0.15  # suspicion
_NARROWEST = 0.1
_TINY = 1e-30


@dataclass(frozen=True)
class Ballot:
    updates: Vector  # (sites, weights)
    claims: NDArray[np.float64]  # the rows that each site says it trained on
    breadths: NDArray[np.float64]  # 1, or less where a site says that its rows are mostly of one class
    progress: Vector  # the sum of the steps so far
    head: int  # how many of the last weights are the output layer's
    suspicion: NDArray[np.float64]  # of each site, as the round before left it


@dataclass(frozen=True)
class Combined:
    step: Vector
    left_out: dict[int, str] = field(default_factory=dict)  # by place in the ballot
    suspicion: NDArray[np.float64] | None = None


def fedavg(ballot: Ballot) -> Combined:
    """The mean, weighted by the claims as they are (McMahan et al., AISTATS 2017). One site can take it anywhere."""
    return Combined((ballot.claims / ballot.claims.sum()).astype(np.float32) @ ballot.updates)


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
    """The mean of the updates of sites that are not under suspicion, with long updates shortened.

    Suspicion comes from an update that is far too long, or that pulls the output layer against what the rest are
    learning, and it fades slowly. Lying far from the others is no fault, since honest sites with different traffic do.
    No claim counts for more than the median one. A site that calls itself narrow counts less, and is judged as mildly.
    """
    updates, breadths = ballot.updates, ballot.breadths.clip(_NARROWEST, 1)
    middle = partial(np.quantile, q=0.5, axis=0, weights=breadths, method="inverted_cdf")
    lengths = _lengths(updates)
    lengths /= max(-middle(-lengths), _TINY)
    heads = updates[:, -ballot.head :]
    heading = ballot.progress[-ballot.head :].astype(np.float64) + middle(heads)
    cosines = np.einsum("ij,j->i", heads, heading) / np.maximum(_lengths(heads) * np.linalg.norm(heading), _TINY)
    usual = middle(cosines)
    # The less the sites agree, as when training has settled, the more it takes to stand out.
    slack = _SLACK + (1 - usual + np.median(np.abs(cosines - usual))) / 2 + (1 - breadths) / 4
    opposition = (usual - cosines) * lengths.clip(max=_LONG) * breadths - slack
    # A site that has seen what no other has sends a long update too, but not one that turns back.
    longest = np.where(cosines < min(usual, 0) - _SLACK, _LONG, _OUTSIZED)
    excess = np.log2(np.maximum(lengths * breadths / longest, 1))
    suspicion = (ballot.suspicion + (opposition + excess).clip(-_FADING)).clip(0, 1)

    most = np.argsort(-suspicion, kind="stable")[: (len(updates) - 1) // 2]
    suspects = most[suspicion[most] > _TOLERATED]
    weights = np.minimum(ballot.claims, np.quantile(ballot.claims, 0.5, method="lower")) * breadths
    weights[suspects] = 0
    step = (weights / weights.sum() * _CLIPPED / lengths.clip(_CLIPPED)).astype(np.float32) @ updates
    reasons = np.where(opposition + excess <= 0, "suspected", np.where(excess > 0, "outsized", "opposed"))
    return Combined(step, dict(zip(suspects.tolist(), reasons[suspects].tolist(), strict=True)), suspicion)


RULES: dict[str, Callable[[Ballot], Combined]] = {
    "screened": screened,
    "fedavg": fedavg,
    "median": median,
    "trimmed-mean": trimmed_mean,
    "krum": krum,
}


def _lengths(vectors: Vector) -> NDArray[np.float64]:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))


def _allowed_for(sites: int) -> int:
    return min(round(sites * _ASSUMED_POISONED), (sites - 1) // 2)
