"""`allowlist`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wardwatch.cli.durations import DURATION, seconds_of
from wardwatch.cli.listing import Format, FormatOption, connect, show
from wardwatch.cli.outputs import check_outputs
from wardwatch_models.errors import InputError

if TYPE_CHECKING:
    from wardwatch.likelihood.allowlist import Allowance

app = typer.Typer()
allowlist = typer.Typer()
app.add_typer(allowlist, name="allowlist")

_SHOWN = ("id", "source", "target", "categories", "expires", "expired", "suppressed_incidents", "added_by", "reason")


@contextmanager
def _service(role: str = "admin") -> Iterator[tuple[Any, Any]]:
    """A stub, and the module of its messages."""
    from wardwatch.v1 import allowlist_pb2 as pb

    with connect(role) as client:
        yield client.stub(pb.DESCRIPTOR.services_by_name["AllowlistService"]), pb


def _listed() -> Sequence[Any]:
    with _service("reader") as (stub, pb):
        return stub.ListAllowances(pb.ListAllowancesRequest()).allowances


def _add(entries: Sequence["Allowance"]) -> Sequence[Any]:
    with _service() as (stub, pb):
        return stub.AddAllowances(pb.AddAllowancesRequest(allowances=map(vars, entries))).allowances


@allowlist.callback(invoke_without_command=True)
def list_entries(context: typer.Context, format: FormatOption = Format.TEXT) -> None:
    """List and change what the services take for harmless, such as the site's own scanner."""
    if context.invoked_subcommand is None:
        show(_listed(), format, "The allowlist is empty.", _SHOWN)


@allowlist.command()
def add(
    source: Annotated[str, typer.Argument(help="An address, a subnet or a MAC.")],
    reason: Annotated[str, typer.Option(help="Why it is harmless.")],
    category: Annotated[list[str] | None, typer.Option(help="Repeat it for several. Default: all.")] = None,
    target: Annotated[str, typer.Option(help="Only towards this address, subnet or MAC.")] = "",
    expires: Annotated[str, typer.Option(help="A length of time, a date such as 2030-03-01, or 'never'.")] = "90d",
) -> None:
    """Add an entry and print its id."""
    from wardwatch.likelihood.allowlist import Allowance
    from wardwatch.likelihood.allowlist_file import expiry_of

    now = datetime.now(UTC).replace(microsecond=0)
    end = now + timedelta(seconds=seconds_of(expires)) if DURATION.fullmatch(expires) else expiry_of(expires)
    entry = Allowance.checked(source, target, category or (), reason, end)
    if entry.has_expired():
        raise InputError(f"expires: {expires} is past")
    typer.echo(_add([entry])[0].id)


@allowlist.command()
def remove(id: str) -> None:
    """Remove an entry. What it covered alerts again at once."""
    with _service() as (stub, pb):
        stub.RemoveAllowance(pb.RemoveAllowanceRequest(id=id))
    typer.echo(f"Removed {id}", err=True)


@allowlist.command("import")
def import_file(file: Path) -> None:
    """Add all the entries of a table, or none. Entries that it lacks stay."""
    from wardwatch.likelihood.allowlist_file import read_allowlist

    show(_add(read_allowlist(file)), Format.TEXT, "The file has no entries.", _SHOWN)


@allowlist.command()
def export(file: Path) -> None:
    """Write the table that `import` and `scan --allowlist` read."""
    from wardwatch.likelihood.allowlist import Allowance
    from wardwatch.likelihood.allowlist_file import write_allowlist

    check_outputs([file])
    ends = [(one, one.expires.ToDatetime(UTC) if one.HasField("expires") else None) for one in _listed()]
    entries = (Allowance(one.source, one.target, tuple(one.categories), one.reason, end) for one, end in ends)
    typer.echo(f"Wrote {write_allowlist(entries, file):,} entries to {file}", err=True)
