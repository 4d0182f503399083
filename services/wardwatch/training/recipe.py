"""From simulated scenes, and perhaps a hospital's own rows, to a bundle."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

from wardwatch.categories import BENIGN, CLASSES, FAMILY_OF
from wardwatch.traffic.behaviour.gate import Gate
from wardwatch.traffic.model import BUNDLE_FEATURES, GATE_MEMBER
from wardwatch.traffic.simulator.scenes import scene
from wardwatch.training.examples import Examples, from_scene, with_blends
from wardwatch.training.first_stage import fit_gate
from wardwatch_models import Bundle, Settings, fit

Progress = Callable[[str, float], None]  # a stage's name, and the share of it that is done

SHIPPED_SCENES = 6000
_OPEN_SHARE = 0.3  # of the scenes, from which rows are drawn before there is a first stage
BENIGN_WEIGHT = 3  # Attacks are far rarer in life than in the scenes.
_SETTINGS = Settings.of(
    "ae-lstm",
    epochs=8,
    batch_size=512,
    folds=1,
    balance=0.0,
    trees=200,
    depth=6,
    column_share=0.3,
    l2=10,
    row_share=0.7,
)


def _play(gate: Gate, seed: int, number: int) -> Examples:
    return from_scene(scene([seed, number]), gate, number, np.random.default_rng([seed, number, 1]))


def gather(scenes: int, seed: int, progress: Progress) -> tuple[Gate, Examples, float]:
    """A first stage, the rows to train the detector on, and the first stage's recall on scenes that it never saw."""
    rng = np.random.default_rng(seed)
    fitting, checking = int(scenes * _OPEN_SHARE * 0.75), int(scenes * _OPEN_SHARE)
    _play(Gate.blank(), seed, 0)  # Compile here once, not in every worker.
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:

        def simulate(numbers: range, gate: Gate) -> Examples:
            parts = []
            for number, part in zip(
                numbers, workers.map(partial(_play, gate, seed), numbers, chunksize=20), strict=True
            ):
                parts.append(part)
                progress("Simulating", (number + 1) / scenes)
            return Examples.join(parts)

        first, unseen = simulate(range(fitting), Gate.blank()), simulate(range(fitting, checking), Gate.blank())
        gate = fit_gate(first)
        hard = simulate(range(checking, scenes), gate)  # The remaining scenes give only rows that pass.
    recall = float(gate.passes(unseen.values[unseen.labels > 0, -1]).mean())
    return gate, with_blends(Examples.join([first, unseen, hard]), rng), recall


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
        sample_weight=np.where(examples.labels == 0, BENIGN_WEIGHT, 1),
        techniques={category: [family.techniques[category]] for category, family in FAMILY_OF.items()},
        name="simulated ward" if ordinary is None else "adapted ward",
        progress=progress,
    )
    return bundle.attach(
        extras={GATE_MEMBER: gate.to_bytes()},
        metadata={"scenes": scenes, "ordinary_rows": 0 if ordinary is None else len(ordinary.labels)},
        metrics={"first_stage_recall": recall},
    )
