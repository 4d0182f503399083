"""Logs whose lines are cells between separators."""

import csv
from collections.abc import Mapping
from contextlib import suppress

import polars as pl

from wardwatch.traffic.readers.logs.log import BROKEN, NUMBER, TEXT, Fields, only
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch_models.errors import InputError
from wardwatch_models.tables.delimited import OVERFLOW, Dialect, count_bytes
from wardwatch_models.tables.values import as_numbers, uses_decimal_comma


class SeparatedLines:
    def __init__(self, dialect: Dialect, fields: Fields, columns: Mapping[str, str]) -> None:
        """`columns` names the column of each field that the log has."""
        self.dialect, self.width = dialect, len(dialect.names)
        self._fields, self.columns = fields, columns
        self._types = {column: fields[field] for field, column in columns.items()}
        self._least_cells = max(map(dialect.names.index, self._types)) + 1

    def is_whole(self, line: bytes) -> bool:
        return line.startswith(b"#") or len(self._cells(line)) >= self.width

    def rows(self, block: bytes, stats: ReadStats) -> pl.DataFrame:
        frame = self._regular(block)
        if frame is None:
            frame = self._irregular(block, stats)
        frame = only(frame, pl.col(OVERFLOW).str.strip_chars().fill_null("") == "", BROKEN, stats)
        return typed(frame, self._fields, self.columns)

    def _regular(self, block: bytes) -> pl.DataFrame | None:
        """The fast way, for a block in which every line is a record with the header's number of cells."""
        separators = count_bytes(block, self.dialect.separator)
        expected = count_bytes(block, "\n") * (self.width - 1)
        quoted = self.dialect.quoted and b'"' in block
        if separators < expected or (separators > expected and not quoted):
            return None
        frame = self.dialect.split(block, self._types)
        if (
            frame is None
            or frame[OVERFLOW].count()
            or (quoted and frame[self.dialect.names[self._least_cells - 1]].has_nulls() and self._any_short(block))
        ):
            return None
        text = next(column for column, kind in self._types.items() if kind == TEXT)
        return None if frame[text].has_nulls() or (frame[text] == text).any() else frame

    def _any_short(self, block: bytes) -> bool:
        return bool((self._count_cells(_lines(block)) < self._least_cells).any())

    def _count_cells(self, lines: pl.Series) -> pl.Series:
        if self.dialect.quoted:
            lines = lines.str.replace_all(r'"[^"]*"', "")
        return lines.str.count_matches(self.dialect.separator, literal=True) + 1

    def _irregular(self, block: bytes, stats: ReadStats) -> pl.DataFrame:
        """Leaves out comments, empty rows and repeated headers, and counts the lines that lack cells."""
        separator = self.dialect.separator
        lines = _lines(block)
        bare = lines.str.strip_chars(f' \t\r"\0\ufeff{separator}')
        lines = lines.filter((bare != "") & ~bare.str.starts_with("#") & ~bare.str.starts_with("```"))
        whole = lines.filter(self._count_cells(lines) >= self._least_cells)
        stats.skip(BROKEN, len(lines) - len(whole))
        if whole.is_empty():
            return self.dialect.frame([])
        block = (whole.str.join("\n").item() + "\n").encode()
        for types in (self._types, dict.fromkeys(self._types, TEXT)):
            if (frame := self.dialect.split(block, types)) is not None:
                break
        else:  # Stray quotes: each line is read on its own, so that one cannot swallow the next.
            cells = [self._cells(line) for line in block.split(b"\n")[:-1]]
            stats.skip(BROKEN, cells.count([]))
            frame = self.dialect.frame([row for row in cells if row])
        names = (pl.col(name).cast(TEXT).str.strip_chars(" \ufeff") == name for name in list(self._types)[:3])
        return frame.filter(~pl.all_horizontal(names).fill_null(False))

    def _cells(self, line: bytes) -> list[str]:
        text = line.decode(errors="replace").strip(" \r\n")
        if not self.dialect.quoted:
            return text.split(self.dialect.separator)
        # Older releases of Wireshark do not double the quotes inside a cell.
        for strict in (True, False) if text.endswith('"') and text.count('"') > 2 * self.width else (True,):
            with suppress(csv.Error):
                return next(self.dialect.reader([text], strict=strict), [])
        return []


def _lines(block: bytes) -> pl.Series:
    # The first line feed keeps Polars from taking the first bytes for compressed data.
    return pl.read_lines(b"\n" + (block if block.isascii() else block.decode(errors="replace").encode())).to_series()[
        1:
    ]


def typed(frame: pl.DataFrame, fields: Fields, columns: Mapping[str, str]) -> pl.DataFrame:
    """Every field, with numbers read from text where the fast way could not."""
    unparsed = [column for field, column in columns.items() if fields[field] == NUMBER and frame[column].dtype == TEXT]
    if unparsed:
        decimal_comma = False
        with suppress(InputError):
            decimal_comma = bool(uses_decimal_comma(frame[unparsed]))
        frame = frame.with_columns(_numbers(frame[column], decimal_comma) for column in unparsed)
    return pl.DataFrame(
        {
            field: frame[columns[field]] if field in columns else pl.Series(dtype=kind).clear(frame.height)
            for field, kind in fields.items()
        }
    )


def _numbers(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    numbers, unread = as_numbers(cells, decimal_comma)
    return numbers.set(cells.is_in(unread.implode()).fill_null(False), float("nan")) if len(unread) else numbers
