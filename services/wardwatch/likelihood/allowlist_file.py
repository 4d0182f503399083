"""The allowlist as a table that people keep in a spreadsheet."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, time
from pathlib import Path

import polars as pl

from wardwatch.likelihood.allowlist import MAX_ENTRIES, Allowance
from wardwatch_models.errors import InputError
from wardwatch_models.tables.files import read_cells
from wardwatch_models.tables.header import column_key
from wardwatch_models.tables.writing import write_table

COLUMNS = ("source", "target", "categories", "reason", "expires")
_OTHER_NAMES = {"address": "source", "category": "categories", "expiry": "expires", "destination": "target"}
_ANY = ("", "*", "any", "all")
_MIDNIGHT = re.compile(r"[ T]00:00(:00(\.0+)?)?$")  # which workbooks add to a date
_DATE_FORMS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y")


def expiry_of(text: str) -> datetime | None:
    """A date lasts to its end, and must read only one way. Times are in UTC unless they say otherwise."""
    if text.lower() in ("", "never"):
        return None
    readings = set()
    for form in _DATE_FORMS:
        with suppress(ValueError):
            readings.add(datetime.strptime(_MIDNIGHT.sub("", text), form).date())
    if len(readings) == 1:
        return datetime.combine(readings.pop(), time(23, 59, 59), UTC)
    with suppress(ValueError, OverflowError):
        if text[4:5] == "-":
            moment = datetime.fromisoformat(text.upper().removesuffix(" UTC"))
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise InputError(f"expires: write {text[:40]!r} with the year first, as in 2030-03-01, or as 'never'")


def _columns(path: Path, present: list[str]) -> dict[str, str]:
    """A misspelt column would widen every entry, so others are passed over only where none of ours is missing."""
    found = {_OTHER_NAMES.get(column_key(name), column_key(name)): name for name in present}
    if len(found) < len(present) or not {"source", "reason"} <= found.keys():
        raise InputError(f"{path}: an allowlist needs the columns source and reason, each once")
    unknown = [name for key, name in found.items() if key not in COLUMNS and not name.startswith("Unnamed: ")]
    if unknown and (missing := [name for name in COLUMNS if name not in found]):
        raise InputError(f"{path}: {unknown[0][:40]!r} is not known; correct it, or add the column {missing[0]}")
    return found


def _entry(cells: dict[str, str], number: int) -> Allowance:
    target, categories = ("" if cells[name].lower() in _ANY else cells[name] for name in ("target", "categories"))
    names = re.findall(r"brute force|[^\s,;|]+", categories.lower())
    reason = re.sub(r"^'(?=[=+\-@])", "", cells["reason"])  # as `write_allowlist` guards it
    return Allowance.checked(cells["source"], target, names, reason, expiry_of(cells["expires"]), str(number))


def read_allowlist(path: Path) -> list[Allowance]:
    entries: list[Allowance] = []
    for frame in read_cells(path, {}):
        columns = _columns(path, frame.columns)
        texts = (pl.col(columns[name]) if name in columns else pl.lit("") for name in COLUMNS)
        frame = frame.with_columns(
            text.cast(pl.String).fill_null("").str.strip_chars().alias(name)
            for name, text in zip(COLUMNS, texts, strict=True)
        ).select(COLUMNS)
        for cells in frame.filter(pl.any_horizontal(pl.all() != ""), ~pl.col("source").str.starts_with("#")).iter_rows(
            named=True
        ):
            if len(entries) == MAX_ENTRIES:
                raise InputError(f"{path}: an allowlist has at most {MAX_ENTRIES:,} entries")
            try:
                entries.append(_entry(cells, len(entries) + 1))
            except InputError as error:
                raise InputError(f"{path}, entry {len(entries) + 1}: {error}") from None
    return entries


def write_allowlist(entries: Iterable[Allowance], path: Path) -> int:
    rows = [
        (e.source, e.target, " ".join(e.categories), e.reason, f"{e.expires:%Y-%m-%dT%H:%M:%SZ}" if e.expires else "")
        for e in entries
    ]
    frame = pl.DataFrame(rows, dict.fromkeys(COLUMNS, pl.String), orient="row")
    return write_table([frame.select(pl.all().replace("", None))], path)
