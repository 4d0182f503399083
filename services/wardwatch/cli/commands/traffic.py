"""Commands that read or make traffic in files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wardwatch.cli.incident_output import print_incidents
from wardwatch.cli.listing import Format
from wardwatch.cli.outputs import check_outputs
from wardwatch.cli.progress import reading, say, stages
from wardwatch.incident import DEFAULT_SITE, Incident, Severity
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch_models.errors import InputError

if TYPE_CHECKING:
    from wardwatch.cli.suppressed import Suppressed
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


@contextmanager
def _flows_of(files: Sequence[Path], stats: ReadStats) -> Iterator[Iterator["Records"]]:
    from wardwatch.traffic.timeline import read_flows

    with reading(files) as progress:
        yield read_flows(files, stats, progress)
    for warning in stats.warnings:
        say(f"warning: {warning}")
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in stats.skipped.most_common())
    say(f"Read {stats.records_read:,} records" + (f"; skipped: {skipped}." if skipped else "."))


def _scan(
    files: Sequence[Path],
    model: Path | None,
    stats: ReadStats,
    site: str,
    form: Format,
    report: Path | None,
    suppressed: "Suppressed | None" = None,
) -> list[Incident]:
    from wardwatch import scanning
    from wardwatch.traffic.activity import Activity
    from wardwatch.traffic.model import TrafficModel

    judge, activity = TrafficModel.load(model), Activity()
    allowing = (suppressed.allowlist, suppressed.note) if suppressed else ()
    with _flows_of(files, stats) as batches:
        incidents = scanning.scan(map(activity.note, batches) if report else batches, judge, site, *allowing)
        stats.warnings += suppressed.notices() if suppressed else []
    print_incidents(incidents, form)  # first, so that a full disk does not cost the result
    if report:
        from wardwatch.report import write_report

        write_report(report, incidents, stats, [path.name for path in files], activity.points(), judge.bundle.id)
        say(f"Wrote {report}")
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
    site: Annotated[str, typer.Option(help="The site to name in incidents.")] = DEFAULT_SITE,
    allowlist: Annotated[Path | None, typer.Option(help="A table of what is known to be harmless.")] = None,
) -> None:
    """Find and explain attacks in captures and flow logs. Several files are one timeline."""
    check_outputs([report, stats], [*files, *filter(None, [model, allowlist])])
    counts, suppressed = ReadStats(), None
    if allowlist:
        from wardwatch.cli.suppressed import Suppressed

        suppressed = Suppressed(allowlist)
    incidents = _scan(files, model, counts, site, form, report, suppressed)
    if stats:
        from wardwatch_models.tables.writing import replacing

        figures = counts.as_json() | ({"suppressed": suppressed.as_json()} if suppressed else {})
        with replacing(stats) as draft:
            draft.write_text(json.dumps(figures, indent=2) + "\n")
    if fail_on and any(incident.severity.rank >= fail_on.rank for incident in incidents):
        raise typer.Exit(1)


@app.command()
def flows(files: Files, out: Annotated[Path, typer.Option(help="A .csv or .parquet file.")]) -> None:
    """Write the flow table: counters for each conversation and second, and no payload."""
    from wardwatch.traffic.flow_table import write_flows

    check_outputs([out], files)
    with _flows_of(files, ReadStats()) as batches:
        rows = write_flows(batches, out)
    say(f"Wrote {rows:,} flows to {out}")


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
    say(f"Wrote {len(simulation.script.lines()):,} packets to {out}, and their attacks to {labels}")


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="The folder for the capture and the report.")] = Path("wardwatch-demo"),
    seed: Seed = 0,
) -> None:
    """Simulate a ward under attack, scan it and write a report."""
    out.mkdir(parents=True, exist_ok=True)
    simulate(out / "ward.pcap", seed=seed)
    _scan([out / "ward.pcap"], None, ReadStats(), "demo", Format.TEXT, out / "report.html")


@app.command()
def adapt(
    out: Annotated[Path, typer.Option(help="The bundle to write.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="Ordinary traffic, as 'scan' reads it.")
    ] = None,
    verdicts: Annotated[Path | None, typer.Option(help="Analysts' verdicts, from 'wardwatch verdicts'.")] = None,
    scenes: Annotated[int, typer.Option(min=200, max=50_000, help="Simulated scenes to learn from.")] = 3000,
    seed: Seed = 0,
) -> None:
    """Fit a bundle to one network, from its ordinary traffic or its analysts' verdicts, and simulated attacks."""
    if not (files or verdicts):
        raise InputError("give files of ordinary traffic, --verdicts, or both")
    from wardwatch.training.adaptation import adapted, dissent, survey
    from wardwatch.training.verdicts import read_verdicts

    check_outputs([out], [*(files or ()), *filter(None, [verdicts])])
    judged, ordinary = read_verdicts(verdicts) if verdicts else [], None
    if unused := sum(verdict.label is None for verdict in judged):
        say(f"warning: {unused:,} of {len(judged):,} verdicts have no rows or class that this release can learn")
    if files:
        with _flows_of(files, ReadStats()) as batches:
            ordinary, incidents = survey(batches, seed, judged)
        for incident in incidents:
            say(f"warning: learning as ordinary what is now a {incident.category} incident: {incident.summary}")
    with stages() as progress:
        bundle = adapted(ordinary, scenes, seed, progress, judged)
    bundle.save(out)
    for verdict in dissent(bundle, judged):
        outcome = "does not alert on the true" if verdict.is_true else "still alerts on the false"
        say(f"warning: the new bundle {outcome} incident {verdict.incident}")
    say(f"Wrote {out} ({bundle.id})")
