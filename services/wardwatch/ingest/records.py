"""Scoring table records. They may hold vital signs, so nothing of them is stored, logged or traced."""

from collections.abc import Sequence

import polars as pl
from prometheus_client import Counter

from wardwatch.ingest.models import Models
from wardwatch.ingest.stages import Stages
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.runtime.registry import RECORDS
from wardwatch.v1 import records_pb2 as pb
from wardwatch_models.errors import InputError

MAX_RECORDS, MAX_COLUMNS = 10_000, 10_000
SCORED = Counter("wardwatch_records", "Table records scored")


def _frame(columns: Sequence[pb.RecordColumn]) -> pl.DataFrame:
    if not 0 < len(columns) <= MAX_COLUMNS:
        raise InputError(f"columns: send between 1 and {MAX_COLUMNS:,}")
    count = len(columns[0].numbers or columns[0].texts)
    if count > MAX_RECORDS:
        raise InputError(f"columns: {count:,} records, where a request may hold {MAX_RECORDS:,}")
    cells: dict[str, pl.Series] = {}
    for column in columns:
        name, numbers, texts = column.name, column.numbers, column.texts
        if name in cells or (numbers and texts):
            raise InputError(f"columns: {name[:60]!r} {'is there twice' if name in cells else 'has numbers and texts'}")
        if len(numbers or texts) != count:
            raise InputError(f"columns: {name[:60]!r} has {len(numbers or texts):,} values, and the first {count:,}")
        cells[name] = pl.Series(name, texts[:], pl.String) if texts else pl.Series(name, numbers[:], pl.Float64)
    return pl.DataFrame(list(cells.values()))


class Records:
    def __init__(self, stages: Stages, models: Models) -> None:
        self._stages, self._models = stages, models

    @allow(Role.READER, Role.ADMIN, Role.SERVICE)
    def ScoreRecords(self, request: pb.ScoreRecordsRequest, call: Call) -> pb.ScoreRecordsResponse:
        site, frame = call.site(request.site), _frame(request.columns)
        predictor = self._models.for_records(site, checked_name("slot", request.slot or RECORDS))
        try:
            rows = predictor.rows(frame)
        except InputError as error:
            raise InputError(f"columns: {error}") from None
        verdicts = predictor.verdicts(self._stages.score(site, predictor.bundle, rows))
        SCORED.inc(len(rows))
        return pb.ScoreRecordsResponse(
            predictions=verdicts["prediction"].to_list(),
            likelihoods=verdicts["likelihood"].to_list(),
            model=predictor.bundle.id,
        )
