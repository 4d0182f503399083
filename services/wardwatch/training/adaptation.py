"""Learns one network's ordinary traffic, and its analysts' verdicts."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from wardwatch.incident import Incident
from wardwatch.scanning import scan
from wardwatch.traffic.addresses import ip_halves
from wardwatch.traffic.behaviour.features import STEPS, WIDTH
from wardwatch.traffic.behaviour.gate import Gate
from wardwatch.traffic.behaviour.rows import ROW
from wardwatch.traffic.behaviour.tracker import Tracker
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.records import FLOW, SECOND, Records
from wardwatch.training.examples import Array, Examples, telling
from wardwatch.training.recipe import Progress, train
from wardwatch.training.verdicts import Verdict, is_attacked
from wardwatch_models import Bundle
from wardwatch_models.errors import InputError
from wardwatch_models.settings import ALERTING

_BATCH = 1 << 13  # flows, of which every row is held at once
_DOUBT = 0.1  # the likelihood from which an ordinary row is worth learning by heart
_MOST_ROWS, _MOST_COPIES = 4000, 100
_VERDICT_ROWS, _GROUPS = 800, 50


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


def _is_confirmed(incident: Incident, verdicts: Sequence[Verdict]) -> bool:
    """By its parties and time, since an id depends on the site and on when the sensor began."""
    parties = [party for party in (*incident.sources, *incident.targets) if party.ip]
    rows = np.zeros(len(parties), ROW)
    rows[["hi", "lo"]], rows["time"] = (
        [ip_halves(str(party.ip)) for party in parties],
        incident.last_seen.timestamp() * SECOND,
    )
    return bool(is_attacked(rows, [verdict for verdict in verdicts if verdict.category == incident.category]).any())


def survey(batches: Iterable[Records], seed: int, verdicts: Sequence[Verdict] = ()) -> tuple[Array, list[Incident]]:
    """The rows to learn as ordinary, and the incidents that the shipped bundle finds among them."""
    rng, model, tracker = np.random.default_rng(seed), TrafficModel.load(), Tracker()
    typical, doubted = _Sample(rng), _Sample(rng)

    def sample(flows: Records, close: bool = False) -> None:
        found = tracker.push(flows, Gate.blank(), close)[0]
        rows = found.values[~is_attacked(found.rows, verdicts)] if verdicts else found.values
        typical.add(rows[telling(rows[:, -1], rng)])
        if len(passing := rows[model.gate.passes(rows[:, -1])]):
            doubted.add(passing[model.bundle.attack_likelihood(model.bundle.score(passing)) >= _DOUBT])

    def sampled() -> Iterator[Records]:
        for flows in batches:
            for at in range(0, len(flows), _BATCH):
                sample(flows[at : at + _BATCH])
            yield flows
        sample(np.zeros(0, FLOW), close=True)

    incidents = [incident for incident in scan(sampled(), model) if not _is_confirmed(incident, verdicts)]
    if not len(typical.rows):
        raise InputError("these files hold too little traffic to learn from")
    # A rare habit must outweigh the simulated attacks that resemble it.
    copies = min(_MOST_ROWS // max(len(doubted.rows), 1), _MOST_COPIES)
    return np.concatenate([typical.rows, np.repeat(doubted.rows, copies, 0)]), incidents


def _taught(verdicts: Sequence[Verdict], scenes: int) -> list[Examples]:
    """Each verdict weighs the same, however long its incident. Its copies fall on every side of any split."""
    telling = [verdict for verdict in verdicts if verdict.label is not None]
    size = max(min(2 * _MOST_ROWS // max(len(telling), 1), _VERDICT_ROWS), 8)
    groups = scenes + np.random.default_rng(0).integers(_GROUPS, size=size)
    return [Examples(np.resize(one.rows, (size, STEPS, WIDTH)), np.full(size, one.label), groups) for one in telling]


def adapted(
    ordinary: Array | None, scenes: int, seed: int, progress: Progress, verdicts: Sequence[Verdict] = ()
) -> Bundle:
    parts = _taught(verdicts, scenes)
    if ordinary is not None:
        rows = len(ordinary)
        parts.append(Examples(ordinary, np.zeros(rows, np.int64), scenes + np.arange(rows) // _MOST_COPIES % _GROUPS))
    if not parts:
        raise InputError("none of these verdicts has behaviour rows to learn from; give some ordinary traffic too")
    return train(scenes, seed, progress, Examples.join(parts))


def dissent(bundle: Bundle, verdicts: Sequence[Verdict]) -> Iterator[Verdict]:
    """The verdicts that a bundle goes against, on the rows that were kept of their incidents."""
    gate = TrafficModel(bundle).gate
    for verdict in (verdict for verdict in verdicts if len(verdict.rows)):
        is_alerting = bundle.attack_likelihood(bundle.score(verdict.rows)) >= ALERTING
        if (is_alerting & gate.passes(verdict.rows[:, -1])).any() != verdict.is_true:
            yield verdict
