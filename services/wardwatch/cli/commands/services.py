"""`up` and `serve`."""

import os
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, cast

import typer

from wardwatch_models.errors import InputError

if TYPE_CHECKING:
    from wardwatch.console.service import Console

app = typer.Typer()
Listen = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Where the API listens. Default: on loopback.")]


def _introduce(console: "Console") -> None:
    """A password is shown only on a terminal: anywhere else, standard output may be a log."""
    from wardwatch.console.access.first_login import password_file

    typer.echo(f"The console is at {console.url}")
    if (file := password_file(console.parts.runtime.settings.home)).exists():
        password = file.read_text().strip() if sys.stdout.isatty() else f"in {file}"
        typer.echo(f"Sign in as admin with the one-time password {password}")


@app.command()
def up(
    listen: Listen = None,
    console: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where the console listens. Default: 127.0.0.1:8080.")
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Run as the site 'demo', with a simulated ward.")] = False,
) -> None:
    """Run all the services and the console in one process, with no set-up."""
    from wardwatch.runtime.host import Host, run
    from wardwatch.runtime.service import Job, installed
    from wardwatch.runtime.settings import Settings

    def announce(host: Host) -> None:
        from wardwatch.ingest.local import leave_credentials

        leave_credentials(host.runtime)
        renew = partial(leave_credentials, host.runtime, replace_revoked=False)
        host.start(Job("local credentials", host.runtime.settings.renewal_seconds(), renew))
        web = cast("Console", host.runtime.services["console"])
        if demo:
            from wardwatch.cli.demo_site import DemoSite

            host.start(DemoSite(web.parts).fill())
        typer.echo(f"wardwatch is ready at {host.runtime.address}")
        _introduce(web)

    if console:
        os.environ["WARDWATCH_CONSOLE_LISTEN"] = console
    run(Settings.load(listen=listen, site="demo" if demo else None), installed(), announce)


@app.command()
def serve(service: Annotated[str, typer.Argument(help="ingest, detector, ...")], listen: Listen = None) -> None:
    """Run one service, as a cluster does."""
    from wardwatch.runtime.host import Host, run
    from wardwatch.runtime.service import installed
    from wardwatch.runtime.settings import Settings

    if service not in installed():
        raise InputError(f"there is no service {service}; choose from {', '.join(sorted(installed()))}")

    def announce(host: Host) -> None:
        typer.echo(f"{service} is ready at {host.runtime.address}")
        if service == "console":
            _introduce(cast("Console", host.runtime.services[service]))

    run(Settings.load(listen=listen), [service], announce)
