"""Scoring a bundle on annotated records, at the annotated beats or at those that it finds itself."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wardwatch_models.ecg.beats import ABNORMAL, NORMAL, annotations, beat_rows, detect
from wardwatch_models.ecg.quality import STEP
from wardwatch_models.ecg.signal import RATE, read_trace
from wardwatch_models.evaluation.metrics import attack_summary
from wardwatch_models.evaluation.scores import Scores
from wardwatch_models.records.predicting import Predictor
from wardwatch_models.schema import Integers, Mask

_TOLERANCE = round(0.15 * RATE)  # ANSI/AAMI EC57 matches beats within 150 ms


def evaluate_records(
    predictor: Predictor, scores: Scores, headers: Sequence[Path], name: str, detect_peaks: bool
) -> dict[str, Any]:
    """No beat escapes: one that is missed counts as called normal, and a false one as truly normal."""
    counts: Counter[str] = Counter()
    true_windows, called_windows = [], []
    for header in headers:
        trace = read_trace(header)
        marked, truth = annotations(header, trace)
        peaks = detect(trace) if detect_peaks else marked
        beats = beat_rows(header, trace, peaks)
        x = predictor.rows(beats)[:, 0]
        partner = matched(peaks, marked) if detect_peaks else np.arange(len(peaks))
        missed = np.setdiff1d(np.arange(len(marked)), partner)
        scores.add(x, pl.concat([truth, pl.Series(truth.name, [NORMAL])]).gather(partner))
        scores.add_missed(truth.gather(missed))
        counts.update(annotated=len(marked), missed=len(missed), false=int((partner < 0).sum()))
        counts.update(failing_a_gate=int((~beats["usable"]).sum()))

        called = predictor.bundle.score(x).argmax(axis=1) != predictor.bundle.benign_index
        true_windows.append(_windows(marked[(truth == ABNORMAL).fill_null(False).to_numpy()], len(trace.clean)))
        called_windows.append(_windows(peaks[called], len(trace.clean)))
    windows = attack_summary(np.concatenate(true_windows), np.concatenate(called_windows))
    figures = {"windows": {key: windows[key] for key in ("accuracy", "precision", "recall", "f1")}}
    return scores.report(name) | {"ecg": {"beats": dict(counts)} | figures}


def matched(found: Integers, marked: Integers) -> Integers:
    """For each found peak, the index of the annotated beat that it and that beat are nearest to each other, or -1."""
    if not len(marked):
        return np.full(len(found), -1)

    def nearest(points: Integers, among: Integers) -> Integers:
        return ((among[1:] + among[:-1]) / 2).searchsorted(points)

    partner = nearest(found, marked)
    mutual = nearest(marked, found)[partner] == np.arange(len(found))
    return np.where(mutual & (np.abs(marked[partner] - found) <= _TOLERANCE), partner, -1)


def _windows(peaks: Integers, samples: int) -> Mask:
    """Which 2 s windows hold one of these beats."""
    seconds = np.bincount(peaks // STEP, minlength=samples // STEP + 1)[: samples // STEP] > 0
    return seconds[1:] | seconds[:-1]
