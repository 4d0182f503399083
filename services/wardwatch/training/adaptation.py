"""Learns one network's ordinary traffic."""

from collections.abc import Iterable, Iterator

import numpy as np

from wardwatch.incident import Incident
from wardwatch.scanning import scan
from wardwatch.traffic.behaviour.features import STEPS, WIDTH
from wardwatch.traffic.behaviour.gate import Gate
from wardwatch.traffic.behaviour.tracker import Tracker
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.records import FLOW, Records
from wardwatch.training.examples import Array, Examples, telling
from wardwatch.training.recipe import Progress, train
from wardwatch_models import Bundle
from wardwatch_models.errors import InputError

_BATCH = 1 << 13  # flows, of which every row is held at once
_DOUBT = 0.1  # the likelihood from which an ordinary row is worth learning by heart
_MOST_ROWS, _MOST_COPIES = 4000, 100


class _Sample:
    """At most `_MOST_ROWS` of the rows added, each as likely as any other."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._lots = rng, np.zeros(0)
        self.rows: Array = np.zeros((0, STEPS, WIDTH), np.float32)

    def add(self, rows: Array) -> None:
        if len(rows):
            lots = np.append(self._lots, self._rng.random(len(rows)))
            kept = np.argsort(lots)[:_MOST_ROWS]
            self._lots, self.rows = lots[kept], np.concatenate([self.rows, rows])[kept]


def survey(batches: Iterable[Records], seed: int) -> tuple[Array, list[Incident]]:
    """The rows to learn as ordinary, and the incidents that the shipped bundle finds among them."""
    rng, model, tracker = np.random.default_rng(seed), TrafficModel.load(), Tracker()
    typical, doubted = _Sample(rng), _Sample(rng)

    def sample(flows: Records, close: bool = False) -> None:
        rows = tracker.push(flows, Gate.blank(), close)[0].values
        typical.add(rows[telling(rows[:, -1], rng)])
        if len(passing := rows[model.gate.passes(rows[:, -1])]):
            doubted.add(passing[model.bundle.attack_likelihood(model.bundle.score(passing)) >= _DOUBT])

    def sampled() -> Iterator[Records]:
        for flows in batches:
            for at in range(0, len(flows), _BATCH):
                sample(flows[at : at + _BATCH])
            yield flows
        sample(np.zeros(0, FLOW), close=True)

    incidents = scan(sampled(), model)
    if not len(typical.rows):
        raise InputError("these files hold too little traffic to learn from")
    # A rare habit must outweigh the simulated attacks that resemble it.
    copies = min(_MOST_ROWS // max(len(doubted.rows), 1), _MOST_COPIES)
    return np.concatenate([typical.rows, np.repeat(doubted.rows, copies, 0)]), incidents


def adapted(ordinary: Array, scenes: int, seed: int, progress: Progress) -> Bundle:
    rows = len(ordinary)
    return train(
        scenes,
        seed,
        progress,
        Examples(ordinary, np.zeros(rows, np.int64), scenes + np.arange(rows) // _MOST_COPIES % 50),
    )
