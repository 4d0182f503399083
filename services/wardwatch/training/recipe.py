"""From simulated scenes, and perhaps a hospital's own rows, to a bundle."""

from collections.abc import Callable

import numpy as np

from wardwatch.categories import BENIGN, CLASSES, FAMILY_OF
from wardwatch.traffic.behaviour.gate import Gate, passes
from wardwatch.traffic.model import BUNDLE_FEATURES, GATE_MEMBER
from wardwatch.traffic.simulator.scenes import scene
from wardwatch.training.examples import Examples, from_scene
from wardwatch.training.first_stage import fit_gate
from wardwatch_models import Bundle, Settings, fit

Progress = Callable[[str, float], None]  # a stage's name, and the share of it that is done

SHIPPED_SCENES = 8000
_OPEN_SHARE = 0.4  # of the scenes, from which rows are drawn before there is a first stage
_BENIGN_WEIGHT = 4  # Attacks are far rarer in life than in the scenes.
_SETTINGS = Settings.of(
    "ae-lstm",
    epochs=12,
    batch_size=512,
    folds=1,
    balance=0.0,
    trees=120,
    depth=5,
    column_share=0.3,
    l2=10,
    row_share=0.7,
)


def _simulate(numbers: range, gate: Gate, seed: int, progress: Callable[[int], None]) -> Examples:
    parts = []
    for number in numbers:
        parts.append(from_scene(scene([seed, number]), gate, number, np.random.default_rng([seed, number, 1])))
        progress(number + 1)
    return Examples.join(parts)


def gather(scenes: int, seed: int, progress: Progress) -> tuple[Gate, Examples, float]:
    """A first stage, the rows to train the detector on, and the first stage's recall on scenes that it never saw."""

    def report(done: int) -> None:
        progress("Simulating", done / scenes)

    fitting, checking = int(scenes * _OPEN_SHARE * 0.75), int(scenes * _OPEN_SHARE)
    first = _simulate(range(fitting), Gate.blank(), seed, report)
    gate = fit_gate(first, seed)
    unseen = _simulate(range(fitting, checking), Gate.blank(), seed, report)
    recall = float(passes(gate, unseen.values[unseen.labels > 0, -1]).mean())
    # The remaining scenes give only rows that pass, which are the hard ones.
    return gate, Examples.join([first, unseen, _simulate(range(checking, scenes), gate, seed, report)]), recall


def train(scenes: int, seed: int, progress: Progress, ordinary: Examples | None = None) -> Bundle:
    gate, examples, recall = gather(scenes, seed, progress)
    if ordinary is not None:
        examples = Examples.join([examples, ordinary])
    bundle = fit(
        "ae-lstm",
        examples.values,
        examples.labels,
        BUNDLE_FEATURES,
        CLASSES,
        BENIGN,
        _SETTINGS,
        seed=seed,
        groups=examples.groups,
        sample_weight=np.where(examples.labels == 0, _BENIGN_WEIGHT, 1),
        techniques={category: [family.techniques[category]] for category, family in FAMILY_OF.items()},
        name="simulated ward" if ordinary is None else "adapted ward",
        progress=progress,
    )
    return bundle.attach(
        extras={GATE_MEMBER: gate.to_bytes()},
        metadata={"scenes": scenes, "ordinary_rows": 0 if ordinary is None else len(ordinary.labels)},
        metrics={"first_stage_recall": recall},
    )
