"""The console's logins, for whoever runs the services. These commands go straight to the database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from wardwatch.console.access.roles import Person
    from wardwatch.console.access.users import Users

app = typer.Typer()
users = typer.Typer(no_args_is_help=True)
app.add_typer(users, name="users", help="Manage the console's logins, on a machine that runs the services.")


@contextmanager
def _users() -> Iterator[tuple["Users", "Person"]]:
    from wardwatch.console.access.users import OPERATOR, Users
    from wardwatch.runtime.database import Database
    from wardwatch.runtime.settings import Settings

    settings = Settings.load()
    with closing(Database(settings.database())) as database:
        database.migrate()
        yield Users(database, settings.site), OPERATOR


@users.command()
def add(
    name: str, roles: Annotated[list[str], typer.Argument(help="Such as analyst:site-a, or 'admin:*' for all sites.")]
) -> None:
    """Add a login, and print its one-time password."""
    from wardwatch.console.access.roles import highest, parse_grant

    grants = highest(map(parse_grant, roles))
    with _users() as (logins, operator):
        typer.echo(logins.add(name, grants, operator))


@users.command()
def reset(name: str) -> None:
    """Print a new one-time password for a login. This also enables it, and ends its sessions and tokens."""
    with _users() as (logins, operator):
        password = logins.reset(name, operator)
        logins.change(name, operator, disabled=False)
    typer.echo(password)


@users.command()
def disable(name: str) -> None:
    """Refuse a login from now on, and end its sessions and tokens."""
    with _users() as (logins, operator):
        logins.change(name, operator, disabled=True)


@users.command("list")
def list_users() -> None:
    """List the logins and their roles."""
    from wardwatch.console.access.roles import ALL_SITES

    with _users() as (logins, _):
        for user in logins.at(ALL_SITES):
            roles = ",".join(f"{role}:{site}" for site, role in user.grants.items()) or "-"
            typer.echo(f"{user.name}\t{roles}\t{'disabled' if user.disabled else 'enabled'}")
