"""Hybrid particle swarm (Badri, Electronic Research Archive 31(9), 2023)."""

from collections.abc import Callable

import numpy as np

from wardwatch_models.optimisers.strategy import Point, Search, values_of

_C1, _C2 = 1.85, 2.0
_INERTIA = (0.9, 0.4)  # at the start and at the end of the budget
_MAX_SPEED = 0.2  # of a dimension's range
_RIVALS = 4
_STALL = 5  # iterations without a new global best


def particle_swarm(points: Point, rng: np.random.Generator, spent: Callable[[], float]) -> Search:
    count, dimensions = points.shape
    speeds = rng.uniform(-_MAX_SPEED, _MAX_SPEED, points.shape)
    values = yield from values_of(points)
    own, own_values = points.copy(), values.copy()
    chaos, stalled = rng.uniform(0.05, 0.45), 0
    while True:
        record, best = own_values.min(), own[own_values.argmin()].copy()

        # Inertia falls over the budget, shaken by the logistic map.
        chaos = float(np.clip(4 * chaos * (1 - chaos), 1e-6, 1 - 1e-6))
        inertia = (_INERTIA[0] - _INERTIA[1]) * (1 - spent()) + _INERTIA[1] * chaos

        # A particle learns from the best of four random personal bests (or its own), and from the mean of them all.
        rivals = np.column_stack([rng.integers(count, size=(count, _RIVALS)), np.arange(count)])
        teachers = own[rivals[np.arange(count), own_values[rivals].argmin(axis=1)]]
        pulls = _C1 * rng.random(points.shape) * (teachers - points)
        pulls += _C2 * rng.random(points.shape) * (own.mean(axis=0) - points)
        speeds = np.clip(inertia * speeds + pulls, -_MAX_SPEED, _MAX_SPEED)

        # The fitter a particle is among the others, the likelier it spirals around the global best instead.
        turn = rng.uniform(-1, 1, points.shape)
        spiral = best + np.abs(best - points) * np.exp(turn) * np.cos(2 * np.pi * turn)
        fitness = 1 - values.argsort().argsort() / count
        points = np.where((rng.random(count) < fitness / 2)[:, None], spiral, points + speeds).clip(0, 1)

        # The worst particle starts afresh near the global best.
        first, second = own[rng.integers(count, size=2)]
        points[values.argmax()] = np.clip(best + rng.random() * (first - second), 0, 1)

        values = yield from values_of(points)
        improved = values < own_values
        own[improved], own_values[improved] = points[improved], values[improved]

        stalled = 0 if own_values.min() < record else stalled + 1
        if stalled >= _STALL:
            leader = own_values.argmin()
            disturbed = own[leader].copy()
            disturbed[rng.integers(dimensions)] += rng.normal(0, _MAX_SPEED * (1 - spent()) + 1e-3)
            value = yield disturbed.clip(0, 1)
            if value < own_values[leader]:
                own[leader], own_values[leader] = disturbed.clip(0, 1), value
