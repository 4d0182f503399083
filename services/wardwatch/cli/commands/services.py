"""`up`, `serve` and `sensor`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from wardwatch_models.errors import InputError

app = typer.Typer()
Listen = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Where the API listens. Default: on loopback.")]


@app.command()
def up(listen: Listen = None) -> None:
    """Run all the services in one process, with no set-up."""
    from wardwatch.runtime.host import Host, run
    from wardwatch.runtime.service import Job, installed
    from wardwatch.runtime.settings import Settings

    def announce(host: Host) -> None:
        from wardwatch.ingest.local import leave_credentials

        leave_credentials(host.runtime)
        renew = partial(leave_credentials, host.runtime, replace_revoked=False)
        host.start(Job("local credentials", host.runtime.settings.renewal_seconds(), renew))
        typer.echo(f"wardwatch is ready at {host.runtime.address}")

    run(Settings.load(listen=listen), installed(), announce)


@app.command()
def serve(service: Annotated[str, typer.Argument(help="ingest, detector, ...")], listen: Listen = None) -> None:
    """Run one service, as a cluster does."""
    from wardwatch.runtime.host import run
    from wardwatch.runtime.service import installed
    from wardwatch.runtime.settings import Settings

    if service not in installed():
        raise InputError(f"there is no service {service}; choose from {', '.join(sorted(installed()))}")
    run(
        Settings.load(listen=listen),
        [service],
        lambda host: typer.echo(f"{service} is ready at {host.runtime.address}"),
    )


@app.command()
def sensor(
    file: Annotated[list[Path] | None, typer.Option(help="A capture or log. Repeat it for one timeline.")] = None,
    interface: Annotated[str | None, typer.Option(metavar="NAME", help="Capture from a network interface.")] = None,
    follow: Annotated[Path | None, typer.Option(metavar="LOG", help="Follow a Zeek, Suricata or Argus log.")] = None,
    spool_mib: Annotated[int, typer.Option(min=1, help="Disk for what the services have not stored.")] = 1024,
) -> None:
    """Send flows to the services. With --file, exit once they have stored everything."""
    if [bool(file), interface is not None, follow is not None].count(True) != 1:
        raise InputError("give one of --file, --interface and --follow")
    from wardwatch.edge.sensor import run

    stats = run(file or interface or follow or "", spool_mib << 20)
    for warning in stats.warnings:
        typer.echo(f"wardwatch: {warning}", err=True)
    skipped = "".join(f"; {count:,} skipped: {reason}" for reason, count in stats.skipped.most_common())
    typer.echo(f"{stats.records_used:,} records used{skipped}", err=True)
