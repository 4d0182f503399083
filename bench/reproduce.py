"""Reruns the published results, under each paper's protocol and leak-free, and prints them as Markdown tables.

    WARDWATCH_DATA=FOLDER python -m bench.reproduce [STUDY...]

It exits with status 1 if a mean falls short of its target.
"""

import os
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from wardwatch_models import METHODS, Choices, Plan, evaluate, predict, train
from wardwatch_models.records.sampling import draw
from wardwatch_models.records.training import MOST_ROWS, load
from wardwatch_models.training.splits import positions

SEEDS = (0, 1, 2)
DS1 = (101, 106, 108, 109, 112, 114, 115, 116, 118, 119, 122, 124, 201, 203, 205, 207, 208, 209, 215, 220, 223, 230)
PAPER = Choices(protocol="paper")
TARGETS = {
    ("wustl", "`ae-lstm`", "Macro-F1"): 0.97,
    ("wustl", "`ae-lstm`", "Spoofing F1"): 0.92,
    **{("wustl", f"`{method}`", "Macro-F1"): 0.90 for method in METHODS if method != "ae-lstm"},
    **{("wustl", f"`{method}`", "Macro-F1, detector alone"): 0.90 for method in METHODS},
    ("wustl-paper", "`ae-lstm`", "Accuracy"): 0.9998,
    ("ciciomt", "`ae-lstm`", "Macro-F1"): 0.91,
    ("ciciomt-distinct", "`ae-lstm`", "Macro-F1"): 0.91,
    ("mitbih", "`elm`, annotated peaks", "F1"): 0.80,
    ("mitbih", "`elm`, annotated peaks", "AUC"): 0.97,
    ("mitbih-paper", "`elm`", "Accuracy"): 0.981,
}

Rows = Iterator[tuple[str, dict[str, float]]]


def rival(result: dict[str, Any], name: str) -> dict[str, Any]:
    return next(row for row in result["comparison"] if row["name"] == name)


def multiclass(result: dict[str, Any]) -> dict[str, float]:
    return {
        "Accuracy": result["accuracy"],
        "Binary accuracy": result["attack"]["accuracy"],
        "Macro-F1": result["macro_f1"],
        "Macro-F1, detector alone": rival(result, "Detector alone")["macro_f1"],
        "Macro-F1, plain XGBoost": rival(result, "Plain XGBoost")["macro_f1"],
    }


def binary(result: dict[str, Any]) -> dict[str, float]:
    return {
        "Accuracy": result["accuracy"],
        "F1": result["attack"]["f1"],
        "AUC": result["attack"]["auc"],
        "F1, detector alone": rival(result, "Detector alone")["attack_f1"],
        "F1, plain XGBoost": rival(result, "Plain XGBoost")["attack_f1"],
    }


def wustl_halves(data: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    table = pl.read_csv(data / "tables/wustl-ehms-2020.csv.gz", infer_schema=False)
    cut = int(0.7 * table.height)
    return table[:cut], table[cut:]


def wustl(data: Path, seed: int) -> Rows:
    """WUSTL-EHMS-2020, leak-free, with context: the first 70% of the rows against the rest"""
    first, rest = wustl_halves(data)
    for method in METHODS:
        bundle = train(first, choices=Choices(ordered=True), plan=Plan(method, seed, test_share=0))
        result = evaluate(bundle, rest)
        if not predict(bundle, rest.with_columns(SrcMac=pl.col("SrcMac").reverse())).equals(predict(bundle, rest)):
            sys.exit(f"changing the MAC column changed a prediction of {method}")
        yield f"`{method}`", multiclass(result) | {"Spoofing F1": result["per_class"]["Spoofing"]["f1"]}


def wustl_paper(data: Path, seed: int) -> Rows:
    """WUSTL-EHMS-2020, the papers' protocol: every column, a random split"""
    for method in ("ae-lstm", "efl-lstm"):
        bundle = train(data / "tables/wustl-ehms-2020.csv.gz", choices=PAPER, plan=Plan(method, seed, refit=False))
        yield f"`{method}`", multiclass(bundle.metrics["test"])


def ciciomt(data: Path, seed: int) -> Rows:
    """CICIoMT2024 (39 columns), six classes, leak-free: 80% against 20%, neighbours and duplicates on one side"""
    path = data / "tables/ciciomt2024-39-columns.csv.gz"
    table = pl.read_csv(path, infer_schema=False)
    test = draw(load(path, None, Choices(), lambda message: None), MOST_ROWS, 0.2, seed).test
    bundle = train(table.filter(~test), plan=Plan(seed=seed, test_share=0))
    yield "`ae-lstm`", multiclass(evaluate(bundle, table.filter(test)))


def ciciomt_distinct(data: Path, seed: int) -> Rows:
    """CICIoMT2024 (39 columns), six classes, duplicates removed: a random 80% of each class against the rest"""
    table = pl.read_csv(data / "tables/ciciomt2024-39-columns.csv.gz", infer_schema=False)
    table = table.unique(table.columns[:39], keep="first", maintain_order=True)
    test = positions(table["category"].rank("dense").to_numpy(), None, seed) >= 0.8
    bundle = train(table.filter(~test), plan=Plan(seed=seed, test_share=0))
    yield "`ae-lstm`", multiclass(evaluate(bundle, table.filter(test)))


def ciciomt_paper(data: Path, seed: int) -> Rows:
    """CICIoMT2024 (39 columns), six classes, the paper's protocol: a random split"""
    bundle = train(data / "tables/ciciomt2024-39-columns.csv.gz", choices=PAPER, plan=Plan(seed=seed, refit=False))
    yield "`ae-lstm`", multiclass(bundle.metrics["test"])


def mitbih(data: Path, seed: int) -> Rows:
    """MIT-BIH Arrhythmia, normal against abnormal beats, leak-free: DS1 against DS2"""
    headers = [header for header in sorted((data / "mitdb").glob("*.hea")) if header.stem != "202"]
    first, second = ([header for header in headers if (int(header.stem) in DS1) == side] for side in (True, False))
    bundle = train(first, plan=Plan("elm", seed, test_share=0))
    yield "`elm`, annotated peaks", binary(evaluate(bundle, second))
    yield "`elm`, detected peaks", binary(evaluate(bundle, second, detect_peaks=True))


def mitbih_paper(data: Path, seed: int) -> Rows:
    """MIT-BIH Arrhythmia, the paper's protocol: a random split of all beats"""
    yield "`elm`", binary(train(data / "mitdb", choices=PAPER, plan=Plan("elm", seed, refit=False)).metrics["test"])


def unseen(data: Path, seed: int) -> Rows:
    """WUSTL-EHMS-2020 as above with `ae-lstm`, and one attack family left out of training"""
    first, rest = wustl_halves(data)
    for family in ("Data Alteration", "Spoofing"):
        choices = Choices(ordered=True, leave_out=[family])
        found = evaluate(train(first, choices=choices, plan=Plan(seed=seed, test_share=0)), rest)["unseen_families"]
        names = {"Called an attack": "detected", "Likelihood of 0.9 or more": "alarms", "Anomalous": "anomalous"}
        yield family, {name: found[family][key] for name, key in names.items()}


STUDIES: dict[str, Callable[[Path, int], Rows]] = {
    study.__name__.replace("_", "-"): study
    for study in (wustl, ciciomt, ciciomt_distinct, mitbih, wustl_paper, mitbih_paper, ciciomt_paper, unseen)
}


def run(name: str, data: Path) -> list[str]:
    """Prints one study's table, and returns the targets that it missed."""
    runs: dict[str, list[dict[str, float]]] = defaultdict(list)
    for seed in SEEDS:
        for row, figures in STUDIES[name](data, seed):
            print(f"{name}, seed {seed}, {row}: {figures}", file=sys.stderr, flush=True)
            runs[row].append(figures)
    columns, missed = list(next(iter(runs.values()))[0]), []
    print(f"\n{STUDIES[name].__doc__}\n\n| | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for row, seeds in runs.items():
        values = {column: [figures[column] for figures in seeds] for column in columns}
        cells = (f"{statistics.mean(each):.4f} ± {statistics.stdev(each):.4f}" for each in values.values())
        print(f"| {row} | {' | '.join(cells)} |", flush=True)
        for column, each in values.items():
            if statistics.mean(each) < (target := TARGETS.get((name, row, column), 0)):
                missed.append(f"{name}, {row}: {column} is {statistics.mean(each):.4f}, below {target}")
    return missed


def main() -> None:
    names = sys.argv[1:] or list(STUDIES)
    if not os.environ.get("WARDWATCH_DATA") or set(names) - set(STUDIES):
        sys.exit(f"set WARDWATCH_DATA to the folder of public data, and name any of: {', '.join(STUDIES)}")
    if missed := [miss for name in names for miss in run(name, Path(os.environ["WARDWATCH_DATA"]))]:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
