"""Writing frames to a CSV or Parquet file that is either complete or not there."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from wardwatch_models.errors import InputError

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block ends well."""
    if path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout, must stay what it is.
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        draft.touch(mode=target.stat().st_mode & 0o777 if target.exists() else 0o666, exist_ok=False)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except pl.exceptions.ComputeError as error:  # Polars reports a failed Parquet write as text.
        if not (found := re.search(r"os error (\d+)", str(error))):
            raise
        raise OSError(int(found[1]), os.strerror(int(found[1])), str(path)) from None
    except OSError as error:
        if error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror or str(error), str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_table(frames: Iterable[pl.DataFrame], path: Path) -> int:
    """Streams at least one frame to Parquet or, under any other name, to CSV. Returns the number of rows."""
    if path.suffix.lower() in (".xlsx", ".xls", ".gz", ".json", ".jsonl"):
        raise InputError(f"{path}: cannot write {path.suffix} files; name a .csv, .tsv or .parquet file")
    with replacing(path) as draft:
        if path.suffix.lower() in (".parquet", ".pq"):
            return _write_parquet(frames, draft)
        rows = 0
        with draft.open("wb") as file:
            for index, frame in enumerate(frames):
                _inert(frame).write_csv(
                    file,
                    include_header=index == 0,
                    separator="\t" if path.suffix.lower() == ".tsv" else ",",
                    datetime_format="%Y-%m-%dT%H:%M:%S%.fZ",
                )
                rows += frame.height
        return rows


def _write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> int:
    # Polars pulls rows into a file and cannot be pushed to, so the frames wait on disk.
    with TemporaryDirectory(prefix=".parts-", dir=path.parent) as folder:
        parts, rows = [], 0
        for index, frame in enumerate(frames):
            parts.append(Path(folder, f"{index}.parquet"))
            frame.write_parquet(parts[-1], compression="lz4", statistics=False)
            rows += frame.height
        pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(path)
    return rows


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""

    def guard(text: pl.Expr) -> pl.Expr:
        return pl.when(text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)).then("'" + text).otherwise(text)

    texts = (index for index, kind in enumerate(frame.dtypes) if kind in (pl.String, pl.Categorical, pl.Enum))
    frame = frame.with_columns(guard(pl.nth(n).cast(pl.String)).alias(frame.columns[n]) for n in texts)
    frame.columns = pl.DataFrame({"name": frame.columns}).select(guard(pl.first())).to_series().to_list()
    return frame
