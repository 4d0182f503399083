"""Bounds on wrong passwords, counted in the database so that all replicas share them.

An attempt is counted before its password is checked, so guesses sent side by side gain nothing. The tightest bound is
on one address guessing at one login: a stranger who reaches it has not locked the owner out.
"""

import hashlib
import math
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_address, ip_network

import sqlalchemy as sa

from wardwatch.console.tables import guesses
from wardwatch.runtime.database import Database, insert
from wardwatch.runtime.errors import ExhaustedError
from wardwatch.runtime.tables import now

WINDOW = timedelta(minutes=15)
PER_PAIR, PER_LOGIN, PER_ADDRESS = 5, 50, 100


def _origin(address: str) -> str:
    """One IPv6 machine has a whole /64."""
    with suppress(ValueError):
        parsed = ip_address(address)
        if parsed.version == 6:
            return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address


def _login(name: str) -> str:
    """People type passwords into the name's field, so it is not stored."""
    return f"login/{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:16]}/"


def _limits(name: str, address: str) -> dict[str, int]:
    """In one order everywhere, so that row locks cannot deadlock."""
    origin = _origin(address)
    return {f"address/{origin}": PER_ADDRESS, _login(name): PER_LOGIN, _login(name) + origin: PER_PAIR}


def charge(database: Database, name: str, address: str) -> None:
    """Raises ExhaustedError, and counts nothing, once a bound has been reached."""
    moment = now()
    is_over = guesses.c.until <= moment
    with database.write() as connection:
        fresh = insert(connection, guesses).values(failures=1, until=moment + WINDOW)
        again = {
            "failures": sa.case((is_over, 1), else_=guesses.c.failures + 1),
            "until": sa.case((is_over, fresh.excluded.until), else_=guesses.c.until),
        }
        for key, limit in _limits(name, address).items():
            counted = fresh.values(key=key).on_conflict_do_update(index_elements=["key"], set_=again)
            row = connection.execute(counted.returning(guesses)).one()
            if row.failures > limit:
                minutes = math.ceil((row.until - moment) / timedelta(minutes=1))
                raise ExhaustedError(f"too many wrong passwords; try again in {minutes} min")


def refund(connection: sa.Connection, name: str, address: str) -> None:
    *shared, pair = _limits(name, address)
    for key in shared:
        connection.execute(guesses.update().filter_by(key=key).values(failures=guesses.c.failures - 1))
    connection.execute(guesses.delete().filter_by(key=pair))


def pardon(connection: sa.Connection, name: str) -> None:
    connection.execute(guesses.delete().where(guesses.c.key.startswith(_login(name))))


def forget(connection: sa.Connection) -> None:
    connection.execute(guesses.delete().where(guesses.c.until < now()))
