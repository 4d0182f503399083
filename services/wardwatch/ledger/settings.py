"""The ledger's settings, and the back end that they choose."""

import os
from pathlib import Path

from pydantic import Field, FilePath, PositiveFloat

from wardwatch.ledger.backend import Backend
from wardwatch.ledger.embedded import EmbeddedBackend
from wardwatch.runtime.database import Database
from wardwatch.runtime.identity import NAME
from wardwatch.runtime.settings import EnvironmentSettings


class LedgerSettings(EnvironmentSettings):
    ledger_key: Path | None = None
    ledger_organisation: str = Field("local", pattern=NAME)  # On Fabric the MSP id takes its place.
    ledger_trail: str = Field("main", pattern=NAME)
    ledger_anchor_seconds: PositiveFloat = 1


class FabricSettings(EnvironmentSettings):
    fabric_peer: str = Field(pattern=r"^.+:\d{1,5}$")
    fabric_msp_id: str = Field(pattern=NAME)
    fabric_certificate: FilePath
    fabric_key: FilePath
    fabric_tls_authority: FilePath
    fabric_tls_certificate: FilePath | None = None
    fabric_tls_key: FilePath | None = None
    fabric_server_name: str | None = None
    fabric_channel: str = "wardwatch"
    fabric_chaincode: str = "wardwatch"


def uses_fabric() -> bool:
    """Any Fabric setting chooses Fabric, so one that is forgotten is an error and never a silent fallback."""
    return any(value and name.upper().startswith("WARDWATCH_FABRIC_") for name, value in os.environ.items())


def key_file(settings: LedgerSettings, home: Path) -> Path:
    return settings.ledger_key or home / "ledger" / "key.pem"


def configured_backend(settings: LedgerSettings, database: Database, home: Path) -> Backend:
    if uses_fabric():
        from wardwatch.ledger.fabric.backend import FabricBackend

        return FabricBackend(FabricSettings.load())
    return EmbeddedBackend(database, key_file(settings, home), settings.ledger_organisation)
