"""Finding a table's header, and matching column names however they are spelt."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)


def column_key(name: str) -> str:
    """What is left of a name without its letter case, spaces and word separators."""
    return re.sub(r"[\s_.\-\ufeff]", "", unicodedata.normalize("NFKC", name)).casefold()


def match_columns(wanted: Iterable[str], present: Sequence[str]) -> dict[str, str]:
    """The column of `present` for each wanted name that has one. An exact match comes first."""
    exact = set(present)
    by_key = {column_key(name): name for name in reversed(present)}
    found = {name: name if name in exact else by_key.get(column_key(name)) for name in wanted}
    return {name: column for name, column in found.items() if column is not None}


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The index of the row of column names, below any titles and notes."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    widths = sorted(len(cells) for cells in filled if cells)
    if not widths:
        return None
    # The upper quartile is a data row's width, whether there are a few titles or a few overlong rows.
    half = widths[len(widths) * 3 // 4] / 2
    best: int | None = None
    for index, cells in enumerate(filled):
        if len(cells) <= half:
            continue
        numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
        # pandas numbers the columns that have no name.
        numbered = best is None and len(numbers) > 2 and numbers == [str(n) for n in range(len(numbers))]
        if numbers and not numbered:
            if best is not None and len(cells) > 2:
                break
        elif best is None or len(cells) > len(filled[best]):
            best = index
        elif len(cells) == len(filled[best]) <= 2 and not filled[index - 1]:
            best = index  # Notes such as "Ward,North" are as wide as a narrow table, but an empty row ends them.
    return best if best is not None and not _data_above(filled, best) else None


def _data_above(filled: list[list[str]], header: int) -> bool:
    width = max(len(filled[header]), 3)
    return any(len(cells) >= width for cells in filled[:header])


def unique_names(cells: Sequence[str]) -> list[str]:
    """Trimmed names, with blank and repeated ones numbered as pandas does, so that its exports keep their names."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for position, cell in enumerate(cells):
        stem = cell.strip() or f"Unnamed: {position}"
        is_pattern = stem == "*" or (stem[0], stem[-1]) == ("^", "$")  # Polars would select other columns by it.
        stem = name = f"({stem})" if is_pattern else stem
        while name in names:
            repeats[stem] += 1
            name = f"{stem}.{repeats[stem]}"
        names[name] = None
    return list(names)
