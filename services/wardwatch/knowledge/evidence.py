"""Chooses what to quote for an incident: the counts that reveal its category and stand furthest from the usual."""

import math
from dataclasses import dataclass, replace

from wardwatch.incident import Evidence
from wardwatch.likelihood.cases import Case
from wardwatch.traffic.behaviour.counts import Count
from wardwatch.traffic.behaviour.features import FEATURES, LEARNING
from wardwatch.traffic.records import WINDOW
from wardwatch_models import Bundle

_QUOTED = 3
_LEAST_WEIGHT = 0.2  # for a count that the knowledge graph links to the category weakly or not at all
_SPANS = {"n": " in one second", "r": " in about 30 seconds", "l": " in about 10 minutes"}
_LONGER = 1.5  # A longer horizon is quoted only if it holds this many times more.
_BYTES = {Count.MQTT_BYTES, Count.UPLOAD, Count.FRESH_UPLOAD}
_NOTABLE_BYTES = 100_000  # what one event is to a count of events


@dataclass(frozen=True)
class _Reason:
    score: float
    feature: str
    value: float
    usual: float
    fact: str


def _rounded(value: float) -> float:
    return round(value) if value >= 0.95 else round(value, 1) or 0


def _reasons(case: Case, bundle: Bundle, usual: list[float]) -> list[_Reason]:
    """For each counter that stands above the usual, the horizon that shows it best."""
    weights = {clue.feature: clue.weight for name in case.family.techniques for clue in bundle.graph.reveals(name)}
    reasons: dict[Count, _Reason] = {}
    for feature, observed, expected in zip(FEATURES, case.peak[0]["values"].tolist(), usual, strict=False):
        count, value, normal = feature.count, _rounded(observed), _rounded(expected)
        if count is None or not count.wording or feature.group != case.family.group or value < normal + 1:
            continue
        unit = _NOTABLE_BYTES if count in _BYTES else 1
        score = max(weights.get(feature.name, 0), _LEAST_WEIGHT) * math.log((unit + value) / (unit + normal))
        shorter = reasons.get(count)
        if shorter and value < _LONGER * shorter.value:
            reasons[count] = replace(shorter, score=max(score, shorter.score))
        elif value >= unit:
            fact = count.wording.format(n=f"{value:,}", span=_SPANS[feature.horizon])
            reasons[count] = _Reason(score, feature.name, value, normal, fact)
    return sorted(reasons.values(), key=lambda reason: -reason.score)


def evidence_for(case: Case, bundle: Bundle) -> list[Evidence]:
    # The baseline is taken from when the attack was first noticed, and only if the device was known well before it.
    first = case.first[0]
    learned = first["age"] - (case.opened - case.first_seen) // WINDOW >= LEARNING
    reasons = _reasons(case, bundle, (first["usual"] if learned else bundle.usual).tolist())
    whose = " for this device" if learned else " for any device; this one is still being learned"
    return [
        Evidence(r.feature, r.value, r.usual, f"{r.fact} (usual: {r.usual:,}{'' if number else whose}).")
        for number, r in enumerate(reasons[:_QUOTED])
    ]
