"""Prints incidents, for people or for programs."""

import json
import sys
from collections.abc import Iterable

from wardwatch.cli.listing import Format
from wardwatch.incident import Incident, Severity

_STYLES = {Severity.LOW: "dim", Severity.MEDIUM: "yellow", Severity.HIGH: "red", Severity.CRITICAL: "bold reverse red"}
_PIPED_WIDTH = 160  # columns, when there is no terminal to fit


def _print_table(incidents: list[Incident]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (
        Column("Seen (UTC)", no_wrap=True),
        Column("Incident", no_wrap=True),
        Column("What and why", overflow="fold"),
    )
    table = Table(*columns, box=box.HORIZONTALS, show_edge=False, show_lines=True, pad_edge=False)
    for incident in incidents:
        start = incident.first_seen
        when = f"{start:%Y-%m-%d}\n{start:%H:%M:%S}\nfor {incident.last_seen - start}"
        facts = " ".join([f"\n{incident.category}\n{incident.likelihood:.3f}", *incident.techniques])
        reasons = "".join(f"\n- {evidence.text}" for evidence in incident.evidence)
        table.add_row(
            Text(when),
            Text.assemble((incident.severity.upper(), _STYLES[incident.severity]), facts),
            Text.assemble((incident.summary, "bold"), reasons),
        )
    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(table)


def print_incidents(incidents: Iterable[Incident], form: Format) -> None:
    if form == Format.JSONL:
        sys.stdout.writelines(json.dumps(incident.as_json()) + "\n" for incident in incidents)
    elif listed := list(incidents):
        _print_table(listed)
    else:
        print("No incidents.")
