"""From a file's cells to rows of the wanted columns and types, with an account of what could not be read."""

from collections import Counter
from collections.abc import Iterator, Mapping

import polars as pl

from wardwatch_models.errors import InputError
from wardwatch_models.tables.header import match_columns
from wardwatch_models.tables.values import as_numbers, as_text, uses_decimal_comma

_EXACT_IN_FLOAT32 = 1 << 24
_SAMPLE_ROWS = 2000
_FOOTERS = ("total", "totals", "```")


def guess_types(cells: pl.DataFrame) -> dict[str, pl.DataType]:
    """Numbers where most cells are: Float32, or Float64 for values as large as a clock's."""
    sample = cells.head(_SAMPLE_ROWS)
    try:
        decimal_comma = bool(uses_decimal_comma(sample))
    except InputError:
        decimal_comma = False  # Tidying names the file and the cell, if the doubt lasts.
    types: dict[str, pl.DataType] = {}
    for column in sample:
        numbers, unread = as_numbers(column, decimal_comma)
        large = (numbers.is_finite() & (numbers.abs() >= _EXACT_IN_FLOAT32)).any()
        types[column.name] = pl.String() if len(unread) > numbers.count() else pl.Float64() if large else pl.Float32()
    return types


class Tidier:
    def __init__(self, types: Mapping[str, pl.DataType]) -> None:
        self._types = types
        self._read: Counter[str] = Counter()
        self._unread: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def tidy(
        self,
        file: str,
        frames: Iterator[pl.DataFrame],
        columns: list[str],
        constants: Mapping[str, str],
        parse_as: dict[str, pl.DataType],
    ) -> Iterator[pl.DataFrame]:
        """One file's rows. Fills `parse_as` once it is plain that the file writes its numbers as Polars does."""
        sources = match_columns(self._types, [*columns, *(name for name in constants if name not in columns)])
        if missing := [name for name in self._types if name not in sources]:
            more = f" and {len(missing) - 8} more" if len(missing) > 8 else ""
            raise InputError(
                f"{file}: missing column{'s' * (len(missing) > 1)} {', '.join(map(repr, missing[:8]))}{more}"
            )
        numeric = list({sources[name]: None for name, kind in self._types.items() if kind != pl.String})
        decimal_comma: bool | None = None
        for index, frame in enumerate(frames):
            try:
                frame = _data_rows(frame, numeric, first=index == 0)
                if decimal_comma is None:
                    decimal_comma = uses_decimal_comma(frame[numeric]) if numeric else False
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
            if not decimal_comma and frame.height:
                plain = (name for name in numeric if _is_plain(frame[name]))
                parse_as.update(dict.fromkeys(columns, pl.String()) | dict.fromkeys(plain, pl.Float64()))
            else:
                parse_as.clear()
            if frame.height:
                frame = frame.with_columns(pl.lit(v).alias(k) for k, v in constants.items() if k not in columns)
                yield self._convert(frame, sources, bool(decimal_comma))

    def _convert(self, frame: pl.DataFrame, sources: Mapping[str, str], decimal_comma: bool) -> pl.DataFrame:
        columns = {}
        for name, kind in self._types.items():
            if kind == pl.String:
                columns[name] = as_text(frame[sources[name]])
                continue
            numbers, unread = as_numbers(frame[sources[name]], decimal_comma)
            self._read[name] += numbers.count()
            if len(unread):
                self._unread[name] += len(unread)
                self._examples.setdefault(name, unread[0][:40])
            columns[name] = numbers
        floats = pl.selectors.float()
        typed = pl.LazyFrame(columns).cast(pl.Schema(self._types))
        return typed.with_columns(pl.when(floats.is_finite()).then(floats)).collect(engine="in-memory")

    def mostly_text(self, at_least: int = 1) -> dict[str, str]:
        """The number columns that have so far held more words than numbers, each with an example."""
        counts = self._unread.items()
        return {name: self._examples[name] for name, count in counts if count > self._read[name] and count >= at_least}

    def notes(self) -> list[str]:
        return [
            f"column '{name}': read {count:,} cells with no number, such as {self._examples[name]!r}, as missing"
            for name, count in self._unread.items()
        ]


def _is_plain(cells: pl.Series) -> bool:
    return (
        cells.dtype != pl.String
        or cells.head(_SAMPLE_ROWS).cast(pl.Float64, strict=False).count() == cells.head(_SAMPLE_ROWS).count()
    )


def _data_rows(frame: pl.DataFrame, numeric: list[str], *, first: bool) -> pl.DataFrame:
    """Without empty rows, repeated headers, a row of units at the top and a row of totals at the bottom."""
    names = [name.lower() for name in frame.columns]
    empty_or_header = _rows_of_names(frame, names)
    if len(empty_or_header):
        empty_or_header = _true_to_place(frame, names, empty_or_header)
        frame = frame.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(empty_or_header.implode()))
    if first and frame.height > 1 and _is_units(frame.head(2), numeric):
        frame = frame.slice(1)
    return frame.head(-1) if frame.height > 1 and _ends_in_footer(frame.to_series()) else frame


def _rows_of_names(frame: pl.DataFrame, names: list[str]) -> pl.Series:
    """The rows that hold only blanks and column names. Each column narrows the search, so most are hardly looked at."""
    rows = pl.int_range(frame.height, dtype=pl.UInt32, eager=True)
    for column in sorted(frame, key=lambda cells: cells.dtype == pl.String):
        if rows.is_empty():
            break
        cells = column.gather(rows)
        if column.dtype.is_numeric():
            rows = rows.filter(cells.is_null())
        else:
            rows = rows.filter(as_text(cells).str.to_lowercase().is_in(names).fill_null(True))
    return rows


def _true_to_place(frame: pl.DataFrame, names: list[str], rows: pl.Series) -> pl.Series:
    """Of these rows, those whose names stand in their own columns. In the others, a value happens to be a name."""
    cells = pl.DataFrame([as_text(column).str.to_lowercase() for column in frame[rows]])
    misplaced = cells.select(pl.sum_horizontal(pl.nth(n) != name for n, name in enumerate(names))).to_series()
    if ((misplaced > 1) & cells.select(pl.all_horizontal(pl.all().is_not_null())).to_series()).any():
        raise InputError("a repeated header has its columns in another order; pass the parts as separate files")
    return rows.filter(misplaced == 0)


def _is_units(two_rows: pl.DataFrame, numeric: list[str]) -> bool:
    """Whether the first row has nothing but dashes, or only words where the second has numbers."""
    if all(cell in (None, "-") for cell in two_rows.row(0)):
        return True
    two_rows = two_rows[numeric]
    if two_rows.is_empty() or any(kind != pl.String for kind in two_rows.dtypes):
        return False
    above, below = (pl.Series(row, dtype=pl.String).drop_nulls() for row in two_rows.rows())
    numbers, words = as_numbers(above)
    return len(words) > 1 and not numbers.count() and below.str.contains(r"\d").any()


def _ends_in_footer(first_column: pl.Series) -> bool:
    last = first_column[-1]
    return isinstance(last, str) and last.strip().lower() in _FOOTERS and (first_column == last).sum() == 1
