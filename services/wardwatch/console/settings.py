"""The console's settings."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    DirectoryPath,
    Field,
    FilePath,
    IPvAnyNetwork,
    PositiveFloat,
    PositiveInt,
    SecretStr,
)

from wardwatch.console.access.roles import parse_grant
from wardwatch.runtime.settings import EnvironmentSettings
from wardwatch_models.errors import InputError

DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def private_url(url: str) -> str:
    """Refuses an address to which secrets would travel in the clear."""
    parts = urlsplit(url)
    if not parts.hostname or not (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))):
        raise ValueError("it must begin with https://, unless it is on loopback")
    return url


def _origin(url: str) -> str:
    """As a browser spells it."""
    parts = urlsplit(private_url(url))
    if parts.path.strip("/") or parts.query or parts.fragment or parts.username:
        raise ValueError("give a scheme, a host and at most a port; the console cannot live under a path")
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(f':{DEFAULT_PORTS[parts.scheme]}')}"


class ConsoleSettings(EnvironmentSettings):
    console_listen: str = Field("127.0.0.1:8080", pattern=r"^.+:\d{1,5}$")
    console_url: Annotated[str, AfterValidator(_origin)] | None = None
    console_certificate: DirectoryPath | None = None
    console_proxies: list[IPvAnyNetwork] = []  # noqa: RUF012
    console_first_password: SecretStr | None = None
    console_upload_mib: PositiveInt = 512
    console_scan_seconds: PositiveFloat = 900
    console_idle_minutes: PositiveFloat = 30
    console_session_hours: PositiveFloat = 13  # a long shift and its handover

    oidc_issuer: Annotated[str, AfterValidator(private_url)] | None = None
    oidc_client_id: str = ""
    oidc_client_secret: SecretStr = SecretStr("")
    oidc_roles: dict[str, list[str]] = {}  # noqa: RUF012
    oidc_groups_claim: str = "groups"
    oidc_name_claim: str = "preferred_username"
    oidc_scopes: str = "openid profile email"
    oidc_authority: FilePath | None = None

    def checked(self) -> Self:
        for name in ("oidc_client_id", "oidc_client_secret", "oidc_roles", "console_url"):
            if self.oidc_issuer and not getattr(self, name):
                raise InputError(f"WARDWATCH_OIDC_ISSUER needs WARDWATCH_{name.upper()} as well")
        for grant in (grant for grants in self.oidc_roles.values() for grant in grants):
            parse_grant(grant, "WARDWATCH_OIDC_ROLES")
        return self

    def certificate_folder(self, own: Path) -> Path | None:
        """None where plain HTTP is served, which is on loopback alone."""
        return self.console_certificate or (None if is_loopback(self.console_listen.rpartition(":")[0]) else own)
