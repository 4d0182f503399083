"""Times `train` and `predict` as whole processes, and compares the optimisers at an equal budget.

    WARDWATCH_DATA=FOLDER python -m bench.learning [optimisers] [wustl] [ciciomt] [large]

`large` measures the memory of training on 7 million rows, with few epochs and trees. It runs only when it is named.
"""

import gzip
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.functions import FUNCTIONS
from wardwatch_models.optimisers.search import OPTIMISERS, minimise

TABLES = {
    "wustl": ("wustl-ehms-2020.csv.gz", ["--ordered"]),
    "ciciomt": ("ciciomt2024-39-columns.csv.gz", ["--test-share", "0"]),
}
PREDICTED, LARGE = 3_000_000, 7_000_000  # rows


def timed(what: str, *arguments: str | Path, rows: int = 0) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "wardwatch", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        messages = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    seconds = time.perf_counter() - start
    rate = f"{rows / seconds:>12,.0f} rows/s" if rows else ""
    print(f"{what:<40}{seconds:>7.1f} s{usage.ru_maxrss / 1024:>8,.0f} MiB{rate}", flush=True)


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


def main() -> None:
    wanted = sys.argv[1:] or ["optimisers", *TABLES]
    if "optimisers" in wanted:
        optimisers()
    if not os.environ.get("WARDWATCH_DATA"):
        print("set WARDWATCH_DATA to time train and predict", file=sys.stderr)
        return
    tables = Path(os.environ["WARDWATCH_DATA"], "tables")
    with tempfile.TemporaryDirectory() as folder:
        model, big, out = (Path(folder, name) for name in ("model.bundle", "big.csv", "out.csv"))
        for name in (name for name in wanted if name in TABLES):
            table, options = tables / TABLES[name][0], TABLES[name][1]
            timed(f"train {name} {' '.join(options)}", "train", table, "--out", model, *options)
            timed(f"predict {name}", "predict", table, "--model", model, "--out", out)
            rows = repeated(table, big, PREDICTED)
            timed(f"predict {name}, {rows:,} rows", "predict", big, "--model", model, "--out", out, rows=rows)
        if "large" in wanted:
            rows = repeated(tables / TABLES["ciciomt"][0], big, LARGE)
            brief = ("--test-share", "0", "--set", "epochs=1", "--set", "trees=5")
            timed(f"train briefly, {rows:,} rows", "train", big, "--out", model, *brief)


if __name__ == "__main__":
    main()
