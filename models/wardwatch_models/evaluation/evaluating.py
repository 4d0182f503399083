"""Evaluating a bundle on labelled files."""

from typing import Any

from wardwatch_models.bundle import Bundle
from wardwatch_models.errors import InputError
from wardwatch_models.evaluation.scores import Scores
from wardwatch_models.records.predicting import Predictor, Sources, source_name


def evaluate(bundle: Bundle, sources: Sources, label: str | None = None, detect_peaks: bool = False) -> dict[str, Any]:
    """The report, as plain JSON values. ECG beats are taken from the annotations unless `detect_peaks` is set."""
    predictor, scores = Predictor(bundle), Scores(bundle)
    if records := predictor.ecg_records(sources):
        from wardwatch_models.ecg.evaluating import evaluate_records

        return evaluate_records(predictor, scores, records, source_name(sources), detect_peaks)
    notes: list[str] = []
    label = label or predictor.about.label
    if label in predictor.numbers:
        raise InputError(f"column {label!r} is an input of the model, so it cannot be the label")
    for frame, x in predictor.batches(sources, [label], notes):
        scores.add(x, frame[label])
    return scores.report(source_name(sources), notes=notes)
