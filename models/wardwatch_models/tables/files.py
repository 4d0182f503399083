"""One file's cells, in frames, whatever its format. Formats are told apart by content."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from wardwatch_models.errors import InputError
from wardwatch_models.tables import delimited
from wardwatch_models.tables.delimited import OVERFLOW, Dialect
from wardwatch_models.tables.header import unique_names

LARGEST_WHOLE = 1 << 30  # For workbooks and gzipped Parquet, which cannot be streamed.
BATCH_ROWS = 65_536


def read_cells(path: Path, types: Mapping[str, pl.DataType]) -> Iterator[pl.DataFrame]:
    """At least one frame. The caller may fill `types` as it learns them, which spares text a second parse."""
    try:
        with ExitStack() as stack:
            stream: io.BufferedReader | gzip.GzipFile = stack.enter_context(path.open("rb"))
            if packed := stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            magic = stream.peek(4)[:4]
            if magic == b"PAR1":
                source = path if path.is_file() and not packed else io.BytesIO(_whole(stream))
                yield from _parquet(source)
            elif magic == b"PK\x03\x04":
                from wardwatch_models.tables.workbook import read_workbook  # Only workbooks wait for it to load.

                yield read_workbook(_whole(stream))
            else:
                yield from _text(stream, types)  # type: ignore[arg-type]
    except UnicodeDecodeError:
        raise InputError(f"{path}: not a table in UTF-8 text, Parquet or xlsx; save it as 'CSV UTF-8'") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (
        EOFError,
        zlib.error,
        gzip.BadGzipFile,
        zipfile.BadZipFile,
        csv.Error,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: damaged or cut off ({cause})") from None


def _whole(stream: io.BufferedIOBase) -> bytes:
    content = stream.read(LARGEST_WHOLE + 1)
    if len(content) > LARGEST_WHOLE:
        raise InputError(f"holds more than {LARGEST_WHOLE >> 20} MiB; save it as CSV or plain Parquet")
    return content


def _parquet(source: Path | IO[bytes]) -> Iterator[pl.DataFrame]:
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    names = unique_names(scan.collect_schema().names())
    step = BATCH_ROWS * 4
    for start in range(0, max(scan.select(pl.len()).collect().item(), 1), step):
        frame = scan.slice(start, step).collect()
        frame.columns = names
        yield frame


def _text(stream: IO[bytes], types: Mapping[str, pl.DataType]) -> Iterator[pl.DataFrame]:
    blocks = map(_checked, delimited.line_blocks(stream))
    first = next(blocks, b"")
    if not first.strip():
        raise InputError("the file is empty")
    found = delimited.sniff(first)
    if found is None:
        raise InputError(f"no row of column names (at most {delimited.MOST_COLUMNS:,}) was found")
    dialect, body = found
    parts = (part for block in chain([body], blocks) for part in delimited.bounded(block, len(dialect.names)))
    rows = 0
    for part in parts:
        frame = dialect.split(part, types) if types else None
        if frame is None:
            frame = dialect.split(part)
        if frame is None:
            frame = _irregular(dialect, part, parts)
        overlong = (frame[OVERFLOW].str.strip_chars() != "").arg_true()
        if len(overlong):
            raise InputError(f"row {rows + overlong[0] + 1:,} below the header has more cells than the header")
        rows += frame.height
        yield frame.drop(OVERFLOW)
    if not rows:
        yield dialect.frame([]).drop(OVERFLOW)


def _checked(block: bytes) -> bytes:
    if not block.isascii():
        block.decode()
    if len(block) > delimited.LONGEST_LINE and not block.endswith(b"\n"):
        raise InputError(f"a line is longer than {delimited.LONGEST_LINE >> 20} MiB")
    return block


def _irregular(dialect: Dialect, block: bytes, following: Iterator[bytes]) -> pl.DataFrame:
    """Cells with line breaks or stray quotes in them. A quoted cell may run on into the next block."""
    while True:
        try:
            return dialect.frame(list(dialect.reader(io.StringIO(block.decode(), newline=""), strict=True)))
        except csv.Error as error:
            if "expected after" in str(error) and (tight := _unpadded(block, dialect.separator)) != block:
                block = tight
            elif (
                "end of data" in str(error)
                and len(block) < 8 * delimited.BLOCK_BYTES
                and (more := next(following, b""))
            ):
                block += more
            else:
                raise InputError(f"a quoted cell is not closed properly ({error})") from None


def _unpadded(block: bytes, separator: str) -> bytes:
    return re.sub(rb'" +(?=[\r\n%b]|$)' % re.escape(separator.encode()), b'"', block)
