"""A site's work in one training round, for the networks and for the extreme learning machine.

Sites see the classes in different proportions, and plain local training would pull each towards its own. So each
weighs its rows towards the mixture that all have agreed on, and makes up for the classes that it lacks.
"""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize, one_hot
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from wardwatch_models.detectors.descent import device, seeded
from wardwatch_models.detectors.elm import Elm
from wardwatch_models.detectors.graph import array
from wardwatch_models.detectors.model import Model
from wardwatch_models.federation.parcel import Vector
from wardwatch_models.federation.shared import Shared
from wardwatch_models.training.examples import Examples

_RATE = 2.0  # times the learning rate of training in one place; averaging takes out much of the noise
_BATCHES, _SMALLEST_BATCH = 6, 16  # a small site would learn its rows by heart in large batches
_WARM_UP = 10  # steps in each round
_MOST_STEPS, _POOLED_SITES = 1500, 5  # over all rounds; a site works as though it had the rows of so many
_NETWORK_BOOST, _ELM_BOOST = 10, 100  # the most by which a class is weighed up
_ENOUGH = 30  # rows of a class
_PROXIMITY = 3e-3
_FEW_ROWS, _NEAREST = 6000, 20  # sites with fewer rows are held nearer in proportion, up to so many times
_CHUNK = 4096


class Learner(Protocol):
    def update(self, shared: Shared) -> Vector:
        """The change that this site's rows call for in the shared weights."""


class Weights:
    """Moves a detector to a distance from its initial weights."""

    def __init__(self, model: Model) -> None:
        self.model, self._initial = model, array(parameters_to_vector(model.parameters()))

    def go_to(self, distance: Vector) -> Model:
        vector_to_parameters(torch.tensor(self._initial + distance), self.model.cpu().parameters())
        return self.model

    def distance(self) -> Vector:
        return array(parameters_to_vector(self.model.parameters())) - self._initial


def mixture(shared: Shared) -> NDArray[np.float64]:
    """The share of each class in the loss, as it would be if the rows were pooled."""
    weighed = np.array(shared.agreed["shares"]) ** (1 - shared.terms.settings.balance)
    return weighed / weighed.sum()


def class_weighted(rows: Examples, shared: Shared) -> Examples:
    return rows.weighted((mixture(shared) / shared.agreed["shares"]).astype(np.float32))


def rate_at(step: int, steps: int, shared: Shared) -> float:
    """One cosine over all the rounds."""
    done = (shared.trained * steps + step) / (shared.terms.rounds * steps)
    return (1 + math.cos(math.pi * done)) / 2


def _rebalanced(rows: Examples, shared: Shared, boost: float) -> tuple[Examples, NDArray[np.float64]]:
    """The rows weighed towards the mixture, and how much of each class's share they then cover."""
    wanted, own = mixture(shared), np.bincount(rows.y, rows.weight, rows.classes) / rows.weight.sum()
    factors = np.minimum(wanted / np.maximum(own, 1e-12), boost * np.maximum(wanted / shared.agreed["shares"], 1))
    # A handful of rows must not stand for a whole class, unless an ordinary site would have no more.
    enough = np.minimum(_ENOUGH, np.array(shared.agreed["shares"]) * max(shared.agreed["rows"], 1))
    factors = np.minimum(
        factors, wanted / np.maximum(own, 1e-12) * np.bincount(rows.y, minlength=rows.classes) / enough
    )
    return rows.weighted(factors.astype(np.float32)), factors * own / wanted


def breadth(rows: Examples, shared: Shared) -> float:
    """From 0 to 1, how much the site should count: rows that are nearly all of one class show no boundary."""
    wanted, covered = mixture(shared), _rebalanced(rows, shared, _NETWORK_BOOST)[1]
    own = wanted * covered / (wanted @ covered)
    return round(min(float((1 - own @ own) / (1 - wanted @ wanted)) ** 2, 1.0), 2)


class Descent:
    """Adam, with logits adjusted by what the rows cannot cover (Menon et al., ICLR 2021)."""

    def __init__(self, weights: Weights, rows: Examples, shared: Shared, seed: int) -> None:
        self._weights, self._seed = weights, seed
        self._rows, covered = _rebalanced(rows, shared, _NETWORK_BOOST)
        self._offset = np.log(covered.clip(1e-4)).astype(np.float32)

    def update(self, shared: Shared) -> Vector:
        terms, rows, settings = shared.terms, self._rows, shared.terms.settings
        batches = settings.epochs * min(terms.sites, _POOLED_SITES) * shared.agreed["rows"] / settings.batch_size
        steps = math.ceil(max(min(batches, _MOST_STEPS), settings.min_updates) / terms.rounds)
        rng, chances = np.random.default_rng([self._seed, shared.trained]), rows.weight.astype(np.float64)
        size = min(settings.batch_size, max(len(rows) // _BATCHES, _SMALLEST_BATCH))
        drawn = rng.choice(len(rows), (steps, size), p=chances / chances.sum())
        with seeded(int(rng.integers(2**31))):
            model = self._weights.go_to(shared.weights).to(device()).train()
            x, y, offset, picks = (
                torch.from_numpy(part).to(device()) for part in (rows.x, rows.y, self._offset, drawn)
            )
            optimiser = torch.optim.AdamW(model.parameters(), weight_decay=settings.weight_decay, fused=True)
            for step, batch in enumerate(picks):
                rate = _RATE * settings.learning_rate * min(1, (step + 1) / _WARM_UP, 2 * (step + 1) / steps)
                optimiser.param_groups[0]["lr"] = rate * rate_at(step, steps, shared)
                optimiser.zero_grad()
                model.loss(x[batch], y[batch], x.new_ones(()), rows.benign, offset).backward()
                optimiser.step()
        return self._weights.distance() - shared.weights


class Proximal:
    """The ELM's closed form, held near the shared output weights (Li et al., MLSys 2020).

    On a class that the rows cannot cover, their targets take the shared model's word, and so do not train it away.
    """

    def __init__(self, model: Elm, rows: Examples, shared: Shared) -> None:
        balanced, covered = _rebalanced(rows, shared, _ELM_BOOST)
        self._model, self._rows = model, replace(balanced, weight=balanced.weight / rows.weight.sum())
        self._lacking = torch.tensor((1 - covered).round(6), dtype=torch.float32)
        gram, cross = map(torch.from_numpy, model.moments(self._rows))
        self._proximity = _PROXIMITY * min(max(_FEW_ROWS / max(shared.agreed["rows"], 1), 1), _NEAREST)
        # Under the whole penalty, a narrow site would do little but shrink the weights that the others need.
        gram.diagonal().add_(model.settings.ridge * breadth(rows, shared) + self._proximity)
        with seeded(0):
            inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram))
            self._own, self._inverse = (inverse @ cross).T.float(), inverse.float()

    def update(self, shared: Shared) -> Vector:
        weights = torch.tensor(shared.weights).view(self._own.shape)
        with seeded(0):
            pull = self._proximity * weights + (self._deference(weights) if self._lacking.any() else 0)
            return array(self._own + pull @ self._inverse - weights).ravel()

    def _deference(self, weights: Tensor) -> Tensor:
        """What taking the model's word adds to HᵀT."""
        rows, total = self._rows, torch.zeros_like(weights)
        parts = (torch.from_numpy(part).split(_CHUNK) for part in (rows.x, rows.y, rows.weight))
        for x, y, weight in zip(*parts, strict=True):
            hidden = self._model.hidden(x)
            ceded = normalize((hidden @ weights.T).clamp(min=0) + 1e-3, p=1) * self._lacking
            total += ((ceded - one_hot(y, rows.classes) * ceded.sum(dim=1, keepdim=True)) * weight[:, None]).T @ hidden
        return total


class Exact:
    """HᵀH and HᵀT, whose sums over the sites give the pooled solution."""

    def __init__(self, model: Elm, rows: Examples) -> None:
        self._model, self._rows = model, rows

    def update(self, shared: Shared) -> Vector:
        rows = class_weighted(self._rows, shared)
        gram, cross = self._model.moments(rows)
        return np.concatenate([gram[np.triu_indices(len(gram))], cross.ravel(), [rows.weight.sum(dtype=np.float64)]])
