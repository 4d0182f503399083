"""Delimited text, for tables and logs alike: blocks of whole lines, the dialect, and the cells."""

import csv
import io
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np
import polars as pl

from wardwatch_models.tables.header import find_header, unique_names

BLOCK_BYTES = 8 << 20
LONGEST_LINE = 1 << 20
HEAD_BYTES = 1 << 18  # The header must start within this much text.
MOST_COLUMNS = 10_000
OVERFLOW = "\0overflow"  # The column that catches cells beyond the header's last.

_SEPARATORS = ",\t;|"
_HEAD_ROWS = 100
_BLOCK_CELLS = 8_000_000
_CACHED = 1 << 19  # bytes that can be worked on without leaving the processor's cache


def line_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """The stream in blocks that end with a line feed.

    A block lacks it only at the end of the stream, or if it is the start of a line longer than `LONGEST_LINE`, whose
    rest is passed over.
    """
    rest, first, overlong = b"", True, False
    while block := stream.read(BLOCK_BYTES):
        if first:
            block, first = block.removeprefix(BOM_UTF8), False
            old_mac = b"\n" not in block
        if old_mac:
            block = block.replace(b"\r", b"\n")
        if overlong:
            _, found, block = block.partition(b"\n")
            overlong = not found
        end = block.rfind(b"\n") + 1
        if end:
            yield b"".join((rest, memoryview(block)[:end]))
            rest = b""
        rest += block[end:]
        if len(rest) > LONGEST_LINE:
            yield rest
            rest, overlong = b"", True
    if rest:
        yield rest


def count_bytes(block: bytes, character: str) -> int:
    """Several times faster than `bytes.count`."""
    codes, wanted = np.frombuffer(block, np.uint8), ord(character)
    return sum(int(np.count_nonzero(codes[at : at + _CACHED] == wanted)) for at in range(0, len(codes), _CACHED))


def bounded(block: bytes, width: int) -> Iterator[bytes]:
    """The block in parts of a bounded number of cells, since even an empty line makes a whole row."""
    middle = block.find(b"\n", len(block) // 2, -1) + 1 or block.rfind(b"\n", 0, -1) + 1
    if not middle or count_bytes(block, "\n") * width <= _BLOCK_CELLS:
        yield block
    elif not block.isspace():
        yield from bounded(block[:middle], width)
        yield from bounded(block[middle:], width)


@dataclass(frozen=True)
class Dialect:
    separator: str
    names: tuple[str, ...]
    quoted: bool = True
    unset: str | None = None  # What stands in a cell that has no value.

    def reader(self, lines: Iterator[str] | list[str], *, strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def split(self, block: bytes, types: Mapping[str, pl.DataType] | None = None) -> pl.DataFrame | None:
        """One row for each line, as text but for `types`; None if the lines are not that regular.

        With `types`, only those columns are read, and `OVERFLOW`.
        """
        names = [*self.names, OVERFLOW]
        wanted = {name: pl.String() for name in names} if types is None else {**types, OVERFLOW: pl.String()}
        if self.quoted and b'"' in block and f'{self.separator} "'.encode() in block[:HEAD_BYTES].replace(b'""', b""):
            return None
        # A header of our own fixes the width, and keeps Polars from taking the first bytes for compressed data.
        header = self.separator.join(map(str, range(len(names)))).encode()
        try:
            frame = pl.read_csv(
                b"\n".join((header, block)),
                separator=self.separator,
                quote_char='"' if self.quoted else None,
                schema={str(index): wanted.get(name, pl.String()) for index, name in enumerate(names)},
                columns=[index for index, name in enumerate(names) if name in wanted],
                null_values=self.unset,
                truncate_ragged_lines=True,
                encoding="utf8-lossy",
            )
        except pl.exceptions.PolarsError:
            return None
        if frame.height != count_bytes(block, "\n") + (not block.endswith(b"\n")):
            return None
        return frame.rename(lambda index: names[int(index)])

    def frame(self, rows: list[list[str]]) -> pl.DataFrame:
        """Rows from `reader`, in the shape that `split` gives."""
        width = len(self.names)
        padded = [[*row[:width], *[""] * (width - len(row)), "".join(row[width:])] for row in rows]
        frame = pl.DataFrame(padded, schema=dict.fromkeys((*self.names, OVERFLOW), pl.String), orient="row")
        return frame.select(pl.all().replace("", None))


def sniff(block: bytes) -> tuple[Dialect, bytes] | None:
    """The dialect of the table that starts in this block, and the text below its header."""
    head = block[:HEAD_BYTES]
    if b"\0" in head[:64]:
        return None
    lines = head.splitlines(keepends=True)[: _HEAD_ROWS * 4]
    text = [line.decode(errors="replace") for line in lines]
    readings = {separator: _read_head(text, separator) for separator in _SEPARATORS}
    separator = max(readings, key=lambda candidate: _regularity(readings[candidate][0]))
    rows, ends = readings[separator]
    index = find_header(rows)
    if index is None:
        return None
    header = rows[index]
    while not header[-1].strip():
        header.pop()
    if len(header) > MOST_COLUMNS:
        return None
    return Dialect(separator, tuple(unique_names(header))), block[sum(map(len, lines[: ends[index]])) :]


def _read_head(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the number of lines up to the end of each."""
    reader = csv.reader(io.StringIO("".join(lines), newline=""), delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    try:
        for row in islice(reader, _HEAD_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # The rows up to here are enough to judge this separator by.
    return rows, ends


def _regularity(rows: list[list[str]]) -> tuple[bool, int]:
    """Whether the separator splits the header as it does most rows, and into how many cells."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    index = find_header(rows)
    if index is None or not widths:
        return False, 0
    width = len(rows[index])
    return width > 1 and abs(width - widths.most_common(1)[0][0]) <= 1, width
