"""Logins and their roles. Every change is put on the trail of each site that it concerns."""

import re
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from wardwatch.console.access import guesses, passwords
from wardwatch.console.access.roles import ALL_SITES, Grants, Person, Role, role_at
from wardwatch.console.sites import sites_of
from wardwatch.console.tables import sessions, tokens, users
from wardwatch.runtime import outbox
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import DeniedError, ExhaustedError, NotFoundError, PreconditionError
from wardwatch.runtime.identity import checked_name
from wardwatch.runtime.tables import now

USER_CHANGED = "user.changed"  # user, change, role (at the event's site), by
MAX_USERS = 10_000
FIRST, ONE_TIME, CHOSEN = "first", "one_time", "chosen"
FIRST_LOGIN = "admin"
# Wardwatch itself, and whoever runs a command where the database is. No login can have these names.
SYSTEM, OPERATOR = (Person(name, {ALL_SITES: Role.ADMIN}) for name in ("wardwatch", "operator"))
_RESERVED = (SYSTEM.name, OPERATOR.name, "local-admin")


def find(connection: sa.Connection, name: str) -> Any:
    return connection.execute(users.select().filter_by(name=name)).first()


def end_sessions(connection: sa.Connection, name: str) -> None:
    connection.execute(sessions.delete().filter_by(user=name))


def _password(password: str, kind: str) -> dict[str, Any]:
    return {"password": passwords.hashed(password), "password_kind": kind, "password_at": now()}


def manages(by: Person, grants: Grants) -> bool:
    """Whoever can reset a login can become it, so that takes an admin of all its sites."""
    return all(by.may(Role.ADMIN, site) for site in grants or [ALL_SITES])


@dataclass(frozen=True)
class Users:
    database: Database
    home: str  # the installation's own site

    def _audit(self, connection: sa.Connection, name: str, change: str, by: str, old: Grants, new: Grants) -> None:
        for site in sites_of(connection, {**old, **new}, self.home):
            event = {"user": name, "change": change, "role": role_at(new, site), "by": by}
            outbox.publish(connection, USER_CHANGED, site, event)

    def _insert(self, connection: sa.Connection, name: str, grants: Grants, by: str, **proof: Any) -> None:
        if connection.execute(sa.select(sa.func.count()).select_from(users)).scalar_one() >= MAX_USERS:
            raise ExhaustedError(f"there are {MAX_USERS:,} logins, which is the most")
        connection.execute(users.insert().values(name=name, grants=grants, disabled=False, created_at=now(), **proof))
        self._audit(connection, name, "added", by, {}, grants)

    def _managed(self, connection: sa.Connection, name: str, by: Person) -> Any:
        outbox.lock(connection)
        user = find(connection, checked_name("name", name).lower())
        if user is None or not any(by.may(Role.ADMIN, site) or site == ALL_SITES for site in user.grants or "*"):
            raise NotFoundError(f"name: there is no login {name}")
        if not manages(by, user.grants):
            raise DeniedError(f"{user.name} has roles at sites of which you are no admin")
        if user.name == by.name:
            raise PreconditionError("ask another admin to change your own login")
        return user

    def at(self, site: str) -> list[Any]:
        with self.database.read() as connection:
            everyone = connection.execute(users.select().order_by(users.c.name))
            return [user for user in everyone if site == ALL_SITES or role_at(user.grants, site)]

    def analysts(self, site: str) -> list[str]:
        return [user.name for user in self.at(site) if not user.disabled and role_at(user.grants, site) != Role.VIEWER]

    def add(self, name: str, grants: Grants, by: Person) -> str:
        """Gives the one-time password."""
        name, password = checked_name("name", name).lower(), passwords.one_time()
        for site in grants:
            by.require(Role.ADMIN, site)
        proof = _password(password, ONE_TIME)
        with self.database.write() as connection:
            outbox.lock(connection)
            if name in _RESERVED or find(connection, name):
                raise PreconditionError(f"name: {name} is taken")
            self._insert(connection, name, grants, by.name, **proof)
        return password

    def change(self, name: str, by: Person, grants: Grants | None = None, disabled: bool | None = None) -> None:
        for site in grants or ():
            by.require(Role.ADMIN, site)
        with self.database.write() as connection:
            user = self._managed(connection, name, by)
            stored = users.update().filter_by(name=user.name)
            if grants and grants != user.grants:
                if user.subject:
                    raise PreconditionError(f"roles: those of {user.name} come from single sign-on")
                connection.execute(stored.values(grants=grants))
                self._audit(connection, user.name, "roles", by.name, user.grants, grants)
            if disabled not in (None, user.disabled):
                connection.execute(stored.values(disabled=disabled))
                self._shut_out(connection, user.name)
                held = grants or user.grants
                self._audit(connection, user.name, "disabled" if disabled else "enabled", by.name, held, held)

    def _shut_out(self, connection: sa.Connection, name: str) -> None:
        end_sessions(connection, name)
        connection.execute(tokens.delete().filter_by(user=name))

    def reset(self, name: str, by: Person) -> str:
        """Gives a one-time password, and ends whatever the old one was used to obtain."""
        proof = _password(password := passwords.one_time(), ONE_TIME)
        with self.database.write() as connection:
            user = self._managed(connection, name, by)
            if user.subject:
                raise PreconditionError(f"{user.name} uses single sign-on, and has no password here")
            connection.execute(users.update().filter_by(name=user.name).values(proof))
            guesses.pardon(connection, user.name)
            self._shut_out(connection, user.name)
            self._audit(connection, user.name, "password reset", by.name, user.grants, user.grants)
        return password

    def choose_password(self, user: Any, password: str) -> str:
        """For a person who has just proved the password in `user`. Ends their sessions, and gives the new hash."""
        if passwords.matches(user.password, passwords.checked(password, user.name)):
            raise PreconditionError("password: choose one that differs from the present one")
        proof = _password(password, CHOSEN)
        with self.database.write() as connection:
            outbox.lock(connection)
            unchanged = users.update().filter_by(name=user.name, password=user.password)
            if not connection.execute(unchanged.values(proof)).rowcount:
                raise PreconditionError("password: it has just been reset")
            end_sessions(connection, user.name)
            self._audit(connection, user.name, "password chosen", user.name, user.grants, user.grants)
        return proof["password"]

    def found(self, password: str, replace: bool) -> bool:
        """Makes the first login, and says whether `password` is now its one-time password."""
        with self.database.read() as connection:
            first = find(connection, FIRST_LOGIN)
        if first and not (replace and first.password_kind == FIRST):
            return False
        proof = _password(password, FIRST)
        with self.database.write() as connection:
            outbox.lock(connection)
            if find(connection, FIRST_LOGIN) is None:
                self._insert(connection, FIRST_LOGIN, SYSTEM.grants, SYSTEM.name, **proof)
                return True
            untouched = users.update().filter_by(name=FIRST_LOGIN, password_kind=FIRST)
            return replace and bool(connection.execute(untouched.values(proof)).rowcount)

    def admit(self, subject: str, wanted: str, grants: Grants) -> Any:
        """The login of someone for whom the identity provider vouches, with the roles that it now gives them.

        Only the subject identifies them. People can often choose their name there, so it never finds a login here.
        """
        with self.database.write() as connection:
            outbox.lock(connection)
            known = users.select().filter_by(subject=subject)
            user = connection.execute(known).first()
            if user is None and grants:
                name = re.sub("[^a-z0-9._-]+", "_", wanted.lower()).strip("._-")[:48]
                if not name or name in (*_RESERVED, FIRST_LOGIN) or find(connection, name):
                    name = f"{name or 'user'}-{subject[:12]}"
                self._insert(connection, name, grants, SYSTEM.name, subject=subject)
            elif user and user.grants != grants:
                connection.execute(users.update().filter_by(subject=subject).values(grants=grants))
                self._audit(connection, user.name, "roles", SYSTEM.name, user.grants, grants)
            return connection.execute(known).first()
