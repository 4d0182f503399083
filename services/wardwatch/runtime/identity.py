"""Who a certificate says its holder is."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from wardwatch_models.errors import InputError

NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$"
EVERY_SITE = "_"  # The site in a service's certificate; no hospital can have this name.
_URI = re.compile(r"spiffe://wardwatch/site/([^/]+)/role/([^/]+)/name/([^/]+)")


class Role(StrEnum):
    SERVICE = "service"  # Wardwatch's own services, which work for every site
    ADMIN = "admin"
    READER = "reader"  # a hospital system that reads incidents and has records scored
    SENSOR = "sensor"
    SITE = "site"  # the federated client
    TOKEN = "token"  # may only be exchanged, once, for a member's certificate


def checked_name(field: str, name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise InputError(f"{field}: use 1 to 63 letters, digits, dots, dashes or underscores, a letter or digit first")
    return name


@dataclass(frozen=True)
class Identity:
    site: str
    role: Role
    name: str
    member: str = ""  # The enrolment that the certificate descends from; renewals keep it, and revocation names it.

    @property
    def uri(self) -> str:
        return f"spiffe://wardwatch/site/{self.site}/role/{self.role}/name/{self.name}"

    @classmethod
    def parse(cls, uri: str, member: str) -> Self:
        match = _URI.fullmatch(uri)
        if match is None:
            raise ValueError("not a Wardwatch identity")
        return cls(match[1], Role(match[2]), match[3], member)
