"""From the shared detector to one site's bundle, and whether the site should adopt it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wardwatch_models.bundle import Bundle, to_json
from wardwatch_models.errors import InputError
from wardwatch_models.evaluation.metrics import summary
from wardwatch_models.evaluation.scores import BASELINE
from wardwatch_models.federation.holding import Holding, Records
from wardwatch_models.federation.learners import Weights
from wardwatch_models.federation.participant import VALIDATION, Prepared, prepare
from wardwatch_models.federation.shared import Shared
from wardwatch_models.records.about import RECORDS
from wardwatch_models.records.labels import label_key
from wardwatch_models.records.labels import techniques as suggested
from wardwatch_models.records.predicting import Predictor
from wardwatch_models.schema import Floats, Integers, Mask
from wardwatch_models.training.boosting import plain_xgboost
from wardwatch_models.training.examples import Progress, silent
from wardwatch_models.training.pipeline import Training

_FEWEST = 10  # rows from which the trees can learn a class
_STAND_INS = 100  # the fewest for a class that has not so many


class _Finishing(Training):
    """Trees never predict a class that they have not seen, which would undo what the other sites taught the detector.

    So for each class that the site lacks they get stand-in rows on which the detector seems to name that class. They
    then see nothing but its probabilities, since any other column would tell a stand-in from a real attack.
    """

    stand_ins: Integers

    def _held_out_outputs(self, columns: Floats) -> tuple[Floats, Mask]:
        rows, named = self.stand_ins, self.raw.y[self.stand_ins]
        sureness = np.random.default_rng(self.seed).uniform(0.5, 1, len(rows)).astype(np.float32)
        columns[rows, : len(self.classes)] *= 1 - sureness[:, None]
        columns[rows, named] += sureness
        if len(rows):
            columns[:, len(self.classes) :] = 0
        return columns, self.validation.copy()


@dataclass(frozen=True)
class Trial:
    """Macro-F1 on the site's validation rows."""

    rows: int
    new: float
    current: float | None

    @property
    def adopt(self) -> bool:
        return self.current is None or self.new >= self.current


def finish(
    holding: Holding,
    shared: Shared,
    about: Mapping[str, Any],
    techniques: Mapping[str, Sequence[str]] | None = None,
    progress: Progress = silent,
) -> Bundle:
    """Fits the forest and the likelihood stage on the site's own rows. `about` goes into the bundle's metadata."""
    terms, classes, prepared = shared.terms, shared.agreed["classes"], prepare(holding, shared)
    rows, held, rng = prepared.rows, prepared.validation, np.random.default_rng(terms.seed)
    lacking = np.flatnonzero(np.bincount(rows.raw.y[~held], minlength=len(classes)) < _FEWEST)
    wanted = (np.array(shared.agreed["shares"])[lacking] * len(held)).clip(_STAND_INS).astype(int)
    taken = np.append(np.arange(len(held)), rng.integers(len(held), size=wanted.sum()))
    raw, stand_ins = rows.raw[taken], np.arange(len(held), len(taken))
    raw.y[stand_ins] = lacking.repeat(wanted)

    settings = replace(terms.settings, folds=1, detector_folds=1, validation=VALIDATION)
    settings = (
        replace(settings, detector_chance=1, column_share=1, tree_features=(), depth=1) if len(lacking) else settings
    )
    arguments = rows.features, classes, classes[0], settings, terms.seed, rows.groups[taken], raw.weight
    training = _Finishing(terms.method, raw.x, raw.y, *arguments, progress, prepared.scaling)
    training.stand_ins, training.validation = stand_ins, held[taken]
    training.places = np.where(training.validation, 1 - VALIDATION / 2, 0.0)
    model = Weights(training.untrained()).go_to(shared.weights).eval()
    if not len(lacking):  # or else the forest would not know them either, and the shared dense head stays
        model.fit_head(training.scaled[~held], terms.seed)
    bundle = training.finish(model, techniques or {name: suggested(name) for name in classes}, holding.name)

    extras = {}
    if RECORDS in rows.metadata:
        own = rows.raw[~held]
        width = Predictor(bundle.attach(metadata=rows.metadata)).encoding.width
        extras[BASELINE] = to_json(plain_xgboost(own.x[:, -1, :width], own, terms.seed, progress))
    facts = {**about, "terms": terms.model_dump(), "rounds": shared.trained, "lacking": [classes[at] for at in lacking]}
    counts = dict(zip(classes, np.bincount(rows.raw.y, minlength=len(classes)).tolist(), strict=True))
    return bundle.attach(extras, {**rows.metadata, "federation": facts}, {"rows": counts})


def try_out(holding: Holding, shared: Shared, new: Bundle, current: Bundle | None) -> Trial:
    prepared = prepare(holding, shared)
    if not prepared.validation.any():
        if current:
            raise InputError("there are too few rows to compare the new model with the current one")
        return Trial(0, 0, None)
    raw = prepared.rows.raw[prepared.validation]

    def macro_f1(bundle: Bundle, x: Floats) -> float:
        """Over the site's own classes: a model is not judged on any that it has no rows of."""
        places = {label_key(name): at for at, name in enumerate(new.classes)} | {label_key(bundle.benign): 0}
        named = np.array([places.get(label_key(name), raw.classes) for name in bundle.classes])
        scores = summary(raw.y, named[bundle.score(x).argmax(axis=1)], [str(at) for at in range(raw.classes + 1)])
        return float(np.mean([each["f1"] for each in scores["per_class"].values() if each["rows"]]))

    before = macro_f1(current, _as_seen_by(current, holding, shared, prepared)) if current else None
    return Trial(len(raw), macro_f1(new, raw.x), before)


def _as_seen_by(bundle: Bundle, holding: Holding, shared: Shared, prepared: Prepared) -> Floats:
    if not isinstance(holding, Records):
        return prepared.rows.raw.x[prepared.validation]
    return holding.seen_by(Predictor(bundle).encoding, shared.agreed)[prepared.validation][:, None]
