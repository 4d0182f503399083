"""What every kind of log has in common: lines go in, and each comes out as a record or as a reason."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import Records
from wardwatch_models.errors import InputError
from wardwatch_models.tables.delimited import bounded

Fields = Mapping[str, pl.DataType]  # The fields that a reader needs, as text or as numbers.
TEXT, NUMBER = pl.String(), pl.Float64()
BROKEN = "broken line"


class Lines(Protocol):
    """A syntax of one record to a line."""

    width: int

    def rows(self, block: bytes, stats: ReadStats) -> pl.DataFrame:
        """Every field of the intact records: null where it is absent, NaN where a number is unreadable."""

    def is_whole(self, line: bytes) -> bool: ...


class Log(ABC):
    kind: str

    def __init__(self, name: str, lines: Lines) -> None:
        self.name, self.lines = name, lines
        self.header_bytes = 0  # Where the records start.

    def parse(self, block: bytes, stats: ReadStats) -> Iterator[Records]:
        """The records in any run of whole lines below `header_bytes`. Blocks must come in the file's order."""
        for part in bounded(block, self.lines.width):
            yield from self.records(self.split(part, stats), stats)

    def split(self, block: bytes, stats: ReadStats) -> list[pl.DataFrame]:
        """The first half of `parse`, which may run a block ahead of the second on another thread."""
        return [self.lines.rows(block, stats)]

    def records(self, parts: list[pl.DataFrame], stats: ReadStats) -> Iterator[Records]:
        try:
            yield from filter(len, (self.convert(rows, stats) for rows in parts if rows.height))
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    @abstractmethod
    def convert(self, rows: pl.DataFrame, stats: ReadStats) -> Records:
        """Counts every row as used or skipped."""


def only(rows: pl.DataFrame, wanted: pl.Expr | pl.Series, otherwise: str, stats: ReadStats) -> pl.DataFrame:
    kept = rows.filter(wanted)
    stats.skip(otherwise, rows.height - kept.height)
    return kept


def sound(records: Records, faults: Mapping[str, NDArray[np.bool_]], stats: ReadStats) -> Records:
    """The records without a fault, counted as used. The others are counted under their first fault."""
    good = np.ones(len(records), bool)
    for field, rows in faults.items():
        stats.skip(f"unreadable {field}", int(np.count_nonzero(good & rows)))
        good &= ~rows
    stats.records_used += int(np.count_nonzero(good))
    return records if good.all() else records[good]


def each(cells: pl.Series, meaning: Callable[[str], Any], dtype: Any = pl.Int64) -> pl.Series:
    """Applies a function once for each distinct keyword of a column. Null counts as empty."""
    cells = cells.fill_null("") if cells.has_nulls() else cells
    words = cells.unique()
    meanings = pl.Series(cells.name, [meaning(word.strip()) for word in words], dtype=dtype)
    return meanings.gather(cells.cast(pl.Enum(words)).to_physical())
