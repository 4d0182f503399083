"""Signing in, and staying signed in. The database holds only hashes of the secrets."""

import hashlib
import logging
import re
import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from wardwatch.console.access import guesses, passwords
from wardwatch.console.access.roles import Person
from wardwatch.console.access.users import CHOSEN, ONE_TIME, find
from wardwatch.console.tables import sessions, users
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import ExhaustedError, UnauthenticatedError
from wardwatch.runtime.identity import NAME
from wardwatch.runtime.tables import now

MAX_SESSIONS = 20  # of one login; the oldest makes way
ONE_TIME_LIFE = timedelta(days=7)
NOTE_USE = timedelta(minutes=1)  # between writes that say a secret is in use
LOGINS = Counter("wardwatch_console_logins", "Attempts to sign in", ["outcome"])
log = logging.getLogger(__name__)


def derived(secret: str, purpose: str) -> str:
    return hashlib.sha256(f"{purpose}/{secret}".encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Sessions:
    database: Database
    idle: timedelta
    longest: timedelta

    def prove(self, name: str, password: str, address: str) -> Any:
        """The login whose password this is."""
        name = name.strip().lower()
        try:
            guesses.charge(self.database, name, address)
        except ExhaustedError:
            LOGINS.labels("throttled").inc()
            raise
        with self.database.read() as connection:
            user = find(connection, name) if re.fullmatch(NAME, name) else None
        if not passwords.matches(user and user.password, password) or user is None or user.disabled:
            LOGINS.labels("refused").inc()
            log.warning("refused a password", extra={"user": user and user.name, "from": address})
            raise UnauthenticatedError("the name or the password is wrong")
        with self.database.write() as connection:
            guesses.refund(connection, name, address)
        if user.password_kind == ONE_TIME and now() > user.password_at + ONE_TIME_LIFE:
            raise UnauthenticatedError("this one-time password has expired; ask an admin for another")
        return user

    def begin(self, name: str, password: str | None) -> str:
        """Gives the cookie's secret. `password` is the hash that was proved: a reset since then stands."""
        secret, moment = secrets.token_urlsafe(32), now()
        with self.database.write() as connection:
            unchanged = users.update().filter_by(name=name, password=password, disabled=False)
            if not connection.execute(unchanged.values(signed_in_at=moment)).rowcount:
                raise UnauthenticatedError("this login has been disabled or reset")
            row = {"digest": derived(secret, "session"), "user": name, "created_at": moment, "used_at": moment}
            connection.execute(sessions.insert(), row)
            surplus = sa.select(sessions.c.digest).filter_by(user=name).order_by(sessions.c.created_at.desc())
            connection.execute(sessions.delete().where(sessions.c.digest.in_(surplus.offset(MAX_SESSIONS))))
        LOGINS.labels("accepted").inc()
        log.info("signed in", extra={"user": name})
        return secret

    def _is_current(self) -> Any:
        return (sessions.c.used_at > now() - self.idle) & (sessions.c.created_at > now() - self.longest)

    def holder(self, secret: str) -> Person | None:
        mine = sessions.c.digest == derived(secret, "session")
        query = sa.select(users, sessions.c.used_at).join(sessions, sessions.c.user == users.c.name)
        with self.database.read() as connection:
            user = connection.execute(query.where(mine, self._is_current(), ~users.c.disabled)).first()
        if user is None:
            return None
        if now() - user.used_at > min(NOTE_USE, self.idle / 4):
            with self.database.write() as connection:
                connection.execute(sessions.update().where(mine).values(used_at=now()))
        must_choose = user.password_kind not in (None, CHOSEN)
        return Person(user.name, user.grants, derived(secret, "csrf"), must_choose, user.subject is None)

    def end(self, secret: str) -> None:
        with self.database.write() as connection:
            connection.execute(sessions.delete().filter_by(digest=derived(secret, "session")))

    def forget(self) -> None:
        with self.database.write() as connection:
            connection.execute(sessions.delete().where(~self._is_current()))
        with self.database.write() as connection:
            guesses.forget(connection)
