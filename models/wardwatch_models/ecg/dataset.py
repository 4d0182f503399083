"""Annotated records as a training set, split by patient."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from wardwatch_models.ecg.beats import LABEL, read_beats
from wardwatch_models.errors import InputError
from wardwatch_models.records.dataset import Choices, Dataset
from wardwatch_models.tables.reading import Table

_SAME_PATIENT = {"202": "201"}  # in the MIT-BIH Arrhythmia Database


def training_set(headers: Sequence[Path], choices: Choices) -> Dataset:
    if choices.ordered or choices.group:
        raise InputError("--ordered and --group are for tables: ECG beats have their own context and split by patient")
    beats = pl.concat(read_beats(header, annotated=True) for header in headers).drop_nulls(LABEL)
    frame = beats.drop("record", "seconds", "usable")
    if choices.protocol == "leak-free" and len(headers) > 1:
        frame = frame.with_columns(patient=beats["record"].replace(_SAME_PATIENT))
        choices = replace(choices, group="patient")
    dataset = Dataset.of(Table(frame, LABEL, None, [frame.height], []), "ECG records", choices, screen=False)
    dataset.kind, dataset.usable = "ecg", beats["usable"].to_numpy()
    dataset.feature_groups = {name: name.partition(":")[0] if ":" in name else "rhythm" for name in frame.columns}
    if rejected := int((~dataset.usable).sum()):
        dataset.warnings.append(f"{rejected:,} beats fail a quality gate: they are scored, and not trained on")
    return dataset
