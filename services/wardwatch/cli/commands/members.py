"""Who may talk to the services: tokens, enrolment and revocation."""

from typing import Annotated

import typer

from wardwatch.cli.listing import Format, FormatOption, connect, show

app = typer.Typer()
members = typer.Typer(no_args_is_help=True)
app.add_typer(members, name="members", help="Invite, list and revoke the site's sensors, systems and people.")
MAX_TOKEN = 1 << 16  # characters


@members.command()
def invite(
    name: str,
    role: Annotated[str, typer.Option(help="sensor, reader, admin or site.")] = "sensor",
    hours: Annotated[float, typer.Option(min=0.01, max=720, help="How long the token can be used.")] = 24,
    site: Annotated[str, typer.Option(help="With a service's certificate: the site to invite to.")] = "",
) -> None:
    """Print a one-time token for `wardwatch enrol`."""
    from wardwatch.client.enrolment import API
    from wardwatch.v1.members_pb2 import CreateTokenRequest

    request = CreateTokenRequest(site=site, name=name, role=role.lower(), valid_seconds=int(hours * 3600))
    with connect() as client:
        typer.echo(client.stub(API).CreateToken(request).token)


@members.command("list")
def list_members(format: FormatOption = Format.TEXT) -> None:
    """List members and open tokens."""
    with connect() as client:
        show(client.members(), format, "No members.")


@members.command()
def revoke(name: str) -> None:
    """Shut a member out, also in mid-stream."""
    with connect() as client:
        client.revoke(name)
    typer.echo(f"{name} is revoked")


@members.command()
def found(site: str, name: Annotated[str, typer.Option(help="The administrator's name.")] = "admin") -> None:
    """Print a token for a site's first administrator. Run it where the ingest service runs."""
    from wardwatch.ingest.local import founding_token

    typer.echo(founding_token(site, name))


@app.command()
def enrol(
    token: Annotated[typer.FileBinaryRead, typer.Argument(help="A file with the token, or - for standard input.")],
    address: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Default: the token's.")] = None,
) -> None:
    """Exchange a one-time token for this machine's certificate."""
    from wardwatch import client
    from wardwatch.runtime.settings import Settings

    settings = Settings.load(address=address)
    text = token.read(MAX_TOKEN).replace(b"\0", b"").decode("ascii", errors="ignore")  # PowerShell saves UTF-16
    credentials = client.enrol(text, settings.home, settings.credentials, settings.address)
    who = credentials.identity()
    typer.echo(f"enrolled as {who.role} {who.name} of site {who.site}; the credentials are in {credentials.folder}")
