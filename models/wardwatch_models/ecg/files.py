"""Telling WFDB records from tables, without loading the library that reads them."""

from collections.abc import Sequence
from pathlib import Path

from wardwatch_models.errors import InputError

_PARTS = (".hea", ".dat", ".atr")


def find(sources: object) -> list[Path]:
    """The headers of the records that `sources` names: by any of their files, by their bare name, or by a folder."""
    given = sources if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]
    found = [_headers(Path(source)) if isinstance(source, str | Path) else [] for source in given]
    if any(found) and not all(found):
        raise InputError(f"{given[found.index([])]} is not a WFDB record, as the other inputs are")
    return list(dict.fromkeys(header for headers in found for header in headers))


def _headers(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(header for header in path.glob("*.hea") if not header.name.startswith("."))
    if path.suffix in _PARTS:
        path = path.with_suffix("")
    elif path.exists():
        return []
    header = Path(f"{path}.hea")
    return [header] if header.is_file() else []
