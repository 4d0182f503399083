"""Building the knowledge graph from training rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from wardwatch_models.knowledge import Clue, FeatureFacts, KnowledgeGraph
from wardwatch_models.schema import Feature, Floats, Integers
from wardwatch_models.training.examples import Examples

_ROWS = 4000  # per class; distances are then good to about 0.02
_MAX_CLUES = 40
_MIN_DISTANCE = 0.05


def build_graph(
    name: str,
    raw: Examples,
    features: Sequence[Feature],
    classes: Sequence[str],
    weights: Floats,
    selected: Integers,
    techniques: Mapping[str, Sequence[str]],
    seed: int,
) -> KnowledgeGraph:
    rng = np.random.default_rng(seed)

    def sorted_sample(label: int) -> Floats:
        rows = np.flatnonzero(raw.y == label)
        chance = raw.weight[rows].astype(np.float64)
        if len(rows) > _ROWS:
            rows = rng.choice(rows, _ROWS, p=chance / chance.sum())
        return np.sort(raw.x[rows, -1].T, axis=1)

    benign = sorted_sample(raw.benign)
    low, usual, high = np.quantile(benign, [0.01, 0.5, 0.99], axis=1, method="nearest")
    facts = tuple(
        FeatureFacts(
            f.name, f.group, _short(weights[at]), _short(usual[at]), _short(low[at]), _short(high[at]), at in selected
        )
        for at, f in enumerate(features)
    )
    attacks = {attack: label for label, attack in enumerate(classes) if label != raw.benign}
    clues = {attack: _clues(features, sorted_sample(label), benign) for attack, label in attacks.items()}
    return KnowledgeGraph(name, facts, clues, {attack: tuple(techniques.get(attack, ())) for attack in attacks})


def _clues(features: Sequence[Feature], attack: Floats, benign: Floats) -> tuple[Clue, ...]:
    if not attack.size:
        return ()
    clues = []
    for feature, ours, theirs in zip(features, attack, benign, strict=True):
        points = np.concatenate([ours, theirs])
        gaps = theirs.searchsorted(points, "right") / len(theirs) - ours.searchsorted(points, "right") / len(ours)
        gap = float(gaps[np.abs(gaps).argmax()])
        if abs(gap) >= _MIN_DISTANCE:
            clues.append(Clue(feature.name, round(abs(gap), 4), 1 if gap > 0 else -1, _short(ours[len(ours) // 2])))
    return tuple(sorted(clues, key=lambda clue: -clue.weight)[:_MAX_CLUES])


def _short(value: np.float32) -> float:
    """The shortest decimal that stands for a float32: 0.1, and not 0.10000000149."""
    return float(str(value))
