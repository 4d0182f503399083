"""Commands that read or make traffic in files."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wardwatch.cli.incident_output import print_incidents
from wardwatch.cli.listing import Format
from wardwatch.cli.outputs import check_outputs
from wardwatch.cli.progress import reading, stages
from wardwatch.incident import Incident, Severity
from wardwatch.traffic.readers.stats import ReadStats

if TYPE_CHECKING:
    from wardwatch.traffic.records import Records

app = typer.Typer()

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="Captures or flow logs, also gzipped; - for standard input.", show_default=False
    ),
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]

_DEMO_ATTACKS = ["port_scan", "password_guessing", "arp_spoofing", "distributed_flood", "slowite", "exfiltration"]


def _say(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def _flows_of(files: Sequence[Path], stats: ReadStats) -> Iterator[Iterator["Records"]]:
    from wardwatch.traffic.timeline import read_flows

    with reading(files) as progress:
        yield read_flows(files, stats, progress)
    for warning in stats.warnings:
        _say(f"warning: {warning}")
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in stats.skipped.most_common())
    _say(f"Read {stats.records_read:,} records" + (f"; skipped: {skipped}." if skipped else "."))


def _scan(
    files: Sequence[Path], model: Path | None, report: Path | None, stats: ReadStats, site: str
) -> list[Incident]:
    from wardwatch import scanning
    from wardwatch.traffic.activity import Activity
    from wardwatch.traffic.model import TrafficModel

    judge, activity = TrafficModel.load(model), Activity()
    with _flows_of(files, stats) as batches:
        incidents = scanning.scan(map(activity.note, batches) if report else batches, judge, site)
    if report:
        from wardwatch.report import write_report

        write_report(report, incidents, stats, [path.name for path in files], activity.points(), judge.bundle.id)
        _say(f"Wrote {report}")
    return incidents


@app.command()
def scan(
    files: Files,
    model: Annotated[Path | None, typer.Option(help="A bundle from 'adapt', in place of the shipped one.")] = None,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    report: Annotated[Path | None, typer.Option(help="Write a self-contained HTML report.")] = None,
    stats: Annotated[Path | None, typer.Option(help="Write, as JSON, how many records were used and skipped.")] = None,
    fail_on: Annotated[
        Severity | None, typer.Option(case_sensitive=False, help="Exit with 1 if an incident is this severe or worse.")
    ] = None,
    site: Annotated[str, typer.Option(help="The site to name in incidents.")] = "local",
) -> None:
    """Find and explain attacks in captures and flow logs. Several files are one timeline."""
    check_outputs([report, stats], [*files, *filter(None, [model])])
    counts = ReadStats()
    incidents = _scan(files, model, report, counts, site)
    if stats:
        stats.write_text(json.dumps(counts.as_json(), indent=2) + "\n")
    print_incidents(incidents, form)
    if fail_on and any(incident.severity.rank >= fail_on.rank for incident in incidents):
        raise typer.Exit(1)


@app.command()
def flows(files: Files, out: Annotated[Path, typer.Option(help="A .csv or .parquet file.")]) -> None:
    """Write the flow table: counters for each conversation and second, and no payload."""
    from wardwatch.traffic.flow_table import write_flows

    check_outputs([out], files)
    with _flows_of(files, ReadStats()) as batches:
        rows = write_flows(batches, out)
    _say(f"Wrote {rows:,} flows to {out}")


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(help="A .pcap file. Its labels go beside it, in .labels.jsonl.")],
    devices: Annotated[int, typer.Option(min=1, help="Monitors and pumps; servers and desktops come on top.")] = 60,
    minutes: Annotated[float, typer.Option(min=1)] = 15,
    attack: Annotated[
        list[str] | None,
        typer.Option(help="An attack to play, 'all', or 'none' for an ordinary day. Repeat it for several."),
    ] = None,
    snap_length: Annotated[int, typer.Option(min=96, max=65535, help="Bytes kept of each packet.")] = 256,
    seed: Seed = 0,
) -> None:
    """Write a labelled capture of a simulated ward. Nothing is sent on any interface."""
    from wardwatch.traffic.simulator import captures

    check_outputs([out])
    simulation = captures.simulate(devices, minutes, attack or _DEMO_ATTACKS, seed)
    labels = simulation.write(out, snap_length)
    _say(f"Wrote {len(simulation.script.lines()):,} packets to {out}, and their attacks to {labels}")


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="The folder for the capture and the report.")] = Path("wardwatch-demo"),
    seed: Seed = 0,
) -> None:
    """Simulate a ward under attack, scan it and write a report."""
    out.mkdir(parents=True, exist_ok=True)
    simulate(out / "ward.pcap", seed=seed)
    print_incidents(_scan([out / "ward.pcap"], None, out / "report.html", ReadStats(), "demo"), Format.TEXT)


@app.command()
def adapt(
    files: Files,
    out: Annotated[Path, typer.Option(help="The bundle to write.")],
    scenes: Annotated[int, typer.Option(min=200, max=50_000, help="Simulated scenes to learn from.")] = 3000,
    seed: Seed = 0,
) -> None:
    """Fit a bundle to one network, from its ordinary traffic and simulated attacks."""
    from wardwatch.training.adaptation import adapted, survey

    check_outputs([out], files)
    with _flows_of(files, ReadStats()) as batches:
        ordinary, incidents = survey(batches, seed)
    for incident in incidents:
        _say(f"warning: learning as ordinary what is now a {incident.category} incident: {incident.summary}")
    with stages() as progress:
        bundle = adapted(ordinary, scenes, seed, progress)
    bundle.save(out)
    _say(f"Wrote {out} ({bundle.id})")
