"""The many ways in which logs spell a time, to nanoseconds since 1970. A time without a zone is taken as UTC."""

import polars as pl

from wardwatch.traffic.readers.logs.iso_times import read_iso_times
from wardwatch.traffic.records import SECOND
from wardwatch_models.errors import InputError

DAY = 86_400 * SECOND

_CLOCK = "%H:%M:%S%.f"
_NUMBER, _YEAR_FIRST = "number", "year first"
_DATES = ("%Y/%j", "%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y")
_SPELLINGS = (_NUMBER, _YEAR_FIRST, *(f"{date} {_CLOCK}" for date in _DATES))
_SLASHED = r"^\d\d?/\d\d?/\d{4} "
_DAY_FIRST, _MONTH_FIRST = f"%d/%m/%Y {_CLOCK}", f"%m/%d/%Y {_CLOCK}"
_SPREADSHEET_DAYS = (36_526, 73_051)  # The years 2000 to 2099, as a spreadsheet counts days.


def _from_seconds(numbers: pl.Series) -> pl.Series:
    """Seconds or, where that would be after the year 5000, their thousandths, millionths or billionths."""
    value = pl.first()
    micros = (
        pl.when(value < 1e11).then(value * 1e6).when(value < 1e14).then(value * 1e3).when(value < 1e17).then(value)
    ).otherwise(value / 1e3)
    return _nanoseconds(numbers, micros)


def refuse_spreadsheet_days(cells: pl.Series) -> None:
    days = cells.cast(pl.Float64, strict=False).drop_nulls()
    if len(days) == len(cells) > 0 and days.is_between(*_SPREADSHEET_DAYS).all() and days.diff().abs().max() < 1:  # type: ignore[operator]
        raise InputError(f"the time {cells[0]} could be seconds or a spreadsheet's days; export dates and times")


class Clock:
    """Reads one log's times, and remembers what its earlier lines have shown."""

    def __init__(self) -> None:
        self._spelling = _NUMBER  # The one that last fitted.
        self._slashed: str | None = None
        self._latest = 0  # Of times of day, counted from the first midnight.

    def read(self, cells: pl.Series) -> pl.Series:
        """Null where a cell holds no time."""
        times = _read_as(cells, self._spelling)
        if times.null_count() == cells.null_count():
            return times
        places = (times.is_null() & cells.is_not_null()).arg_true()
        rest = cells.gather(places).str.strip_chars().str.replace(r"(\d),(\d)", "$1.$2").str.strip_suffix(" UTC")
        found = self._times_of_day(rest)
        for spelling in (*_SPELLINGS, *self._day_order(rest)):
            if not found.has_nulls():
                break
            attempt = _read_as(rest.set(found.is_not_null(), None), spelling)
            if attempt.count() * 2 > len(cells):
                self._spelling = spelling
            found = found.fill_null(attempt)
        return times.scatter(places, found)

    def _day_order(self, cells: pl.Series) -> list[str]:
        slashed = cells.filter(cells.str.contains(_SLASHED))
        if self._slashed is None and len(slashed):
            day_first, month_first = _read_as(slashed, _DAY_FIRST), _read_as(slashed, _MONTH_FIRST)
            if day_first.count() != month_first.count():
                self._slashed = _DAY_FIRST if day_first.count() > month_first.count() else _MONTH_FIRST
            elif not day_first.equals(month_first):
                raise InputError(f"cannot tell day from month in {slashed[0][:40]!r}; write dates as year-month-day")
        return [self._slashed or _DAY_FIRST]

    def _times_of_day(self, cells: pl.Series) -> pl.Series:
        """A step back of more than twelve hours is midnight passing."""
        of_day = cells.str.to_time(_CLOCK, strict=False, cache=False).to_physical()
        if not of_day.count():
            return of_day
        known = of_day.fill_null(strategy="forward").fill_null(strategy="backward")
        steps = known - known.shift(fill_value=self._latest % DAY if self._latest else known[0])
        days = ((steps < -DAY // 2).cast(pl.Int64) - (steps > DAY // 2).cast(pl.Int64)).cum_sum() + self._latest // DAY
        times = of_day + days.clip(0, 100_000) * DAY
        self._latest = times.drop_nulls()[-1]
        return times


def _read_as(cells: pl.Series, spelling: str) -> pl.Series:
    if spelling == _NUMBER:
        return _from_seconds(cells.cast(pl.Float64, strict=False))
    if spelling == _YEAR_FIRST:
        return read_iso_times(cells)
    micros = cells.str.to_datetime(spelling, time_unit="us", strict=False, cache=False).to_physical()
    return _nanoseconds(micros, pl.first())


def _nanoseconds(values: pl.Series, micros: pl.Expr) -> pl.Series:
    nanos = pl.when(micros.is_between(0, 9e15)).then(micros.round().cast(pl.Int64, strict=False) * 1000)
    return values.to_frame().select(nanos).to_series()
