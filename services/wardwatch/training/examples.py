"""Labelled behaviour rows, made by the same code that makes them for a scan."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from wardwatch.categories import CLASSES, FAMILY_OF
from wardwatch.traffic.behaviour.features import FEATURES, NAMES, STEPS
from wardwatch.traffic.behaviour.gate import Gate
from wardwatch.traffic.behaviour.tracker import Tracker
from wardwatch.traffic.records import IPV4_PREFIX, SECOND, Records
from wardwatch.traffic.simulator.captures import START
from wardwatch.traffic.simulator.scenes import Scene
from wardwatch.traffic.simulator.ward import Attack

Array = np.ndarray[Any, Any]

_UNCLEAR = -1
_FEW_PORTS = 10
_AFTERMATH = 10  # windows after a step in which its attack's retries and answers may still show
_INNOCENT = 0.65  # share of the steps that make an attack evident
_BLENDED_GROUPS, _BLENDED_SHARE = ("probing", "logins", "mqtt", "outside", "flooding"), 0.5
_FIRST_ROWS, _LATER_ROWS = 4, 8  # kept of each attack
_TYPICAL_ROWS = 10  # ordinary rows kept at random from each batch, beside the extreme ones


@dataclass(frozen=True)
class Examples:
    values: Array
    labels: Array  # indices into CLASSES
    groups: Array  # Rows of one scene or capture stay on one side of any split.

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)))

    def take(self, which: Array) -> "Examples":
        return Examples(self.values[which], self.labels[which], self.groups[which])


def _rows_of(attack: Attack, rows: Records) -> tuple[Array, Array, Array]:
    """An attack's innocent first rows, the other rows that it touches, and those of them in which it is evident."""
    party = np.atleast_1d(attack.targets if FAMILY_OF[attack.category].judged == "dst" else attack.sources)[0]
    if attack.category == "spoofing":
        own = np.flatnonzero((rows["lo"] == 0) & (rows["mac"] == party["mac"]))
    else:
        own = np.flatnonzero(rows["lo"] == IPV4_PREFIX | int(party["ip"]))
    times, windows = np.sort(attack.times), rows["time"][own] // SECOND - START
    before, done, lately = (np.searchsorted(times, windows + offset) for offset in (0, 1, -_AFTERMATH))
    # The first few steps are what ordinary devices do too, and stay labelled so.
    touched = (done > lately) & (done >= int(_INNOCENT * attack.evident))
    if attack.hidden or attack.category == "spoofing":
        touched = done > 0
    return (
        own[(done > before) & ~touched],
        own[touched],
        own[(done > before) & (done >= attack.evident) & (not attack.hidden)],
    )


def telling(values: Array, rng: np.random.Generator) -> Array:
    """Of ordinary rows, those at the extreme of any feature and a few typical ones."""
    if not len(values):
        return np.zeros(0, int)
    extreme = values.argmax(0)[values.max(0) > 0]
    return np.union1d(extreme, rng.integers(len(values), size=_TYPICAL_ROWS))


def with_blends(examples: Examples, rng: np.random.Generator) -> Examples:
    """Add rows of devices that do several things at once, by swapping in groups of features from ordinary rows.

    An attack keeps its own group, so the model learns that nothing else that a device does can excuse it.
    """
    ordinary, attacks = np.flatnonzero(examples.labels == 0), np.flatnonzero(examples.labels > 0)
    blends = examples.take(np.append(attacks, rng.choice(ordinary, len(attacks))))
    own_groups = np.array(["", *(family.group for family in FAMILY_OF.values())])[blends.labels]
    steps = np.arange(STEPS)
    for group in _BLENDED_GROUPS:
        columns = np.flatnonzero([feature.group == group for feature in FEATURES])
        # Rows that stand out in this group make the harder blends.
        loudness = np.log1p(examples.values[ordinary, -1][:, columns]).sum(1).astype(float) ** 2 + 1e-9
        rows = np.flatnonzero((own_groups != group) & (rng.random(len(own_groups)) < _BLENDED_SHARE))
        donors = rng.choice(ordinary, len(rows), p=loudness / loudness.sum())
        blends.values[np.ix_(rows, steps, columns)] = examples.values[np.ix_(donors, steps, columns)]
    return Examples.join([examples, blends])


def from_scene(scene: Scene, gate: Gate, group: int, rng: np.random.Generator) -> Examples:
    candidates = Tracker().push(scene.flows, gate, close=True)[0]
    labels = np.zeros(len(candidates), np.int64)
    kept = []
    for attack in scene.attacks:
        if attack.scan_like:
            theirs = np.isin(candidates.rows["lo"], IPV4_PREFIX | attack.sources["ip"].astype(np.uint64))
            labels[theirs & (candidates.values[:, -1, NAMES.index("probed_ports_long")] >= _FEW_PORTS)] = _UNCLEAR
    for attack in scene.attacks:
        early, touched, evident = _rows_of(attack, candidates.rows)
        labels[touched] = _UNCLEAR
        # A step can be lost, or its trace be in the next window.
        shown = [
            f.count is not None and f.horizon == "n" and f.group == FAMILY_OF[attack.category].group for f in FEATURES
        ]
        evident = evident[candidates.values[evident, -1][:, shown].any(1)]
        labels[evident] = CLASSES.index(attack.category)
        kept += [early[-_FIRST_ROWS:], evident[:_FIRST_ROWS], rng.permutation(evident[_FIRST_ROWS:])[:_LATER_ROWS]]
    ordinary = np.flatnonzero(labels == 0)
    chosen = np.concatenate([ordinary[telling(candidates.values[ordinary, -1], rng)], *kept])
    chosen = chosen[labels[chosen] != _UNCLEAR]
    return Examples(candidates.values[chosen], labels[chosen], np.full(len(chosen), group))
