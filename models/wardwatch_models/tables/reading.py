"""Reading one table from files, folders or frames, whole or in batches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import polars as pl

from wardwatch_models.errors import InputError
from wardwatch_models.parallel import one_ahead
from wardwatch_models.tables.files import BATCH_ROWS, read_cells
from wardwatch_models.tables.header import match_columns, unique_names
from wardwatch_models.tables.layout import FILE_LABEL, SUFFIXES, Layout, labels_from_name, recognise
from wardwatch_models.tables.tidying import Tidier, guess_types

Source: TypeAlias = Path | str | pl.DataFrame

MOST_CELLS = 500_000_000  # In a table read whole: 2 GB as Float32.


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame  # Numbers are finite floats, everything else is trimmed text, and what is missing is null.
    label: str  # Always a text column.
    layout: Layout | None
    file_rows: list[int]  # How many rows each file gave, in order.
    notes: list[str]  # What the user should hear about the reading.


def read_table(sources: Source | Sequence[Source], label: str | None = None) -> Table:
    """A labelled table, with the types that its cells suggest."""
    files = _expand(sources)
    head = next(_cells(files[0], {}))
    layout = recognise(head.columns)
    label, named = _choose_label(files, head.columns, layout, label)
    layout = layout and layout.spelt_as([*head.columns, *named])
    text = {label, *named, *(layout.labels if layout else ())}
    types = dict.fromkeys(chain(head.columns, named), pl.String()) | guess_types(head.drop(text, strict=False))
    while True:
        tidier = Tidier(types)
        parts, file_rows, rows = [], [], 0
        for file in files:
            before = rows
            for part in _batches(file, tidier, with_name=bool(named)):
                parts.append(part)
                rows += part.height
                if rows * part.width > MOST_CELLS:
                    raise InputError(f"the table has more than {MOST_CELLS:,} cells; train on a sample of it")
            file_rows.append(rows - before)
        # The first rows can mislead, as in a text column that starts with blanks.
        if not (wordy := tidier.mostly_text()):
            break
        types |= dict.fromkeys(wordy, pl.String())
    if not rows:
        raise InputError(f"{_name(files[0])}: the table has no rows")
    frame, notes = pl.concat(parts), tidier.notes()
    return Table(frame.with_columns(_one_spelling(frame[label], notes)), label, layout, file_rows, notes)


def read_batches(
    sources: Source | Sequence[Source],
    numbers: Sequence[str],
    text: Sequence[str] = (),
    notes: list[str] | None = None,
) -> Iterator[pl.DataFrame]:
    """Every row in order, with just these columns under these names: `numbers` as Float64, then `text`.

    A label that training took from file names can be asked for in `text`. `notes` is filled at the end.
    """
    tidier = Tidier({**dict.fromkeys(numbers, pl.Float64()), **dict.fromkeys(text, pl.String())})

    def checked() -> Iterator[pl.DataFrame]:
        for file in _expand(sources):
            for batch in _batches(file, tidier, with_name=True):
                for column, example in tidier.mostly_text(at_least=3).items():
                    raise InputError(f"{_name(file)}: column '{column}' should hold numbers, not {example!r}")
                yield batch

    yield from one_ahead(checked())
    if notes is not None:
        notes.extend(tidier.notes())


def _expand(sources: Source | Sequence[Source]) -> list[Path | pl.DataFrame]:
    files: list[Path | pl.DataFrame] = []
    for source in [sources] if isinstance(sources, Path | str | pl.DataFrame) else sources:
        if isinstance(source, pl.DataFrame):
            files.append(source)
        elif Path(source).is_dir():
            files.extend(_tables_in(Path(source)))
        else:
            files.append(Path(source))
    if not files:
        raise InputError("no table was given")
    return files


def _tables_in(folder: Path) -> list[Path]:
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.name.lower().removesuffix(".gz").endswith(SUFFIXES)
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
    # Beside other tables, a .txt file is a read-me or a licence.
    found = [path for path in found if path.suffix.lower() != ".txt"] or found
    if not found:
        raise InputError(f"{folder}: the folder holds no CSV, TSV, Parquet or xlsx file")
    return found


def _name(file: Path | pl.DataFrame) -> str:
    return str(file) if isinstance(file, Path) else "the frame"


def _cells(file: Path | pl.DataFrame, types: dict[str, pl.DataType]) -> Iterator[pl.DataFrame]:
    if isinstance(file, Path):
        return read_cells(file, types)
    frame = file.clone()
    frame.columns = unique_names(file.columns)
    return frame.iter_slices(BATCH_ROWS) if frame.height else iter([frame])


def _choose_label(
    files: list[Path | pl.DataFrame], columns: list[str], layout: Layout | None, asked: str | None
) -> tuple[str, list[str]]:
    """The label column, and the columns to make from file names."""
    candidates = [asked] if asked else layout.labels if layout else ["label"]
    if found := match_columns(candidates, columns):
        return next(iter(found.values())), []
    named = list(labels_from_name(files[0], layout)) if isinstance(files[0], Path) else []
    if (len(files) > 1 or (layout and layout.families)) and (found := match_columns([asked or FILE_LABEL], named)):
        return next(iter(found.values())), named
    cause = f"there is no label column '{asked}'" if asked else "name the label column with --label"
    shown = columns if len(columns) <= 12 else [*columns[:4], "...", *columns[-7:]]
    raise InputError(f"{_name(files[0])}: {cause}; the columns are {', '.join(shown)}")


def _batches(file: Path | pl.DataFrame, tidier: Tidier, *, with_name: bool) -> Iterator[pl.DataFrame]:
    parse_as: dict[str, pl.DataType] = {}
    frames = _cells(file, parse_as)
    head = next(frames)
    named = labels_from_name(file, recognise(head.columns)) if with_name and isinstance(file, Path) else {}
    return tidier.tidy(_name(file), chain([head], frames), head.columns, named, parse_as)


def _one_spelling(labels: pl.Series, notes: list[str]) -> pl.Series:
    """Labels that differ only in letter case are one class, under its commonest spelling."""
    counts = Counter(dict(labels.drop_nulls().rename("label").value_counts().sort("label").iter_rows()))
    usual: dict[str, str] = {}
    others = {
        name: first for name, _ in counts.most_common() if (first := usual.setdefault(name.casefold(), name)) != name
    }
    notes.extend(f"the label {name!r} was read as {first!r}" for name, first in list(others.items())[:10])
    return labels.replace(others) if others else labels
