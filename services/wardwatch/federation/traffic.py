"""A site's behaviour rows, made as `adapt` makes them: its own ordinary traffic, and simulated scenes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from wardwatch.categories import CLASSES, FAMILY_OF
from wardwatch.traffic.model import BUNDLE_FEATURES, GATE_MEMBER
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.timeline import read_flows
from wardwatch.training import examples, recipe
from wardwatch.training.adaptation import survey
from wardwatch_models.federation.holding import MadeRows, Rows
from wardwatch_models.training.examples import Examples, Progress

TECHNIQUES = {category: [family.techniques[category]] for category, family in FAMILY_OF.items()}
_NEIGHBOURS = 100  # of a site's own rows, which stay on one side of its split


def gather_rows(
    files: Sequence[Path], scenes: int, seed: int, progress: Progress, say: Callable[[str], None]
) -> tuple[MadeRows, dict[str, bytes]]:
    """The rows, and the members that a bundle for them needs. Without files, the simulator's rows alone."""
    parts = []
    if files:
        stats = ReadStats()
        own, incidents = survey(read_flows(files, stats), seed)
        for warning in stats.warnings:
            say(f"warning: {warning}")
        for incident in incidents:
            say(f"warning: learning as ordinary what is now a {incident.category} incident: {incident.summary}")
        parts.append(examples.Examples(own, np.zeros(len(own), np.int64), scenes + np.arange(len(own)) // _NEIGHBOURS))
    gate, simulated, _ = recipe.gather(scenes, seed, progress)
    rows = examples.Examples.join([simulated, *parts])
    weight = np.where(rows.labels == 0, recipe.BENIGN_WEIGHT, 1)
    raw = Examples(rows.values, rows.labels, (weight / weight.mean()).astype(np.float32), len(CLASSES), 0)
    return MadeRows("federated wards", Rows(raw, rows.groups, BUNDLE_FEATURES), CLASSES), {GATE_MEMBER: gate.to_bytes()}
