"""Scoring table records. They may hold vital signs, so nothing of them is stored, logged or traced."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl
from prometheus_client import Counter

from wardwatch.ingest.models import Models
from wardwatch.ingest.stages import Stages
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.runtime.registry import RECORDS
from wardwatch.v1 import records_pb2 as pb
from wardwatch_models.errors import InputError
from wardwatch_models.records.predicting import Predictor
from wardwatch_models.tables.header import match_columns
from wardwatch_models.tables.values import as_numbers, as_text

MAX_RECORDS, MAX_COLUMNS = 10_000, 10_000
_NUMBER = pl.Float64()
SCORED = Counter("wardwatch_records", "Table records scored")


def _checked(columns: Sequence[pb.RecordColumn]) -> dict[str, pb.RecordColumn]:
    if not 0 < len(columns) <= MAX_COLUMNS:
        raise InputError(f"columns: send between 1 and {MAX_COLUMNS:,}")
    count = len(columns[0].numbers or columns[0].texts)
    if count > MAX_RECORDS:
        raise InputError(f"columns: {count:,} records, where a request may hold {MAX_RECORDS:,}")
    named: dict[str, pb.RecordColumn] = {}
    for column in columns:
        name, numbers, texts = column.name, column.numbers, column.texts
        if name in named or (numbers and texts):
            raise InputError(f"columns: {name[:60]!r} {'is there twice' if name in named else 'has numbers and texts'}")
        if len(numbers or texts) != count:
            raise InputError(f"columns: {name[:60]!r} has {len(numbers or texts):,} values, and the first {count:,}")
        named[name] = column
    return named


def _numbers(name: str, column: pb.RecordColumn) -> pl.Series:
    values: Sequence[Any] = column.numbers[:]
    if column.texts:
        numbers, unread = as_numbers(pl.Series(column.texts[:], dtype=pl.String))
        if len(unread):
            raise InputError(f"columns: {name!r} should hold numbers, not {unread[0][:40]!r}")
        values = numbers.fill_null(math.nan).to_list()
    if not math.isfinite(sum(values)):
        values = [value if math.isfinite(value) else None for value in values]
    return pl.Series(name, values, _NUMBER)


def _texts(name: str, column: pb.RecordColumn) -> pl.Series:
    """Each Polars operation costs as much as scoring a record does, and plain words need no tidying."""
    texts = column.texts[:]
    cells = pl.Series(name, texts or column.numbers[:])
    return cells if texts and all(text.isascii() and text.isalnum() for text in texts) else as_text(cells)


def _tidy(columns: dict[str, pb.RecordColumn], predictor: Predictor) -> pl.DataFrame:
    """Cells are read as a file's are. Rows are not: a file's reader drops empty ones, and here each gets a verdict."""
    wanted = [*predictor.numbers, *predictor.text]
    sources = {name: name for name in wanted} if columns.keys() >= set(wanted) else match_columns(wanted, list(columns))
    if missing := [name for name in wanted if name not in sources]:
        raise InputError(f"columns: {', '.join(map(repr, missing[:8]))} missing{', and more' * (len(missing) > 8)}")
    cells = [_numbers(name, columns[sources[name]]) for name in predictor.numbers]
    return pl.DataFrame(cells + [_texts(name, columns[sources[name]]) for name in predictor.text])


class Records:
    def __init__(self, stages: Stages, models: Models) -> None:
        self._stages, self._models = stages, models

    @allow(Role.READER, Role.ADMIN, Role.SERVICE)
    def ScoreRecords(self, request: pb.ScoreRecordsRequest, call: Call) -> pb.ScoreRecordsResponse:
        site, columns = call.site(request.site), _checked(request.columns)
        predictor = self._models.for_records(site, checked_name("slot", request.slot or RECORDS))
        rows = predictor.encoding.rows(_tidy(columns, predictor))[:, None]
        verdicts = predictor.verdicts(self._stages.score(site, predictor.bundle, rows))
        SCORED.inc(len(rows))
        return pb.ScoreRecordsResponse(
            predictions=verdicts["prediction"].to_list(),
            likelihoods=verdicts["likelihood"].to_list(),
            model=predictor.bundle.id,
        )
