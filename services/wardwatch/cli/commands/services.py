"""`up` and `serve`."""

from functools import partial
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
