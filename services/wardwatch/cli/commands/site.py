"""What a site's people ask of the running services: incidents, devices and models."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wardwatch.cli.incident_output import print_incidents
from wardwatch.cli.listing import Format, FormatOption, connect, show
from wardwatch.incident import Severity

app = typer.Typer()
devices = typer.Typer()
models = typer.Typer(no_args_is_help=True)
app.add_typer(devices, name="devices")
app.add_typer(models, name="models", help="Push, list, promote and roll back the site's bundles.")
_DEVICE_COLUMNS = ("ip", "name", "mac", "vendor", "protocols", "last_seen", "learning", "protected", "criticality")


@app.command()
def incidents(
    format: FormatOption = Format.TEXT,
    min_severity: Annotated[Severity, typer.Option(case_sensitive=False, help="Leave out the rest.")] = Severity.LOW,
    watch: Annotated[bool, typer.Option("--watch", help="Keep printing incidents as they change.")] = False,
) -> None:
    """List the incidents that the running services hold."""
    with connect("reader") as client:
        if not watch:
            print_incidents(client.incidents(min_severity), format)
            return
        for _, incident in client.watch(0, min_severity):
            print_incidents([incident], format)
            sys.stdout.flush()


@devices.callback(invoke_without_command=True)
def list_devices(context: typer.Context, format: FormatOption = Format.TEXT) -> None:
    """List the devices that sensors have seen on the site's own networks."""
    if context.invoked_subcommand is None:
        with connect("reader") as client:
            show(client.devices(), format, "No devices yet.", _DEVICE_COLUMNS)


@devices.command()
def rate(ip: str, criticality: Annotated[Severity, typer.Argument(case_sensitive=False)]) -> None:
    """Say how critical a device is. That sets the severity of later incidents against it."""
    with connect() as client:
        device = client.set_criticality(ip, criticality)
    typer.echo(f"{device.ip} is rated {device.criticality}")


@models.command()
def push(
    bundle: Path,
    slot: Annotated[str, typer.Option(help="Default: traffic for a bundle of behaviour rows, else records.")] = "",
    and_promote: Annotated[bool, typer.Option("--promote", help="Serve it at once.")] = False,
) -> None:
    """Store a bundle and print its hash."""
    from wardwatch_models.bundle import Bundle

    content = Bundle.load(bundle).content
    with connect() as client:
        model = client.push_bundle(content, slot).model
        if and_promote:
            client.promote(model)
    typer.echo(model)


@models.command("list")
def list_bundles(format: FormatOption = Format.TEXT) -> None:
    """List the stored bundles, and which of them serve."""
    with connect("reader") as client:
        show(client.bundles(), format, "No bundles.")


@models.command()
def promote(model: Annotated[str, typer.Argument(help="The bundle's hash, or its first digits.")]) -> None:
    """Serve a stored bundle. If it cannot be loaded, the one before stays."""
    with connect() as client:
        bundle = client.promote(model)
    typer.echo(f"{bundle.slot} is served by {bundle.model}")


@models.command()
def rollback(slot: Annotated[str, typer.Option(help="The slot to wind back.")] = "traffic") -> None:
    """Undo the latest promotion."""
    with connect() as client:
        bundle = client.roll_back(slot)
    typer.echo(f"{bundle.slot} is served by {bundle.model}")
