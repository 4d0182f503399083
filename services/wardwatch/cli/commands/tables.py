"""Commands for labelled tables and ECG records."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from wardwatch.cli.outputs import check_outputs
from wardwatch.cli.progress import say, stages
from wardwatch_models import settings
from wardwatch_models.errors import InputError

app = typer.Typer()

Files = Annotated[list[Path], typer.Argument(help="Tables, WFDB records, or folders of either.", show_default=False)]
Model = Annotated[Path, typer.Option(help="A bundle made by `train`.")]
Label = Annotated[str | None, typer.Option(help="The label column, where the layout does not give it.")]
Json = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
Report = Annotated[Path | None, typer.Option(help="Also write the report as a self-contained HTML page.")]


@app.command()
def train(
    files: Files,
    out: Annotated[Path, typer.Option(help="Where to write the bundle.")],
    label: Label = None,
    method: Annotated[settings.Method, typer.Option(help="The detector.")] = "ae-lstm",
    ordered: Annotated[bool, typer.Option("--ordered", help="Rows are in time order: use context.")] = False,
    benign: Annotated[str | None, typer.Option(help="The label of ordinary rows, if it is not recognised.")] = None,
    protocol: Annotated[
        Literal["leak-free", "paper"], typer.Option(help="`paper` keeps leaks in, and takes the paper's settings.")
    ] = "leak-free",
    group: Annotated[str | None, typer.Option(help="A column, such as the patient, that no split may divide.")] = None,
    keep: Annotated[list[str] | None, typer.Option(help="Use this column though it looks like a leak.")] = None,
    drop: Annotated[list[str] | None, typer.Option(help="Leave this column out.")] = None,
    leave_out: Annotated[list[str] | None, typer.Option(help="Only test on this attack class.")] = None,
    test_share: Annotated[
        float | None, typer.Option(help="Share of rows to test a first fit on; 0 skips it.", show_default="0.2")
    ] = None,
    max_rows: Annotated[int, typer.Option(min=100, help="Sample the commonest classes down to this.")] = 400_000,
    tune: Annotated[bool, typer.Option("--tune", help="Search for better settings first.")] = False,
    tune_seconds: Annotated[float, typer.Option(min=1, max=604_800, help="The time budget of --tune.")] = 120,
    optimiser: Annotated[
        Literal["particle-swarm", "spider-monkey", "random"] | None,
        typer.Option(help="The search of --tune.", show_default="spider-monkey for elm, else particle-swarm"),
    ] = None,
    setting: Annotated[list[str] | None, typer.Option("--set", help="Change a setting, as NAME=VALUE.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 2, help="The same seed gives the same bundle.")] = 0,
    as_json: Json = False,
    report: Report = None,
) -> None:
    """Train a model on labelled data, and test it on rows that it has not seen."""
    from wardwatch_models.settings import parse_changes

    check_outputs([out, report], files)
    changes = parse_changes(setting or [])

    from wardwatch_models.records import training
    from wardwatch_models.records.dataset import Choices

    choices = Choices(benign, ordered, protocol, group, keep or (), drop or (), leave_out or ())
    plan = training.Plan(method, seed, test_share, True, max_rows, tune_seconds if tune else 0, optimiser, changes)
    with stages() as progress:
        bundle = training.train(files, label, choices, plan, progress, say)
    bundle.save(out)
    say(f"wrote {out} ({bundle.id})")
    if "test" in bundle.metrics:
        _present(bundle.metrics["test"], as_json, report, said=bundle.metadata["records"]["warnings"])
    elif as_json or report:
        say("there is no report, because no rows were tested on")


@app.command()
def predict(
    files: Files, model: Model, out: Annotated[Path, typer.Option(help="A .csv, .tsv or .parquet file to write.")]
) -> None:
    """Write a prediction and an attack likelihood for every row."""
    from wardwatch_models.bundle import Bundle
    from wardwatch_models.records.predicting import predictions
    from wardwatch_models.tables.writing import write_table

    check_outputs([out], [*files, model])
    notes: list[str] = []
    rows = write_table(predictions(Bundle.load(model), files, notes), out)
    for note in notes:
        say(note)
    say(f"wrote {rows:,} predictions to {out}")


@app.command()
def evaluate(
    files: Files,
    model: Model,
    label: Annotated[str | None, typer.Option(help="The label column, if it had another name in training.")] = None,
    detect_peaks: Annotated[
        bool, typer.Option("--detect-peaks", help="ECG: find the beats, and use the annotations only as the truth.")
    ] = False,
    as_json: Json = False,
    report: Report = None,
) -> None:
    """Score a model against labels."""
    from wardwatch_models.bundle import Bundle
    from wardwatch_models.evaluation import evaluating

    check_outputs([report], [*files, model])
    _present(evaluating.evaluate(Bundle.load(model), files, label, detect_peaks), as_json, report)


@app.command()
def graph(
    model: Annotated[Path, typer.Option(help="Any bundle.")],
    out: Annotated[Path, typer.Option(help="A .graphml file, or an .html page that works offline.")],
) -> None:
    """Export a model's weighted knowledge graph."""
    from wardwatch_models.bundle import Bundle
    from wardwatch_models.pages.graph import render_graph

    if out.suffix.lower() not in (".graphml", ".html", ".htm"):
        raise InputError(f"{out}: name a .graphml or an .html file")
    check_outputs([out], [model])
    knowledge = Bundle.load(model).graph
    _write(out, knowledge.graphml() if out.suffix.lower() == ".graphml" else render_graph(knowledge))


def _present(result: dict[str, Any], as_json: bool, page: Path | None, said: Sequence[str] = ()) -> None:

    from wardwatch_models.evaluation.terminal import show

    for warning in result["warnings"]:
        if warning not in said:
            say(warning)
    if page:
        from wardwatch_models.pages.evaluation import render_evaluation

        _write(page, render_evaluation(result))
    if as_json:
        typer.echo(json.dumps(result))
    else:
        show(result)


def _write(path: Path, text: str) -> None:
    from wardwatch_models.tables.writing import replacing

    with replacing(path) as draft:
        draft.write_text(text, "utf-8")
    say(f"wrote {path}")
