"""The inventory as a spreadsheet."""

import re
from collections.abc import Iterable
from contextlib import closing
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from wardwatch.incident import Severity
from wardwatch_models.errors import InputError
from wardwatch_models.tables.files import read_cells
from wardwatch_models.tables.header import match_columns
from wardwatch_models.tables.reading import read_batches
from wardwatch_models.tables.writing import write_table

# The columns that are read, and what asset registers call them.
HEADINGS = {
    "ip": ("ip", "ip address", "ipv4", "ipv4 address", "address"),
    "name": ("name", "device name", "hostname", "device"),
    "location": ("location", "ward", "room"),
    "criticality": ("criticality",),
    "protected": ("protected",),
}
WRITTEN = (*HEADINGS, "mac", "vendor", "protocols", "learning", "first_seen", "last_seen")
_LEVELS: dict[str, Any] = {str(level): str(level) for level in Severity}
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")


def _cell(value: Any) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return " ".join(value) or None
    return value or None if value is None or isinstance(value, str) else f"{value:%Y-%m-%dT%H:%M:%SZ}"


def written(pages: Iterable[list[dict[str, Any]]]) -> bytes:
    """As CSV in which no cell is a formula."""
    frames = (
        pl.DataFrame({name: [_cell(one[name]) for one in page] for name in WRITTEN}, dict.fromkeys(WRITTEN, pl.String))
        for page in pages
    )
    with TemporaryDirectory() as folder:
        write_table(frames, path := Path(folder, "devices.csv"))
        return path.read_bytes()


def _change(cells: dict[str, str]) -> dict[str, Any]:
    change: dict[str, Any] = {name: _FORMULA_GUARD.sub("", text) for name, text in cells.items()}
    if "ip" not in cells:
        raise InputError(f"the row with {next(iter(cells.values()))[:50]!r} has no address")
    try:
        address = ip_address(cells["ip"])
    except ValueError:
        raise InputError(f"{cells['ip'][:50]!r} is not an IPv4 or IPv6 address") from None
    change["ip"] = str(getattr(address, "ipv4_mapped", None) or address)
    for name, allowed in (("criticality", _LEVELS), ("protected", _ANSWERS)):
        if name in cells:
            if cells[name].lower() not in allowed:
                choices = "yes or no" if name == "protected" else f"one of {', '.join(Severity)}"
                raise InputError(f"the {name} of {cells['ip']} must be {choices}, not {cells[name][:50]!r}")
            change[name] = allowed[cells[name].lower()]
    return change


def _changes(path: Path, limit: int) -> tuple[list[dict[str, Any]], list[str]]:
    with closing(read_cells(path, {})) as frames:  # type: ignore[type-var]
        present = next(frames).columns
    matches = {name: list(match_columns(headings, present).values()) for name, headings in HEADINGS.items()}
    columns = {name: found[0] for name, found in matches.items() if found}
    if "ip" not in columns:
        raise InputError(f"no column is named ip; the columns are {', '.join(present[:12])}")
    changes: dict[str, dict[str, Any]] = {}
    for frame in read_batches(path, [], list(columns.values())):
        for row in frame.iter_rows():
            if cells := {name: text for name, text in zip(columns, row, strict=True) if text}:
                change = _change(cells)
                if changes.setdefault(change["ip"], change) != change:
                    raise InputError(f"{change['ip']} has two rows that differ")
        if len(changes) > limit:
            raise InputError(f"it lists more than {limit:,} devices")
    return list(changes.values()), [name for name in present if name not in columns.values()]


def changes_in(path: Path, limit: int) -> tuple[list[dict[str, Any]], list[str]]:
    """The changes, and the columns that were not read. An empty cell changes nothing."""
    try:
        return _changes(path, limit)
    except InputError as error:
        raise InputError(f"nothing was imported: {str(error).removeprefix(f'{path}: ')}") from None
