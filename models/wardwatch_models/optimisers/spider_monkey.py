"""Spider Monkey Optimisation (Bansal, Sharma, Jadon and Clerc, Memetic Computing 6, 2014)."""

from collections.abc import Callable

import numpy as np

from wardwatch_models.optimisers.strategy import Point, Search, values_of

_PERTURBATION = 0.3  # the chance that a dimension is left as it is
_SMALLEST_GROUP = 5
_LOCAL_LIMIT, _GLOBAL_LIMIT = 15, 10  # iterations that a leader may go without improving


def spider_monkey(points: Point, rng: np.random.Generator, spent: Callable[[], float]) -> Search:
    count, dimensions = points.shape
    values = yield from values_of(points)
    groups, local_stalls, global_stall = [np.arange(count)], [0], 0

    def attempt(monkey: int, leader: Point, group: np.ndarray, changed: np.ndarray | bool) -> Search:
        here, other = points[monkey], points[rng.choice(group[group != monkey])]
        step = rng.random(dimensions) * (leader - here) + rng.uniform(-1, 1, dimensions) * (other - here)
        candidate = np.clip(here + step * changed, 0, 1)
        value = yield candidate
        if value < values[monkey]:
            points[monkey], values[monkey] = candidate, value

    best, record = points[values.argmin()].copy(), values.min()
    while True:
        before = [values[group].min() for group in groups]
        for group in groups:
            # Local leader phase.
            leader = points[group[values[group].argmin()]].copy()
            for monkey in group.tolist():
                yield from attempt(monkey, leader, group, rng.random((dimensions,)) >= _PERTURBATION)
            # Global leader phase: fitter monkeys get more attempts, each in one dimension.
            chances = 1 - 0.9 * values[group].argsort().argsort() / len(group)
            for monkey in rng.choice(group, len(group), p=chances / chances.sum()).tolist():
                yield from attempt(monkey, best, group, np.arange(dimensions) == rng.integers(dimensions))

        # Learning phases.
        global_stall += 1
        if values.min() < record:
            best, record, global_stall = points[values.argmin()].copy(), values.min(), 0
        for index, group in enumerate(groups):
            local_stalls[index] = 0 if values[group].min() < before[index] else local_stalls[index] + 1
            # Local leader decision: a stalled group scatters, or moves towards the global leader and away from its own.
            if local_stalls[index] > _LOCAL_LIMIT:
                here, leader = points[group], points[group[values[group].argmin()]]
                guided = here + rng.random(here.shape) * (best - here) + rng.random(here.shape) * (here - leader)
                scattered = rng.random(here.shape) >= _PERTURBATION
                points[group] = np.where(scattered, rng.random(here.shape), guided).clip(0, 1)
                values[group] = yield from values_of(points[group])
                local_stalls[index] = 0

        # Global leader decision: a stalled troop splits further, and joins again once it cannot.
        if global_stall > _GLOBAL_LIMIT:
            parts = len(groups) + 1 if count // (len(groups) + 1) >= _SMALLEST_GROUP else 1
            groups, local_stalls, global_stall = np.array_split(np.arange(count), parts), [0] * parts, 0
