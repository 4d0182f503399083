"""API tokens. Each acts in its owner's name at one site, and never with more than the owner's present role."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from wardwatch.console.access.roles import Person, rank, role_at
from wardwatch.console.access.sessions import NOTE_USE, derived
from wardwatch.console.tables import tokens, users
from wardwatch.runtime import outbox
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import ExhaustedError, NotFoundError
from wardwatch.runtime.tables import now

TOKEN_CHANGED = "token.changed"  # token, change, role, by
PREFIX = "wwt_"  # for secret scanners
MAX_TOKENS = 50  # of one login
# Wardwatch learns that the identity provider has dropped someone only when they sign in.
VOUCHED_FOR = timedelta(days=30)


@dataclass(frozen=True)
class Tokens:
    database: Database

    def of(self, name: str) -> list[Any]:
        with self.database.read() as connection:
            return list(connection.execute(tokens.select().filter_by(user=name).order_by(tokens.c.created_at.desc())))

    def issue(self, owner: Person, label: str, site: str, role: str, days: int) -> dict[str, Any]:
        owner.require(role, site)
        secret, moment = PREFIX + secrets.token_urlsafe(32), now()
        row = {"id": secrets.token_hex(6), "user": owner.name, "label": label, "site": site, "role": role}
        times = {"created_at": moment, "expires_at": moment + timedelta(days), "used_at": None}
        with self.database.write() as connection:
            outbox.lock(connection)
            if connection.execute(sa.select(sa.func.count()).where(tokens.c.user == owner.name)).one()[0] >= MAX_TOKENS:
                raise ExhaustedError(f"a login has at most {MAX_TOKENS} tokens; revoke one")
            connection.execute(tokens.insert().values(digest=derived(secret, "token"), **row, **times))
            event = {"token": row["id"], "change": "issued", "role": role, "by": owner.name}
            outbox.publish(connection, TOKEN_CHANGED, site, event)
        return {**row, **times, "token": secret}

    def revoke(self, owner: Person, token: str) -> None:
        with self.database.write() as connection:
            outbox.lock(connection)
            row = connection.execute(tokens.delete().filter_by(user=owner.name, id=token).returning(tokens)).first()
            if row is None:
                raise NotFoundError(f"id: you have no token {token}")
            event = {"token": token, "change": "revoked", "role": row.role, "by": owner.name}
            outbox.publish(connection, TOKEN_CHANGED, row.site, event)

    def bearer(self, secret: str) -> Person | None:
        mine = tokens.c.digest == derived(secret, "token")
        is_vouched_for = users.c.subject.is_(None) | (users.c.signed_in_at > now() - VOUCHED_FOR)
        query = sa.select(tokens, users.c.grants).join(users, users.c.name == tokens.c.user)
        with self.database.read() as connection:
            valid = query.where(mine, tokens.c.expires_at > now(), ~users.c.disabled, is_vouched_for)
            token = connection.execute(valid).first()
        if token is None:
            return None
        if token.used_at is None or now() - token.used_at > NOTE_USE:
            with self.database.write() as connection:
                connection.execute(tokens.update().where(mine).values(used_at=now()))
        role = min(token.role, role_at(token.grants, token.site), key=rank)
        return Person(token.user, {token.site: role} if role else {})
