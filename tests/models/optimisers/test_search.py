import math

import numpy as np
import pytest

from bench.functions import FUNCTIONS
from wardwatch_models import minimise
from wardwatch_models.optimisers.search import OPTIMISERS

LOW, HIGH = [-5] * 6, [5] * 6


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("optimiser", ["particle-swarm", "spider-monkey"])
def test_it_beats_random_search_at_an_equal_budget(optimiser, name):
    found, chance = (minimise(FUNCTIONS[name], LOW, HIGH, each, evaluations=4000) for each in (optimiser, "random"))
    assert found.value < chance.value / 3
    assert found.value == FUNCTIONS[name](found.point)


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_it_keeps_to_its_bounds_budget_and_seed(optimiser):
    tried = []

    def plateau(point):
        tried.append(point)
        return math.nan if point[0] > 4 else round(point.sum())

    first, second = (minimise(plateau, LOW, HIGH, optimiser, evaluations=1500, population=10) for _ in range(2))
    assert len(tried) == 3000
    assert np.abs(tried).max() <= 5
    assert first.history == second.history == sorted(first.history, reverse=True)


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_the_start_is_tried_even_with_no_time(optimiser):
    found = minimise(sum, LOW, HIGH, optimiser, seconds=1e-9, start=[0] * 6)
    assert found.history == [0]
