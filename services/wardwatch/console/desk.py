"""A person at one site. A route gets one by naming the role that it needs, and reaches data only through it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Request

from wardwatch.console import messages
from wardwatch.console.access.roles import Person, Role
from wardwatch.console.parts import Parts
from wardwatch.console.sites import sites_of
from wardwatch.runtime.errors import DeniedError, UnavailableError
from wardwatch.runtime.identity import NAME

TIMEOUT = 10.0  # seconds, for a call to another service
GLANCE = 2.0  # for one without which the page is still of use


@dataclass(frozen=True)
class Desk:
    parts: Parts
    person: Person
    site: str

    def may(self, role: str) -> bool:
        return self.person.may(role, self.site)

    def ask(self, method: str, timeout: float = TIMEOUT, **fields: Any) -> dict[str, Any]:
        return messages.ask(self.parts.runtime, method, self.site, self.person.name, timeout, fields)

    def glance(self, method: str, **fields: Any) -> dict[str, Any] | None:
        """None while that service is away."""
        try:
            return self.ask(method, GLANCE, **fields)
        except UnavailableError:
            return None


def sites(parts: Parts, person: Person) -> list[str]:
    with parts.database.read() as connection:
        return sites_of(connection, person.grants, parts.runtime.settings.site)


def _needing(role: Role, in_person: bool = False) -> Callable[..., Desk]:
    def desk(
        request: Request,
        site: Annotated[str | None, Query(pattern=NAME, description="By default the caller's first site.")] = None,
    ) -> Desk:
        parts, person = request.app.state.parts, request.state.person
        if (site := site or next(iter(sites(parts, person)), None)) is None:
            raise DeniedError("this login has no role at any site")
        person.require(role, site)
        if in_person:
            person.require_presence()
        request.state.desk = Desk(parts, person, site)
        return request.state.desk

    desk.role, desk.in_person = role, in_person  # type: ignore[attr-defined]
    return desk


Viewer = Annotated[Desk, Depends(_needing(Role.VIEWER))]
Analyst = Annotated[Desk, Depends(_needing(Role.ANALYST))]
Admin = Annotated[Desk, Depends(_needing(Role.ADMIN))]
# A token must not be able to make a secret that outlives it.
ViewerInPerson = Annotated[Desk, Depends(_needing(Role.VIEWER, in_person=True))]
AdminInPerson = Annotated[Desk, Depends(_needing(Role.ADMIN, in_person=True))]
