"""The report as a terminal shows it."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wardwatch_models.text import printable

_WEIGHTS = 8
_MATRIX = 12  # classes; a wider confusion matrix is left to the JSON and HTML reports


def show(result: dict[str, Any]) -> None:
    console = Console(highlight=False, markup=False, emoji=False)

    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style))

    def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for at, name in enumerate(header):
            grid.add_column(Text(printable(name)), justify="right" if at else "left", overflow="fold")
        for row in rows:
            grid.add_row(*(Text(_cell(value)) for value in row))
        console.print("", grid, "")

    def figures(title: str, values: dict[str, Any], names: str) -> None:
        say(f"{title}: " + ", ".join(f"{name} {_cell(values[name.lower()])}" for name in names.split()))

    say(f"{result['method']} on {result['data']}: {result['rows']:,} rows, {result['protocol']} protocol", "bold")
    if result["split"]:
        say(f"Tested on {result['split']}.")
    table(
        ("Model", "Accuracy", "Macro-F1", "Attack F1"),
        ((row["name"], row["accuracy"], row["macro_f1"], row["attack_f1"]) for row in result["comparison"]),
    )
    columns = ("rows", "precision", "recall", "f1", "auc")
    table(
        ("Class", "Rows", "Precision", "Recall", "F1", "AUC"),
        ((name, *(row[column] for column in columns)) for name, row in result["per_class"].items()),
    )
    if len(result["classes"]) <= _MATRIX:
        rows = zip(result["classes"], result["confusion"], strict=True)
        table(("True \\ predicted", *result["classes"]), ((name, *counts) for name, counts in rows))
    if result["unseen_families"]:
        table(
            ("Never trained on", "Rows", "Called an attack", "Alarms", "Anomalous"),
            ((name, *row.values()) for name, row in result["unseen_families"].items()),
        )
    table(
        ("Heaviest features", "Weight"),
        ((row["feature"], row["weight"]) for row in result["feature_weights"][:_WEIGHTS]),
    )

    figures("All classes", result, "MCC kappa AUC")
    figures("Attack against benign", result["attack"], "accuracy precision recall F1 specificity FPR FDR PPR AUC")
    alarms = result["alarms"]
    say(
        f"At a likelihood of {alarms['threshold']}: {alarms['false_alarms']:,} false alarms in "
        f"{alarms['benign_rows']:,} benign rows; {alarms['detected']:,} of {alarms['attack_rows']:,} attack rows found"
    )
    figures("Calibration", result["calibration"], "error Brier")
    say(f"Robustness: {_cell(result['robustness']['score'])} of verdicts survive {result['robustness']['bound']}")
    for part, values in result.get("ecg", {}).items():
        say(f"ECG {part}: " + ", ".join(f"{name.replace('_', ' ')} {_cell(value)}" for name, value in values.items()))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return printable(value)
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.4f}"
