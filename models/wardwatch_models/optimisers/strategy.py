"""The shape of an optimiser: a generator that yields points of the unit cube and is sent each one's value."""

from collections.abc import Callable, Generator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Point: TypeAlias = NDArray[np.float64]
Search: TypeAlias = Generator[Point, float, None]
# Takes the first population as (members, dimensions), a random generator, and the share of the budget now spent.
Strategy: TypeAlias = Callable[[Point, np.random.Generator, Callable[[], float]], Search]


def values_of(points: Point) -> Generator[Point, float, Point]:
    values = np.empty(len(points))
    for index, point in enumerate(points):
        values[index] = yield point
    return values


def random_search(points: Point, rng: np.random.Generator, spent: Callable[[], float]) -> Search:
    """The yardstick: any optimiser should beat it at an equal budget."""
    while True:
        yield from values_of(points)
        points = rng.random(points.shape)
