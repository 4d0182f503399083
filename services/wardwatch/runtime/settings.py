"""Settings, read from `WARDWATCH_*` environment variables."""

from pathlib import Path
from typing import Any, Literal, Self

from platformdirs import user_data_path
from pydantic import Field, IPvAnyNetwork, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from wardwatch.incident import DEFAULT_SITE
from wardwatch.runtime.identity import NAME
from wardwatch_models.errors import InputError

# In the order in which services start, callees first. `up` puts all of them on ingest's port.
PORTS = {
    "detector": 7444,
    "knowledge": 7445,
    "likelihood": 7446,
    "ledger": 7447,
    "aggregator": 7448,
    "ingest": 7443,
    "console": 7449,
}
PROBE_OFFSET = 100  # A service's probes and metrics are this many ports above its API.


class EnvironmentSettings(BaseSettings):
    """The base of every group of settings."""

    model_config = SettingsConfigDict(
        env_prefix="WARDWATCH_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    @classmethod
    def load(cls, **options: Any) -> Self:
        """Reads the environment. Options other than None take precedence over it."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"WARDWATCH_{str(first['loc'][0]).upper()}: {first['msg']}") from None
        except ValueError as error:
            raise InputError(f"{error}; write lists as JSON") from None


class Settings(EnvironmentSettings):
    home: Path = Field(default_factory=lambda: user_data_path("wardwatch"))
    site: str = Field(DEFAULT_SITE, pattern=NAME)
    database_url: SecretStr | None = None

    listen: str | None = Field(None, pattern=r"^.+:\d{1,5}$")
    probe_listen: str | None = Field(None, pattern=r"^.+:\d{1,5}$")
    address: str | None = None  # where clients reach ingest
    public_ports: dict[str, PositiveInt] = {}  # where, on that host, they reach other services; told at enrolment
    peers: dict[str, str] = {}  # where services reach each other, by name
    shutdown_seconds: PositiveFloat = 5

    credentials: Path | None = None
    authority: Path | None = None
    certificate_days: PositiveFloat = 90
    metrics_token: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    triton: str | None = None
    triton_credentials: Path | None = None
    max_streams: PositiveInt = 400
    checkpoint_seconds: PositiveFloat = 60
    stream_seconds: PositiveFloat = 600  # after which a sensor reconnects, so that new replicas get their share
    retention_days: PositiveFloat = 400
    max_devices: PositiveInt = 200_000
    networks: list[IPvAnyNetwork] = []  # the hospital's public ranges; private ones always count as its own

    def database(self) -> str:
        return self.database_url.get_secret_value() if self.database_url else f"sqlite:///{self.home}/wardwatch.db"

    def authority_folder(self) -> Path:
        return self.authority or self.home / "authority"

    def credentials_folder(self, role: str) -> Path:
        return self.credentials or self.home / "credentials" / role

    def renewal_seconds(self) -> float:
        """Between looks at whether a certificate is due."""
        return min(3600, self.certificate_days * 86_400 / 10)

    def peer(self, name: str) -> str:
        return self.peers.get(name, f"127.0.0.1:{PORTS[name]}")
