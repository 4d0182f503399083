"""`sensor`."""

from pathlib import Path
from typing import Annotated

import typer

from wardwatch_models.errors import InputError

app = typer.Typer()


@app.command()
def sensor(
    file: Annotated[list[Path] | None, typer.Option(help="A capture or log. Repeat it for one timeline.")] = None,
    interface: Annotated[str | None, typer.Option(metavar="NAME", help="Capture from a network interface.")] = None,
    follow: Annotated[Path | None, typer.Option(metavar="LOG", help="Follow a Zeek, Suricata or Argus log.")] = None,
    spool_mib: Annotated[int, typer.Option(min=1, help="Disk for what the services have not stored.")] = 1024,
    gateway: Annotated[bool, typer.Option("--gateway", help="Apply the site's blocks with nftables.")] = False,
) -> None:
    """Send flows to the services. With --file, exit once they have stored everything."""
    if [bool(file), interface is not None, follow is not None].count(True) != 1:
        raise InputError("give one of --file, --interface and --follow")
    if gateway and file:
        raise InputError("--gateway needs a sensor that keeps running: use --interface or --follow")
    from wardwatch.edge.sensor import run

    stats = run(file or interface or follow or "", spool_mib << 20, gateway)
    for warning in stats.warnings:
        typer.echo(f"wardwatch: {warning}", err=True)
    skipped = "".join(f"; {count:,} skipped: {reason}" for reason, count in stats.skipped.most_common())
    typer.echo(f"{stats.records_used:,} records used{skipped}", err=True)
