"""How fast, and in how much memory, a table of 45 number columns and a label is read in each format."""

import argparse
import gzip
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from wardwatch_models.tables.reading import read_batches, read_table

COLUMNS = [f"feature {n}" for n in range(45)]
PART = 50_000  # Distinct rows, which are repeated to make the table.


def part(seed: int) -> pl.DataFrame:
    """Like CICIoMT2024: a third of the columns have 16 digits, and the others are short."""
    random = np.random.default_rng(seed)
    values = random.exponential(100, (PART, len(COLUMNS)))
    values[:, 15:] = (values[:, 15:] / 100).round(1)
    return pl.DataFrame(values, COLUMNS).with_columns(label=random.choice(["Benign", "DoS", "Recon"], PART))


def write(path: Path, rows: pl.DataFrame, repeats: int) -> None:
    if path.suffix == ".parquet":
        pl.concat([rows.lazy()] * repeats).sink_parquet(path)
        return
    style = {"separator": ";", "decimal_comma": True} if "commas" in path.name else {}
    header, _, body = rows.write_csv(**style).encode().partition(b"\n")  # type: ignore[call-overload]
    pieces = [gzip.compress(text, 1) if path.suffix == ".gz" else text for text in (header + b"\n", body)]
    with path.open("wb") as file:
        file.writelines([pieces[0], *[pieces[1]] * repeats])


def measure(path: Path, whole: bool) -> tuple[float, float]:
    """Rows a second, and the process's peak memory in MiB."""
    start = time.perf_counter()
    rows = read_table(path).frame.height if whole else sum(map(len, read_batches(path, COLUMNS)))
    rate = rows / (time.perf_counter() - start)
    return rate, int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=time.time_ns() % 1_000_000)
    parser.add_argument("files", nargs="*", default=["table.csv", "table.csv.gz", "commas.csv", "table.parquet"])
    options = parser.parse_args()
    rows = part(options.seed)
    print(f"{options.rows:,} rows, seed {options.seed}")
    for name in options.files:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, name), rows, max(options.rows // PART, 1))
            for whole in (True, False):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                    rate, peak = fresh.submit(measure, Path(folder, name), whole).result()
                print(f"{name:<15}{'whole' if whole else 'in batches':<12}{rate:>12,.0f} rows/s{peak:>8,.0f} MiB")


if __name__ == "__main__":
    main()
