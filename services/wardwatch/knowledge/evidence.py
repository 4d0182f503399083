"""Chooses what to quote for an incident: the counts that reveal its category and stand furthest from the usual."""

import math

from wardwatch.incident import Evidence
from wardwatch.likelihood.cases import Case
from wardwatch.traffic.behaviour.features import FEATURES, LEARNING
from wardwatch.traffic.records import WINDOW
from wardwatch_models import Bundle

_QUOTED = 3
_LEAST_WEIGHT = 0.05  # for a count that the knowledge graph does not link to the category
_SPANS = {"n": " in one second", "r": " in about 30 seconds", "l": " in about 10 minutes"}


def _rounded(value: float) -> float:
    return round(value) if value >= 1 else round(value, 1) or 0


def evidence_for(case: Case, bundle: Bundle) -> list[Evidence]:
    first, values = case.first[0], case.peak[0]["values"].tolist()
    # The baseline is taken from when the attack was first noticed, and only if the device was known well before it.
    learned = first["age"] - (case.opened - case.first_seen) // WINDOW >= LEARNING
    usual = (first["usual"] if learned else bundle.usual).tolist()
    whose = "for this device" if learned else "on an ordinary device; this one is still being learned"
    weights = {clue.feature: clue.weight for name in case.family.techniques for clue in bundle.graph.reveals(name)}

    best: dict[int, tuple[float, Evidence]] = {}
    for feature, observed, expected in zip(FEATURES, values, usual, strict=False):
        count, value, normal = feature.count, _rounded(observed), _rounded(expected)
        if (
            count is None
            or not count.wording
            or feature.group not in case.family.groups
            or value < max(1, normal + 0.5)
        ):
            continue
        score = max(weights.get(feature.name, 0), _LEAST_WEIGHT) * math.log((1 + value) / (1 + normal))
        text = count.wording.format(n=f"{value:,}", span=_SPANS[feature.horizon])
        if score > best.get(count, (0,))[0]:
            best[count] = score, Evidence(feature.name, value, normal, f"{text} (usual: {normal:,} {whose}).")
    return [evidence for _, evidence in sorted(best.values(), key=lambda pair: -pair[0])[:_QUOTED]]
