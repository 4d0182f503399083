"""Differential privacy for each training row: DP-SGD (Abadi et al., CCS 2016), with Opacus's Rényi accountant.

The noise is added at the site, so the guarantee holds against the aggregator too.
"""

import math
import warnings
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, grad, vmap

from wardwatch_models.detectors.descent import seeded
from wardwatch_models.detectors.model import Model
from wardwatch_models.federation.learners import Weights, mixture, rate_at
from wardwatch_models.federation.parcel import Vector
from wardwatch_models.federation.shared import Shared
from wardwatch_models.federation.terms import Terms
from wardwatch_models.training.examples import Examples

_STEPS = 300  # over all rounds
_BATCH = 256  # rows in a step, on average
_BOUND = 1.0  # on the length of one row's gradient
_RATE = 1e-2
_CHUNK = 64  # rows whose gradients are held at once
_ORDERS = (*np.arange(1.1, 11, 0.2).round(1).tolist(), *range(12, 64, 2), 96, 128, 192, 256, 512)


def steps_in_a_round(terms: Terms) -> int:
    return math.ceil(_STEPS / terms.rounds)


@lru_cache(maxsize=256)
def noise_for(terms: Terms, rows: int) -> float:
    """The noise, as a multiple of the bound, with which all the rounds together keep to the budget."""
    from opacus.accountants.utils import get_noise_multiplier

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Optimal order")  # from its trials far from the answer
        return get_noise_multiplier(
            target_epsilon=terms.epsilon,
            target_delta=terms.delta,
            sample_rate=min(1, _BATCH / rows),
            steps=steps_in_a_round(terms) * terms.rounds,
            alphas=list(_ORDERS),
        )


class _Loss(nn.Module):
    def __init__(self, model: Model, benign: int) -> None:
        super().__init__()
        self.model, self._benign = model, benign

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return self.model.loss(x[None], y[None], x.new_ones(()), self._benign)


class PrivateDescent:
    """Nothing but the number of rows and the noisy sums depends on the rows. Class weights come from the public set."""

    def __init__(self, weights: Weights, rows: Examples, shared: Shared, rng: np.random.Generator) -> None:
        self._weights, self._rows, self._rng = weights, rows, rng
        factors = mixture(shared) / shared.agreed["shares"]
        # Clipping would undo a weight that came before it, and one above 1 would break the bound.
        self._factors = torch.tensor(factors / factors.max(), dtype=torch.float32)
        self._noise = noise_for(shared.terms, len(rows))

    def update(self, shared: Shared) -> Vector:
        rows, rng, steps = self._rows, self._rng, steps_in_a_round(shared.terms)
        model = self._weights.go_to(shared.weights).eval()
        optimiser = torch.optim.Adam(model.parameters(), fused=True)
        with seeded(0):
            for step in range(steps):
                total = self.clipped_sum(rows[rng.random(len(rows)) < _BATCH / len(rows)])
                total += torch.from_numpy(rng.standard_normal(len(total), np.float32)) * (self._noise * _BOUND)
                sizes = [values.numel() for values in model.parameters()]
                for values, part in zip(model.parameters(), total.split(sizes), strict=True):
                    values.grad = part.view_as(values)
                optimiser.param_groups[0]["lr"] = _RATE * rate_at(step, steps, shared)
                optimiser.step()
        return self._weights.distance() - shared.weights

    def clipped_sum(self, rows: Examples) -> Tensor:
        """The sum of the rows' gradients, to which no row adds a vector longer than the bound."""
        loss = _Loss(self._weights.model, rows.benign)
        values = {name: tensor.detach() for name, tensor in loss.named_parameters()}
        each = vmap(grad(lambda at, x, y: functional_call(loss, at, (x, y))), in_dims=(None, 0, 0))
        total = torch.zeros(sum(tensor.numel() for tensor in values.values()))
        for start in range(0, len(rows), _CHUNK):
            x, y = (torch.from_numpy(part[start : start + _CHUNK]) for part in (rows.x, rows.y))
            gradients = torch.cat([part.flatten(1) for part in each(values, x, y).values()], dim=1)
            total += (self._factors[y] * _BOUND / gradients.norm(dim=1).clamp(min=_BOUND)) @ gradients
        return total
