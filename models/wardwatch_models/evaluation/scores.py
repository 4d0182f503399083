"""Gathering a bundle's answers on labelled rows, batch by batch, into one report."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from wardwatch_models.bundle import Bundle
from wardwatch_models.errors import InputError
from wardwatch_models.evaluation.curves import calibration, roc
from wardwatch_models.evaluation.metrics import attack_summary, share, summary
from wardwatch_models.evaluation.robustness import robustness
from wardwatch_models.records.dataset import indices
from wardwatch_models.records.encoding import fingerprints
from wardwatch_models.records.predicting import Predictor
from wardwatch_models.schema import Floats, Integers
from wardwatch_models.scoring import ANOMALY, PROBABILITIES
from wardwatch_models.settings import ALERTING
from wardwatch_models.trees import Trees

BASELINE = "baseline.json"
_PERTURBED = 2000  # rows


def checksum(x: Floats) -> int:
    """Of a set of rows in any order. It recognises the training data, and tells nothing about any one row."""
    return int(fingerprints(x).sum(dtype=np.uint32))


class Scores:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle, predictor = bundle, Predictor(bundle)
        self._about = predictor.about
        self.classes = list(bundle.classes)
        with bundle.reading():
            self._baseline = Trees(json.loads(bundle.extra(BASELINE)), predictor.encoding.width, len(self.classes))
            self._majority = self.classes.index(self._about.majority)
            self._rare_anomaly = float(bundle.metrics["benign_anomaly"]["0.99"])
        self._parts: dict[str, list[np.ndarray]] = defaultdict(list)
        self._rng = np.random.default_rng(0)
        self._lots, self._drawn = np.empty(0), np.empty((0, len(bundle.schema.names)), np.float32)
        self._unlabelled = self._checksum = 0

    def add(self, x: Floats, labels: pl.Series) -> None:
        y = indices(labels, self.classes)
        self._unlabelled += int((y < 0).sum())
        x, y = x[y >= 0], y[y >= 0]
        outputs = self._bundle.detector(x)
        self._baseline.expect(len(x))
        self._keep(
            y=y,
            probabilities=self._bundle.likelihood(x, outputs),
            anomaly=outputs[ANOMALY][:, 0],
            detector=outputs[PROBABILITIES].argmax(axis=1).astype(np.int16),
            baseline=self._baseline(x, x[:, :0]).argmax(axis=1).astype(np.int16),
        )
        self._checksum += checksum(x)
        lots = np.concatenate([self._lots, self._rng.random(len(x))])
        kept = np.argsort(lots)[:_PERTURBED]
        self._lots, self._drawn = lots[kept], np.concatenate([self._drawn, x])[kept]

    def add_missed(self, labels: pl.Series) -> None:
        """Rows that never reached the model, and so passed as benign."""
        y, benign = indices(labels.drop_nulls(), self.classes), self._bundle.benign_index
        passed = np.full(len(y), benign, np.int16)
        certain = np.eye(len(self._bundle.classes), dtype=np.float32)[passed]
        self._keep(y=y, probabilities=certain, anomaly=np.zeros(len(y), np.float32), detector=passed, baseline=passed)

    def _keep(self, **found: np.ndarray) -> None:
        for name, values in found.items():
            self._parts[name].append(values)

    def report(self, data: str, split: str | None = None, notes: list[str] | None = None) -> dict[str, Any]:
        if not len(self._drawn):
            raise InputError(f"{data}: there are no labelled rows to evaluate on")
        bundle, classes, benign = self._bundle, self.classes, self._bundle.benign_index
        found = {name: np.concatenate(parts) for name, parts in self._parts.items()}
        y, probabilities = found["y"], found["probabilities"]
        predicted, likelihood, attack = (
            probabilities.argmax(axis=1),
            bundle.attack_likelihood(probabilities),
            y != benign,
        )
        if not (y < len(bundle.classes)).any() and len(classes) - len(bundle.classes) > 1:
            theirs, ours = classes[len(bundle.classes) :], bundle.classes
            raise InputError(f"{data}: none of its labels ({', '.join(theirs[:6])}) is the model's ({', '.join(ours)})")

        scores = summary(y, predicted, classes)
        curves = {name: roc(y == at, probabilities[:, at]) for at, name in enumerate(bundle.classes)}
        for name, figures in scores["per_class"].items():
            figures["auc"] = curves[name][0] if name in curves else None
        areas = [area for area, _ in curves.values() if area is not None]
        attack_area, attack_curve = roc(attack, likelihood)
        alarm, unusual = likelihood >= ALERTING, found["anomaly"] > self._rare_anomaly
        rivals = {
            "Majority class": np.full(len(y), self._majority),
            "Plain XGBoost": found["baseline"],
            "Detector alone": found["detector"],
            "With likelihood stage": predicted,
        }
        return {
            "model": bundle.id,
            "method": bundle.method,
            "data": data,
            "protocol": self._about.protocol,
            "split": split,
            "rows": len(y),
            "classes": classes,
            "benign": bundle.benign,
            **scores,
            "auc": float(np.mean(areas)) if areas else None,
            "attack": attack_summary(attack, predicted != benign) | {"auc": attack_area},
            "alarms": {
                "threshold": ALERTING,
                "false_alarms": int(alarm[~attack].sum()),
                "benign_rows": int((~attack).sum()),
                "false_alarm_rate": share(alarm[~attack]),
                "detected": int(alarm[attack].sum()),
                "attack_rows": int(attack.sum()),
                "detection_rate": share(alarm[attack]),
            },
            "roc": {"attack": attack_curve, "per_class": {name: line for name, (_, line) in curves.items() if line}},
            "calibration": calibration(attack, likelihood),
            "robustness": robustness(bundle, self._drawn),
            "comparison": [self._compared(name, y, verdicts) for name, verdicts in rivals.items()],
            "unseen_families": {
                classes[at]: {
                    "rows": int((y == at).sum()),
                    "detected": share(predicted[y == at] != benign),
                    "alarms": share(alarm[y == at]),
                    "anomalous": share(unusual[y == at]),
                }
                for at in range(len(bundle.classes), len(classes))
            },
            "feature_weights": [
                {"feature": facts.name, "group": facts.group, "weight": facts.weight, "selected": facts.selected}
                for facts in sorted(bundle.graph.features, key=lambda facts: -facts.weight)
            ],
            "left_out": self._about.left_out,
            "warnings": [*self._about.warnings, *(notes or []), *self._doubts()],
        }

    def _compared(self, name: str, y: Integers, verdicts: Integers) -> dict[str, Any]:
        scores, benign = summary(y, verdicts, self.classes), self._bundle.benign_index
        attack_f1 = attack_summary(y != benign, verdicts != benign)["f1"]
        return {"name": name, "accuracy": scores["accuracy"], "macro_f1": scores["macro_f1"], "attack_f1": attack_f1}

    def _doubts(self) -> list[str]:
        doubts = [f"{self._unlabelled:,} rows have no label and are not scored"] if self._unlabelled else []
        if self._checksum % 2**32 == self._about.checksum:
            doubts.append("these are the rows that the model was trained on, so the scores are too good")
        if self._about.protocol == "paper":
            doubts.append("the paper's protocol keeps leaks in, so these scores will not hold in use")
        return doubts
