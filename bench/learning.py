"""Times `train`, `predict` and `adapt` as whole processes, and compares the optimisers at an equal budget.

    WARDWATCH_DATA=FOLDER python -m bench.learning [optimisers] [methods] [adapt] [wustl] [ciciomt] [large]

`large` measures the memory of training on 7 million rows. It runs only when it is named.
"""

import gzip
import os
import secrets
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from bench.functions import FUNCTIONS
from bench.process import run, wardwatch
from wardwatch_models import METHODS
from wardwatch_models.optimisers.search import OPTIMISERS, minimise

TABLES = {
    "wustl": ("wustl-ehms-2020.csv.gz", ["--ordered"]),
    "ciciomt": ("ciciomt2024-39-columns.csv.gz", ["--test-share", "0"]),
}
PREDICTED, LARGE = 3_000_000, 7_000_000  # rows


def timed(what: str, *arguments: str | Path, rows: int = 0) -> None:
    cost = run(wardwatch(*arguments))
    print(f"{what:<40}{cost!s:>20}" + (f"{rows / cost.seconds:>12,.0f} rows/s" if rows else ""), flush=True)


def repeated(table: Path, path: Path, rows: int) -> int:
    """Writes the table over and over as a plain CSV file of at least this many rows, and returns how many."""
    header, _, body = gzip.decompress(table.read_bytes()).partition(b"\n")
    body = body.rstrip(b"\r\n") + b"\n"
    copies = -(-rows // body.count(b"\n"))
    with path.open("wb") as file:
        file.writelines([header + b"\n", *[body] * copies])
    return copies * body.count(b"\n")


def optimisers() -> None:
    print(f"{'Median of 3 seeds, 10 dimensions':<34}" + "".join(f"{name:>16}" for name in OPTIMISERS))
    for name, function in FUNCTIONS.items():
        medians = (
            statistics.median(
                minimise(function, [-5] * 10, [5] * 10, each, evaluations=5000, seed=seed).value for seed in range(3)
            )
            for each in OPTIMISERS
        )
        print(f"{name:<34}" + "".join(f"{median:>16.2g}" for median in medians), flush=True)


def methods(folder: Path) -> None:
    """On fresh tables of 30 columns, in which three attacks each shift a few."""
    rng, table, model = np.random.default_rng(), folder / "table.csv", folder / "model.bundle"
    shifts = rng.normal(0, 1.5, (4, 30)) * (rng.random((4, 30)) < 0.2)
    for rows in (2000, 20_000):
        y = rng.choice(4, rows, p=[0.7, 0.15, 0.1, 0.05])
        labels = np.array(["benign", "flood", "scan", "spoofing"])[y]
        pl.DataFrame(rng.lognormal(shifts[y]).round(3)).with_columns(label=labels).write_csv(table)
        for method in METHODS:
            timed(f"train {method}, {rows:,} rows", "train", table, "--method", method, "--out", model)


def adapt(folder: Path) -> None:
    capture, seed = folder / "ward.pcap", str(secrets.randbelow(10**6))
    for devices in ("30", "300"):
        run(
            wardwatch(
                "simulate", "--out", capture, "--attack=none", "--minutes=60", "--devices", devices, "--seed", seed
            )
        )
        timed(f"adapt, an hour of {devices} devices", "adapt", capture, "--out", folder / "model.bundle")


def public(name: str, folder: Path) -> None:
    if not os.environ.get("WARDWATCH_DATA"):
        print(f"set WARDWATCH_DATA to time {name}", file=sys.stderr)
        return
    file, options = TABLES["ciciomt" if name == "large" else name]
    table = Path(os.environ["WARDWATCH_DATA"], "tables", file)
    model, big, out = (folder / each for each in ("model.bundle", "big.csv", "out.csv"))
    rows = repeated(table, big, LARGE if name == "large" else PREDICTED)
    if name == "large":
        timed(f"train, {rows:,} rows", "train", big, "--out", model, *options)
        return
    timed(f"train {name} {' '.join(options)}", "train", table, "--out", model, *options)
    timed(f"predict {name}", "predict", table, "--model", model, "--out", out)
    timed(f"predict {name}, {rows:,} rows", "predict", big, "--model", model, "--out", out, rows=rows)


def main() -> None:
    parts = {"optimisers": lambda _: optimisers(), "methods": methods, "adapt": adapt}
    for name in sys.argv[1:] or [*parts, *TABLES]:
        with tempfile.TemporaryDirectory() as folder:
            parts.get(name, partial(public, name))(Path(folder))


if __name__ == "__main__":
    main()
