"""Who is calling, and whether they may."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar

import grpc
import sqlalchemy as sa
from cryptography import x509

from wardwatch.runtime.certificates import identity_of
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import DeniedError, ExhaustedError, UnauthenticatedError, UnavailableError
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role, checked_name
from wardwatch.runtime.tables import members, now

Method = TypeVar("Method", bound=Callable[..., Any])


def allow(*roles: Role) -> Callable[[Method], Method]:
    """Names the roles that may call a method. A server refuses to start with a method that names none."""

    def mark(method: Method) -> Method:
        method.roles = frozenset(roles)  # type: ignore[attr-defined]
        return method

    return mark


@dataclass(frozen=True)
class Call:
    """What a method knows about its caller."""

    caller: Identity
    certificate: x509.Certificate | None = None  # None inside one process
    check: Callable[[], None] = lambda: None  # raises once the caller has gone, expired or been revoked
    stopping: threading.Event = field(default_factory=threading.Event)

    def site(self, named: str = "") -> str:
        """The site that the call acts for: the caller's own. Only a service may, and must, name another."""
        if self.caller.role is Role.SERVICE:
            return checked_name("site", named)
        if named not in ("", self.caller.site):
            raise DeniedError(f"site: this certificate is for {self.caller.site}")
        return self.caller.site


class Places:
    """A bound on long calls, each of which holds one of the server's threads."""

    def __init__(self, limit: int, kind: str) -> None:
        self._free = threading.Semaphore(limit)
        self._refusal = f"this replica has its limit of {limit} {kind}"

    def __enter__(self) -> None:
        if not self._free.acquire(blocking=False):
            raise ExhaustedError(self._refusal)

    def __exit__(self, *_: object) -> None:
        self._free.release()


@lru_cache(maxsize=4096)
def _holder(pem: bytes) -> tuple[Identity, x509.Certificate, datetime]:
    try:
        certificate = x509.load_pem_x509_certificate(pem)
        identity = identity_of(certificate)
    except ValueError:
        raise UnauthenticatedError("the certificate names no Wardwatch site and role") from None
    if (identity.role is Role.SERVICE) != (identity.site == EVERY_SITE):
        raise UnauthenticatedError("the certificate's site does not fit its role")
    return identity, certificate, certificate.not_valid_after_utc


class Doorkeeper:
    """Admits nobody until it has read the revocations. If the database then goes away, the last list stands."""

    def __init__(self, database: Database, stopping: threading.Event) -> None:
        self._database = database
        self._stopping = stopping
        self._revoked: frozenset[str] | None = None

    def refresh(self) -> None:
        with self._database.read() as connection:
            query = sa.select(members.c.id).where(members.c.revoked_at.is_not(None))
            self._revoked = frozenset(connection.scalars(query))

    def admit(self, context: grpc.ServicerContext, roles: frozenset[Role]) -> Call:
        [pem] = context.auth_context()["x509_pem_cert"]
        identity, certificate, expiry = _holder(pem)

        def check() -> None:
            if self._revoked is None:
                raise UnavailableError("the service is waiting for its database")
            if identity.member in self._revoked:
                raise UnauthenticatedError(f"the certificate of {identity.name} has been revoked")
            if now() > expiry:
                raise UnauthenticatedError(f"the certificate of {identity.name} has expired")
            if not context.is_active():
                raise UnavailableError("the caller has gone")

        check()
        if identity.role not in roles:
            raise DeniedError(f"this needs the role {' or '.join(sorted(roles))}, not {identity.role}")
        return Call(identity, certificate, check, self._stopping)
