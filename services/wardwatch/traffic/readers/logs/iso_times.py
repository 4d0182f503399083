"""The usual spelling of a time, year first, read by a compiled loop: a general parser would set the pace of a log."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wardwatch.traffic.address_columns import packed
from wardwatch.traffic.compiled import Bytes, kernel, part
from wardwatch.traffic.records import SECOND

_ZERO, _COLON, _DOT, _COMMA, _PLUS, _MINUS, _SLASH, _SPACE, _T, _Z = b"0:.,+-/ TZ"
_FIRST_YEAR, _LAST_YEAR = 1969, 2261  # Nanoseconds since 1970 overflow in 2262.
_MONTH_STARTS = np.arange(f"{_FIRST_YEAR}-01", f"{_LAST_YEAR + 1}-02", dtype="M8[M]").astype("M8[D]").astype(np.int64)
_BAD = 1 << 20  # Out of range for every part of a time.


def read_iso_times(cells: pl.Series) -> pl.Series:
    """Nanoseconds for `2026-03-01T10:00:02.5+01:00`, also with slashes, a space or no zone. Otherwise null."""
    times = np.empty(len(cells), np.int64)
    _read_all(*packed(cells), times)
    return pl.Series(times).scatter(np.flatnonzero(times < 0), None)


@part
def _two_digits(text: Bytes, at: int) -> int:
    tens, units = np.int64(text[at]) - _ZERO, np.int64(text[at + 1]) - _ZERO
    return tens * 10 + units if 0 <= tens <= 9 and 0 <= units <= 9 else _BAD  # type: ignore[return-value]


@part
def _zone_minutes(text: Bytes, at: int, end: int) -> int:
    size = end - at
    if size == 0 or (size == 1 and text[at] == _Z):
        return 0
    if text[at] not in (_PLUS, _MINUS) or not (size in (3, 5) or (size == 6 and text[at + 3] == _COLON)):
        return _BAD
    minutes = _two_digits(text, at + 1) * 60 + (_two_digits(text, end - 2) if size > 3 else 0)
    return minutes if text[at] == _PLUS else -minutes


@part
def _read(text: Bytes, at: int, end: int) -> int:
    if end - at < 19 or text[at + 4] not in (_MINUS, _SLASH) or text[at + 7] != text[at + 4]:
        return -1
    if text[at + 10] not in (_T, _SPACE, _DOT) or text[at + 13] != _COLON or text[at + 16] != _COLON:
        return -1
    year = _two_digits(text, at) * 100 + _two_digits(text, at + 2)
    month, day = _two_digits(text, at + 5), _two_digits(text, at + 8)
    hour, minute, second = _two_digits(text, at + 11), _two_digits(text, at + 14), _two_digits(text, at + 17)
    at, nanos, unit = at + 19, 0, SECOND
    if at < end and text[at] in (_DOT, _COMMA):
        at += 1
        while at < end and _ZERO <= text[at] <= _ZERO + 9:
            unit //= 10
            at, nanos = at + 1, nanos + (int(text[at]) - _ZERO) * unit
    zone = _zone_minutes(text, at, end)
    if not (_FIRST_YEAR <= year <= _LAST_YEAR and 1 <= month <= 12):
        return -1
    months = (year - _FIRST_YEAR) * 12 + month - 1
    days = _MONTH_STARTS[months] + day - 1
    if day < 1 or days >= _MONTH_STARTS[months + 1] or hour > 23 or minute > 59 or second > 60 or abs(zone) > 24 * 60:
        return -1
    return (((days * 24 + hour) * 60 + minute - zone) * 60 + second) * SECOND + nanos


@kernel
def _read_all(text: Bytes, ends: NDArray[np.int64], times: NDArray[np.int64]) -> None:
    for row in range(len(ends)):
        times[row] = _read(text, ends[row - 1] if row else 0, ends[row])
