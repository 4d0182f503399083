"""Roles, and the person who holds them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from wardwatch.runtime.errors import DeniedError
from wardwatch.runtime.identity import NAME
from wardwatch_models.errors import InputError

ALL_SITES = "*"
Grants = Mapping[str, str]  # a role by site


class Role(StrEnum):
    """Each may do all that the ones before it may."""

    VIEWER = "viewer"
    ANALYST = "analyst"
    ADMIN = "admin"


def rank(role: str | None) -> int:
    return list(Role).index(Role(role)) if role else -1


def role_at(grants: Grants, site: str) -> str | None:
    return max(grants.get(site), grants.get(ALL_SITES), key=rank)


def parse_grant(text: str, field: str = "role") -> tuple[str, str]:
    """`analyst:site-a` as a site and a role."""
    role, _, site = text.strip().partition(":")
    if role.lower() not in tuple(Role) or not (site == ALL_SITES or re.fullmatch(NAME, site)):
        raise InputError(f"{field}: write {', '.join(Role)}, a colon, and a site or *; not {text[:80]!r}")
    return site, role.lower()


def highest(grants: Iterable[tuple[str, str]]) -> dict[str, str]:
    return dict(sorted(grants, key=lambda grant: rank(grant[1])))


@dataclass(frozen=True)
class Person:
    name: str
    grants: Grants
    csrf: str | None = None  # None for the bearer of an API token
    must_choose_password: bool = False
    has_password: bool = False

    def may(self, role: str, site: str) -> bool:
        return rank(role_at(self.grants, site)) >= rank(role)

    def require(self, role: str, site: str) -> None:
        if not self.may(role, site):
            raise DeniedError(f"this needs the role {role} at {'every site' if site == ALL_SITES else site}")

    def require_presence(self) -> None:
        if self.csrf is None:
            raise DeniedError("this needs a person who has signed in; an API token cannot do it")
