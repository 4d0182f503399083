"""A record's beats as rows: where each is, whether the signal there is sound, and its features."""

from pathlib import Path

import numpy as np
import polars as pl
import wfdb
from wfdb import processing

from wardwatch_models.ecg import quality
from wardwatch_models.ecg.features import describe
from wardwatch_models.ecg.signal import RATE, Trace, read_trace, reading, resampled
from wardwatch_models.errors import InputError
from wardwatch_models.schema import Integers

NORMAL, ABNORMAL = "normal", "abnormal"
LABEL = "beat"
_LABELS = dict.fromkeys("NLRej", NORMAL) | dict.fromkeys("AaJSVEF", ABNORMAL)
_UNJUDGED = "/fQ?Bnr"  # paced, unclassified and rarer beats: they shape the rhythm, and have no label
_FEWEST = 3


def read_beats(header: Path, annotated: bool) -> pl.DataFrame:
    trace = read_trace(header)
    if not annotated:
        return beat_rows(header, trace, detect(trace))
    peaks, labels = annotations(header, trace)
    return beat_rows(header, trace, peaks).with_columns(labels)


def annotations(header: Path, trace: Trace) -> tuple[Integers, pl.Series]:
    path = header.with_suffix(".atr")
    if not path.is_file():
        raise InputError(f"{header}: there is no {path.name} to give the beats' labels")
    with reading(path):
        marks = wfdb.read_annotations(path.absolute())
    symbols = np.array(marks.symbols, str)
    beats = np.flatnonzero(np.isin(symbols, [*_LABELS, *_UNJUDGED]))
    beats = beats[np.argsort(marks.sample_indices[beats], kind="stable")]
    peaks = resampled(marks.sample_indices[beats], marks.fs or trace.source_rate, len(trace.clean))
    return peaks, pl.Series(LABEL, symbols[beats], pl.String).replace_strict(_LABELS, default=None)


def detect(trace: Trace) -> Integers:
    """R peaks by WFDB's XQRS detector."""
    return np.asarray(processing.xqrs_detect(trace.clean, RATE, verbose=False), np.int64)


def beat_rows(header: Path, trace: Trace, peaks: Integers) -> pl.DataFrame:
    if len(peaks) < _FEWEST:
        raise InputError(f"{header}: fewer than {_FEWEST} heartbeats were found")
    return pl.DataFrame(describe(trace.clean, peaks)).select(
        pl.lit(header.stem).alias("record"),
        pl.Series("seconds", peaks / RATE).round(3),
        pl.Series("usable", quality.usable(trace, peaks)),
        pl.all().cast(pl.Float32),
    )
