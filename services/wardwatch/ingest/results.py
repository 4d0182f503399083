"""What a batch comes to, and its storing: incidents, their rows and blocks, and counts of what was allowed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from typing import Any

import sqlalchemy as sa

from wardwatch.blocking.proposals import consider
from wardwatch.blocking.register import Register
from wardwatch.firewall.scope import Scope
from wardwatch.incident import Severity
from wardwatch.ingest import verdicts, views
from wardwatch.ingest.leases import Lease
from wardwatch.knowledge.sightings import PRIVATE
from wardwatch.likelihood import allowances
from wardwatch.networks import Network
from wardwatch.runtime.tables import incidents
from wardwatch.traffic.records import Records
from wardwatch.v1.likelihood_pb2 import Suppression, Suspect

_PRIVATE = list(map(ip_network, PRIVATE))


@dataclass(frozen=True)
class Found:
    subject: str  # the case's key
    incident: dict[str, Any]
    rows: Records  # a sample of the behaviour rows that have just joined it
    suspects: Sequence[Suspect]

    @property
    def blockable(self) -> Sequence[Suspect]:
        return () if self.incident["severity"] == Severity.LOW else self.suspects


@dataclass(frozen=True)
class Results:
    found: list[Found] = field(default_factory=list)
    suppressed: list[Suppression] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.found or self.suppressed)

    def suspected(self) -> list[str]:
        return sorted({suspect.scope.source for found in self.found for suspect in found.blockable})

    def unlisted_insiders(self, networks: Sequence[Network]) -> set[str]:
        """Devices on a public range that the settings lack. The inventory cannot know them, so they are protected."""
        inside = {suspect.scope.source for found in self.found for suspect in found.blockable if suspect.inside}
        return {
            source for source in inside if not any(ip_address(source) in network for network in (*_PRIVATE, *networks))
        }

    def store(self, connection: sa.Connection, lease: Lease, step: int, protected: Collection[str]) -> None:
        """Call it holding the outbox's lock."""
        for one in self.suppressed:
            allowances.note(connection, lease.site, one.allowance, one.case, one.packets)
        for found in self.found:
            if id := views.store(connection, lease, step, found.subject, found.incident):
                verdicts.keep_rows(connection, lease.site, id, found.rows)
                if found.blockable:
                    _propose(connection, lease.site, found.incident | {"id": id}, found.blockable, protected)


def _propose(
    connection: sa.Connection,
    site: str,
    incident: dict[str, Any],
    suspects: Sequence[Suspect],
    protected: Collection[str],
) -> None:
    if connection.scalar(sa.select(incidents.c.state).filter_by(site=site, id=incident["id"])) != "false_positive":
        register = Register(connection, site)
        for suspect in suspects:
            consider(register, incident, Scope.of(suspect.scope), suspect.proven, suspect.scope.source in protected)
