"""Balancing training rows: SMOTE (Chawla et al., JAIR 16, 2002) and random undersampling."""

from dataclasses import replace

import numpy as np

from wardwatch_models.training.examples import Examples, capped_per_class

_NEIGHBOURS = 5


def resample(examples: Examples, seed: int) -> Examples:
    """Brings every class to the mean class size. A class of one row has nothing to interpolate, and stays as it is."""
    from imblearn.over_sampling import SMOTE

    size = len(examples) // len(np.unique(examples.y))
    kept = examples[capped_per_class(examples.y, size, np.random.default_rng(seed))]
    counts = np.bincount(kept.y)
    small = np.flatnonzero((counts > 1) & (counts < size))
    if not len(small):
        return kept
    neighbours = min(_NEIGHBOURS, int(counts[small].min()) - 1)
    smote = SMOTE(sampling_strategy=dict.fromkeys(small, size), k_neighbors=neighbours, random_state=seed)
    x, y = smote.fit_resample(kept.x.reshape(len(kept), -1), kept.y)
    mean_weight = np.bincount(kept.y, kept.weight) / np.maximum(counts, 1)
    weight = np.concatenate([kept.weight, mean_weight[y[len(kept) :]]], dtype=np.float32)
    return replace(kept, x=x.reshape(-1, *kept.x.shape[1:]).astype(np.float32), y=y, weight=weight)
