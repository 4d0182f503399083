"""Feature weights, and selection by them."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn

from wardwatch_models.detectors.descent import seeded
from wardwatch_models.schema import Floats, Integers
from wardwatch_models.training.examples import Examples, capped_per_class

_ROWS = 20_000  # weights settle long before this many rows
_WIDTHS = (64, 32, 16, 8)
_UPDATES, _BATCH = 400, 128
_SPARSITY = 1e-4
_RUS_TREES, _RUS_LEAF = 50, 5


def weigh(weigher: str, scaled: Examples, seed: int) -> Floats:
    """A weight for each feature of the last step. They add up to 1, and a constant feature gets 0."""
    rows = capped_per_class(scaled.y, max(_ROWS // scaled.classes, 50), np.random.default_rng(seed))
    x, y = scaled.x[rows, -1], scaled.y[rows]
    weights = _by_autoencoder(x, seed) if weigher == "autoencoder" else _by_rusboost(x, y, seed)
    weights = np.nan_to_num(weights) * (np.ptp(x, axis=0) > 0)
    return (weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))).astype(np.float32)


def select(weights: Floats, share: float) -> Integers:
    """The fewest features that together hold `share` of the weight, in their original order."""
    if share >= 1:
        return np.arange(len(weights))
    heaviest = np.argsort(-weights, kind="stable")
    return np.sort(heaviest[: np.searchsorted(np.cumsum(weights[heaviest]), share) + 1])


def _by_autoencoder(x: Floats, seed: int) -> Floats:
    """A sparse autoencoder (Aishvarya shree et al., IJCNC 17(5), 2025).

    A feature weighs what it feeds into the first layer: the length of its weights there, times its deviation.
    """
    with seeded(seed):
        rows = torch.from_numpy(x)
        centred = rows - rows.mean(dim=0)
        first = nn.Linear(x.shape[1], _WIDTHS[0])
        encoder = nn.Sequential(first, nn.ReLU(), nn.Dropout(0.1), *_layers(_WIDTHS))
        decoder = nn.Sequential(*_layers(_WIDTHS[::-1]), nn.Linear(_WIDTHS[0], x.shape[1]))
        optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], 3e-3, fused=True)
        for _ in range(_UPDATES):
            batch = centred[torch.randint(len(rows), (_BATCH,))]
            code = encoder(batch)
            penalty = code.abs().mean() + first.weight.norm(dim=0).mean()
            optimiser.zero_grad()
            (nn.functional.mse_loss(decoder(code), batch) + _SPARSITY * penalty).backward()
            optimiser.step()
        return first.weight.detach().norm(dim=0).numpy() * x.std(axis=0)


def _layers(widths: tuple[int, ...]) -> list[nn.Module]:
    return [layer for inputs, outputs in pairwise(widths) for layer in (nn.Linear(inputs, outputs), nn.ReLU())]


def _by_rusboost(x: Floats, y: Integers, seed: int) -> Floats:
    """The impurity that each feature removes in RUSBoost's trees (Seiffert et al., IEEE Trans. SMC-A 40(1), 2010)."""
    from imblearn.ensemble import RUSBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(min_samples_leaf=_RUS_LEAF, max_depth=6, max_features="sqrt")
    # Undersampling to a class of a handful of rows would leave the trees nothing to split.
    labels, counts = np.unique(y, return_counts=True)
    sizes = dict(zip(labels, np.minimum(counts, np.clip(counts.min(), 100, 1000)), strict=True))
    boost = RUSBoostClassifier(
        tree, n_estimators=_RUS_TREES, learning_rate=0.1, sampling_strategy=sizes, random_state=seed
    )
    try:
        return boost.fit(x, y).feature_importances_
    except ValueError:  # the first tree did no better than chance, so no feature stands out
        return np.ones(x.shape[1], np.float32)
