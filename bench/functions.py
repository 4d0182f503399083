"""Standard test functions for optimisers. Each is shifted, so that its minimum of 0 is not at the centre of the box."""

import numpy as np

from wardwatch_models.optimisers.strategy import Point


def _shifted(point: Point) -> Point:
    return point - np.linspace(-2, 2, len(point))


def sphere(point: Point) -> float:
    return float((_shifted(point) ** 2).sum())


def rastrigin(point: Point) -> float:
    x = _shifted(point)
    return float((x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum())


def rosenbrock(point: Point) -> float:
    x = _shifted(point)
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def ackley(point: Point) -> float:
    x = _shifted(point)
    return float(20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean())) - np.exp(np.cos(2 * np.pi * x).mean()))


FUNCTIONS = {function.__name__: function for function in (sphere, rastrigin, rosenbrock, ackley)}
