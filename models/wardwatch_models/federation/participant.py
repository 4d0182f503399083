"""A site's half of a federation: its answer to each round."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import ValidationError

from wardwatch_models.detectors import create
from wardwatch_models.detectors.descent import seeded
from wardwatch_models.detectors.elm import Elm
from wardwatch_models.detectors.model import Model
from wardwatch_models.errors import InputError
from wardwatch_models.federation.agreement import SUMMARIES, Agreed, Habits, Moments, Ranges, Summary
from wardwatch_models.federation.coordinator import Update, next_purpose
from wardwatch_models.federation.holding import Holding, Rows
from wardwatch_models.federation.learners import Descent, Exact, Learner, Proximal, Weights, breadth
from wardwatch_models.federation.parcel import Parcel, Vector
from wardwatch_models.federation.privacy import PrivateDescent
from wardwatch_models.federation.refinement import PublicSet
from wardwatch_models.federation.shared import Shared
from wardwatch_models.federation.terms import Terms
from wardwatch_models.records.context import Context
from wardwatch_models.schema import Floats, Mask
from wardwatch_models.training.examples import Examples
from wardwatch_models.training.scaling import Scaling
from wardwatch_models.training.splits import positions

VALIDATION = 0.1  # the share of a site's rows that it never trains on
_JUDGED = 2000  # of those, for the loss that it reports
_PUBLIC_VALUES = 2_000_000  # rows times hidden units


@dataclass(frozen=True)
class Prepared:
    """A site's rows once the sites have agreed."""

    rows: Rows
    scaling: Scaling
    validation: Mask

    def scaled(self, which: Any) -> Examples:
        raw = self.rows.raw[which]
        return replace(raw, x=self.scaling(raw.x))


def scaling_of(agreed: Agreed) -> Scaling:
    low, high, knee = (np.array(agreed[name], np.float32) for name in ("low", "high", "knee"))
    mean, deviation = (np.array(agreed.get(name, knee), np.float32) for name in ("mean", "deviation"))
    return Scaling(np.arange(len(low)), low, high, knee, mean, deviation)


def initial(terms: Terms, agreed: Agreed, steps: int) -> Model:
    return create(terms.method, scaling_of(agreed), steps, len(agreed["classes"]), terms.settings, terms.seed)


def prepare(holding: Holding, shared: Shared) -> Prepared:
    rows, scaling = holding.rows(shared.agreed), scaling_of(shared.agreed)
    if not len(rows.raw):
        raise InputError("none of these rows has one of the federation's classes")
    if rows.raw.x.shape[2] != len(scaling.columns):
        raise InputError("the other sites make other features of the same columns: all need the same release")
    return Prepared(rows, scaling, positions(rows.raw.y, rows.groups, shared.terms.seed) >= 1 - VALIDATION)


class Participant:
    """Keeps nothing that it could not make again from its rows, so it may start at any round."""

    def __init__(self, holding: Holding, seed: int | None = None) -> None:
        """Leave `seed` out unless this is a simulation: noise that can be foreseen gives no privacy."""
        self.holding = holding
        self._rng = np.random.default_rng(seed)
        self._learner: Learner | None = None

    def answer(self, shared: Shared) -> Update:
        if shared.purpose != "training":
            return Update(Parcel(self._summary(shared).model_dump()).pack(), len(self.holding))
        self._learner = self._learner or self._begin(shared)
        facts = {}
        if not shared.terms.epsilon:  # The budget covers neither.
            facts = {"breadth": self._breadth} | ({"loss": self._loss(shared.weights)} if len(self._judged) else {})
        return Update(Parcel(facts, self._learner.update(shared)).pack(), self._samples)

    def _summary(self, shared: Shared) -> Summary:
        if shared.purpose == "columns":
            try:
                return self.holding.columns()
            except ValidationError:
                raise InputError("a column or a label has a name of more than 500 characters") from None
        x = self.holding.rows(shared.agreed).raw.x
        if shared.purpose == "context":
            context = Context.fit(x[:, -1])
            resting = dict(zip(context.events, context.resting, strict=True))
            return Habits(resting=[resting.get(at) for at in range(x.shape[2])])
        if shared.purpose == "ranges":
            return _ranges(x)
        scaled = scaling_of(shared.agreed)(x[:, -1])
        features = np.stack([scaled.mean(axis=0), scaled.std(axis=0)], axis=1).clip(0, 1).astype(float).round(3)
        model = initial(shared.terms, shared.agreed, x.shape[1])
        sizes = [values.numel() for values in model.parameters()]  # The last two are a layer's weights and biases.
        return Moments(features=features.tolist(), size=sum(sizes), head=sum(sizes[-2:]), start=_start(model))

    def _begin(self, shared: Shared) -> Learner:
        terms, prepared = shared.terms, prepare(self.holding, shared)
        model = initial(terms, shared.agreed, prepared.rows.raw.x.shape[1])
        if not np.isclose(_start(model), shared.agreed["start"], rtol=1e-4, atol=1e-2):
            raise InputError("the other sites start from other weights: all need the same Wardwatch and PyTorch")
        self._weights, rows = Weights(model), self._studied(prepared.scaled(~prepared.validation))
        held = np.flatnonzero(prepared.validation)
        self._judged, self._samples = prepared.scaled(held[:: len(held) // _JUDGED + 1]), len(rows)
        self._breadth = breadth(rows, shared)
        if terms.epsilon:
            return PrivateDescent(self._weights, rows, shared, self._rng)
        if isinstance(model, Elm):
            return Exact(model, rows) if terms.exact else Proximal(model, rows, shared)
        return Descent(self._weights, rows, shared, int(self._rng.integers(2**31)))

    def _studied(self, rows: Examples) -> Examples:
        return rows

    def _loss(self, weights: Vector) -> float:
        rows = self._judged
        with seeded(0):
            probabilities = self._weights.go_to(weights).probabilities(rows.x)
        right = np.nan_to_num(probabilities[np.arange(len(rows)), rows.y]).clip(1e-9)
        return round(float(np.average(-np.log(right), weights=rows.weight)), 4)


def public_set(holding: Holding, terms: Terms) -> bytes:
    """What a federation takes from rows that everyone may see: the whole agreement, and rows to refine the ELM on."""
    speaker, shared = Participant(holding, terms.seed), Shared(terms)
    while shared.purpose != "training":
        kind = SUMMARIES[shared.purpose]
        summary = kind.model_validate(Parcel.unpack(speaker.answer(shared).content).facts)
        agreed = shared.agreed | kind.merge([summary], terms) | {"rows": len(holding)}
        shared = replace(shared, purpose=next_purpose(shared), agreed=agreed)
    if terms.refine == "none":
        return Parcel({"agreed": shared.agreed}).pack()
    prepared = prepare(holding, shared)
    order = np.random.default_rng(terms.seed).permutation(len(prepared.rows.raw))
    rows = prepared.scaled(order[: _PUBLIC_VALUES // terms.settings.units])
    model = initial(terms, shared.agreed, rows.x.shape[1])
    assert isinstance(model, Elm)
    return PublicSet(model.in_chunks(model.hidden, rows.x), rows.y).pack(shared)


def _ranges(x: Floats) -> Ranges:
    """An extreme is one row's value, so it is widened to a round number."""
    own = Scaling.fit(x)
    low, high = own.low.astype(np.float64), own.high.astype(np.float64)
    unit = 10 ** (np.floor(np.log10(np.maximum(high - low, 1e-30))) - 1)
    wide = np.floor(low / unit) * unit, np.ceil(high / unit) * unit
    low, high = np.where(high > low, wide, (low, high))
    knee = np.minimum(10 ** np.log10(own.knee.astype(np.float64)).round(1), 1)
    return Ranges(features=np.stack([low, high, knee], axis=1).tolist())


def _start(model: Model) -> float:
    """The sum of the first weights that a detector draws."""
    drawn = [values for name, values in model.state_dict().items() if name not in ("mean", "deviation", "output")]
    return float(drawn[0].double().sum())
