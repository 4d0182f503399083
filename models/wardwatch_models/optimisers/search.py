"""Running any of the optimisers within a budget."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from wardwatch_models.errors import InputError
from wardwatch_models.optimisers.particle_swarm import particle_swarm
from wardwatch_models.optimisers.spider_monkey import spider_monkey
from wardwatch_models.optimisers.strategy import Point, Strategy, random_search

# Each with the population that its paper uses.
OPTIMISERS: dict[str, tuple[Strategy, int]] = {
    "particle-swarm": (particle_swarm, 50),
    "spider-monkey": (spider_monkey, 30),
    "random": (random_search, 1),
}


@dataclass(frozen=True)
class Optimum:
    point: Point
    value: float
    history: list[float]  # the best value after each evaluation


def minimise(
    objective: Callable[[Point], float],
    low: ArrayLike,
    high: ArrayLike,
    optimiser: str = "particle-swarm",
    *,
    evaluations: int = 10_000,
    seconds: float = math.inf,
    population: int | None = None,
    start: ArrayLike | None = None,
    seed: int = 0,
) -> Optimum:
    """The best point found between `low` and `high` before either budget is spent.

    `start` is evaluated first, so the result is never worse than it. A value that is not a number counts as infinite.
    """
    if optimiser not in OPTIMISERS:
        raise InputError(f"there is no optimiser {optimiser!r}: choose one of {', '.join(OPTIMISERS)}")
    strategy, members = OPTIMISERS[optimiser]
    corner, rng = np.asarray(low, np.float64), np.random.default_rng(seed)
    span = np.asarray(high, np.float64) - corner
    if corner.ndim != 1 or not (span > 0).all():
        raise InputError("each lower bound must be below its upper bound")
    points = rng.random((max(population or members, 2), len(corner)))
    if start is not None:
        points[0] = np.clip((np.asarray(start) - corner) / span, 0, 1)

    history: list[float] = []
    began = time.monotonic()

    def spent() -> float:
        return min(1.0, max(len(history) / evaluations, (time.monotonic() - began) / seconds))

    search = strategy(points, rng, spent)
    candidate = best = corner + span * next(search)
    record = math.inf
    while not history or spent() < 1:
        value = float(objective(candidate))
        value = math.inf if math.isnan(value) else value
        if value < record:
            best, record = candidate, value
        history.append(record)
        candidate = corner + span * search.send(value)
    return Optimum(best, record, history)
