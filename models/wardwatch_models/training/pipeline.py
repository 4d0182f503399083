"""The one pipeline: scale → weigh and select features → detector → likelihood → bundle."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wardwatch_models import archive, bundle
from wardwatch_models.bundle import Bundle, to_json
from wardwatch_models.detectors import create
from wardwatch_models.detectors.model import Model, to_onnx
from wardwatch_models.errors import InputError
from wardwatch_models.evaluation.metrics import summary
from wardwatch_models.schema import Feature, Floats, Mask, Schema
from wardwatch_models.scoring import ANOMALY, PROBABILITIES, Detector, output_columns
from wardwatch_models.settings import Settings
from wardwatch_models.training.boosting import fit_likelihood
from wardwatch_models.training.clues import build_graph
from wardwatch_models.training.examples import Examples, Progress, silent
from wardwatch_models.training.resampling import resample
from wardwatch_models.training.scaling import Scaling
from wardwatch_models.training.splits import positions
from wardwatch_models.training.weights import select, weigh
from wardwatch_models.trees import MAX_TREES

_ANOMALY_QUANTILES = (0.5, 0.9, 0.99, 0.999, 1.0)


class Training:
    """One run, as steps that can be taken apart.

    Federated training starts from `untrained()`, improves that model's weights elsewhere, and hands it to `finish`.
    """

    def __init__(
        self,
        method: str,
        x: ArrayLike,
        y: ArrayLike,
        features: Sequence[Feature | str],
        classes: Sequence[str],
        benign: str,
        settings: Settings | None = None,
        seed: int = 0,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        progress: Progress = silent,
        scaling: Scaling | None = None,
    ) -> None:
        self.method, self.seed, self.progress = method, seed, progress
        self.settings = settings or Settings.of(method)
        self.features = [Feature(feature) if isinstance(feature, str) else feature for feature in features]
        self.classes = tuple(classes)
        self.schema = Schema.of(features, np.shape(x)[1] if np.ndim(x) == 3 else 1)
        self.raw = _examples(self.schema.rows(x), y, sample_weight, self.classes, benign)
        if len(set(self.schema.names)) < len(features):
            raise InputError("two features have the same name")
        if unknown := set(self.settings.tree_features or ()) - set(self.schema.names):
            raise InputError(f"tree_features names {min(unknown)!r}, which is not a feature")
        if self.settings.trees * len(self.classes) > MAX_TREES:
            raise InputError(f"trees times classes must be at most {MAX_TREES:,}")
        if groups is not None and np.shape(groups) != self.raw.y.shape:
            raise InputError("groups must hold one value for each row")
        self.places = positions(self.raw.y, None if groups is None else np.asarray(groups), seed)
        self.validation = self.places >= 1 - self.settings.validation

        progress("Feature weights", 0)
        whole = Scaling.fit(self.raw.x)
        self.weights = weigh(self.settings.weigher, replace(self.raw, x=whole(self.raw.x[:, -1:])), seed)
        self.scaling = scaling or whole.keep(select(self.weights, self.settings.select))
        self.scaled = replace(self.raw, x=self.scaling(self.raw.x))
        progress("Feature weights", 1)

    def under(self, settings: Settings, progress: Progress) -> "Training":
        """The same rows, weights and scaling with other settings for the detector and the trees."""
        other = copy.copy(self)
        other.settings, other.progress = settings, progress
        return other

    def untrained(self) -> Model:
        shape = (self.schema.steps, len(self.classes))
        return create(self.method, self.scaling, *shape, self.settings, self.seed)

    def detector(self, held_out: Mask | None = None, progress: Progress | None = None) -> Model:
        """A detector trained on all rows but `held_out`, by default the validation rows."""
        held_out = self.validation if held_out is None else held_out
        settings = self.settings
        rows = resample(self.scaled[~held_out], self.seed) if settings.resample else self.scaled[~held_out]
        class_weights = rows.class_weights(settings.balance)
        model = self.untrained()
        validation = self.scaled[held_out].weighted(class_weights)
        model.learn(rows.weighted(class_weights), validation, self.seed, progress or self.progress)
        model.fit_head(rows, self.seed)
        return model

    def finish(
        self, model: Model, techniques: Mapping[str, Sequence[str]] | None = None, name: str = "training data"
    ) -> Bundle:
        """Exports the detector, fits the likelihood stage on top of it, and packs the bundle."""
        onnx = self._export(model)
        outputs = Detector(onnx, self.schema, len(self.classes))(self.raw.x)
        ordinary = self.raw.y == self.raw.benign
        anomaly = outputs[ANOMALY][ordinary & self.validation if (ordinary & self.validation).any() else ordinary]
        metrics: dict[str, Any] = {
            "rows": dict(zip(self.classes, np.bincount(self.raw.y, minlength=len(self.classes)).tolist(), strict=True)),
            "benign_anomaly": {str(share): float(np.quantile(anomaly, share)) for share in _ANOMALY_QUANTILES},
        }

        columns, unseen = self._held_out_outputs(output_columns(outputs))
        wanted, width = self.settings.tree_features, len(self.features)
        seen = [at for at, feature in enumerate(self.schema.names) if wanted is None or feature in wanted]
        x = np.concatenate([self.raw.x[:, -1, seen], columns], axis=1)
        numbers = np.array([*seen, *range(width, width + columns.shape[1])])
        labels = replace(self.raw, x=self.raw.x[:, :0])
        trees, judged, probabilities = fit_likelihood(
            x, numbers, labels, self.places, unseen, self.settings, self.seed, self.progress
        )
        if judged.any():
            metrics["validation"] = summary(self.raw.y[judged], probabilities.argmax(axis=1), self.classes)
        if self.validation.any():
            alone = outputs[PROBABILITIES][self.validation].argmax(axis=1)
            metrics["validation_detector"] = summary(self.raw.y[self.validation], alone, self.classes)

        graph = build_graph(
            name, self.raw, self.features, self.classes, self.weights, self.scaling.columns, techniques or {}, self.seed
        )
        members = {bundle.MANIFEST: self._manifest(), bundle.TREES: trees, bundle.METRICS: metrics}
        members[bundle.KNOWLEDGE] = graph.to_json()
        return Bundle(archive.pack({bundle.DETECTOR: onnx} | {key: to_json(value) for key, value in members.items()}))

    def _export(self, model: Model) -> bytes:
        usual = np.median(self.scaled.x[self.scaled.y == self.scaled.benign, -1], axis=0)
        return to_onnx(model, self.scaling, self.schema, len(self.classes), usual)

    def _held_out_outputs(self, columns: Floats) -> tuple[Floats, Mask]:
        """Cross-fitting: on its own training rows a detector looks surer than it is, and trees would trust it so."""
        folds = self.settings.detector_folds
        unseen = self.validation.copy()
        fold: NDArray[np.int64] = (self.places / (1 - self.settings.validation + 1e-9) * folds).astype(np.int64)

        def report(index: int, stage: str, done: float) -> None:
            self.progress("Cross-fitting", (index + done) / folds)

        for index in range(folds if folds > 1 else 0):
            held = (fold == index) & ~self.validation
            # Without some class altogether, a detector's outputs would mislead more than the optimistic ones.
            if held.any() and len(np.unique(self.raw.y[~held])) == len(np.unique(self.raw.y)):
                model = self.detector(held, partial(report, index))
                detector = Detector(self._export(model), self.schema, len(self.classes))
                columns[held] = output_columns(detector(self.raw.x[held]))
                unseen |= held
        return columns, unseen

    def _manifest(self) -> dict[str, Any]:
        return {
            "format": bundle.FORMAT,
            "version": bundle.VERSION,
            "method": self.method,
            "steps": self.schema.steps,
            "features": self.schema.names,
            "schema_hash": self.schema.hash,
            "classes": self.classes,
            "benign": self.classes[self.raw.benign],
            "seed": self.seed,
            "settings": asdict(self.settings),
            "metadata": {},
        }


def fit(
    method: str,
    x: ArrayLike,
    y: ArrayLike,
    features: Sequence[Feature | str],
    classes: Sequence[str],
    benign: str,
    settings: Settings | None = None,
    seed: int = 0,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    *,
    techniques: Mapping[str, Sequence[str]] | None = None,
    name: str = "training data",
    progress: Progress = silent,
) -> Bundle:
    """Trains a bundle on raw, finite rows `x` of shape (rows, steps, features), where `y` indexes `classes`.

    Rows that share a value in `groups` stay on one side of every split. `techniques` links classes to ATT&CK ids.
    """
    training = Training(method, x, y, features, classes, benign, settings, seed, groups, sample_weight, progress)
    return training.finish(training.detector(), techniques, name)


def _examples(x: Floats, y: ArrayLike, weight: ArrayLike | None, classes: tuple[str, ...], benign: str) -> Examples:
    labels = np.asarray(y)
    weights = np.ones(len(x), np.float32) if weight is None else np.asarray(weight, np.float32)
    if benign not in classes:
        raise InputError(f"the benign class {benign!r} is not among the classes")
    if labels.shape != (len(x),) or labels.dtype.kind not in "iub" or ((labels < 0) | (labels >= len(classes))).any():
        raise InputError("y must hold one index into the classes for each row")
    if weights.shape != (len(x),) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError("sample_weight must hold one positive number for each row")
    if len(np.unique(labels)) < 2 or classes.index(benign) not in labels:
        raise InputError(f"training needs rows of {benign!r} and of at least one other class")
    return Examples(x, labels.astype(np.int64), weights, len(classes), classes.index(benign))
