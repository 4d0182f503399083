"""The incident, as every output shows it."""

from dataclasses import asdict, dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

DEFAULT_SITE = "local"
LISTED = 20  # Sources, targets and ports that an incident lists; its counts cover them all.


class Severity(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


@dataclass(frozen=True)
class Party:
    ip: str | None
    mac: str | None


@dataclass(frozen=True)
class Evidence:
    feature: str
    value: float
    usual: float
    text: str


@dataclass(frozen=True)
class Incident:
    id: str
    site: str
    category: str
    severity: Severity
    likelihood: float
    first_seen: datetime
    last_seen: datetime
    packets: int
    sources: list[Party]
    source_count: int
    targets: list[Party]
    target_count: int
    ports: list[int]
    summary: str
    evidence: list[Evidence]
    techniques: list[str]
    model: str

    def as_json(self) -> dict[str, Any]:
        times = {name: f"{getattr(self, name):%Y-%m-%dT%H:%M:%SZ}" for name in ("first_seen", "last_seen")}
        return asdict(self) | times
