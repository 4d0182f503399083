"""Between the API's messages and Python's values."""

import math
from collections.abc import Sequence
from datetime import UTC
from typing import Any

from wardwatch.incident import Evidence, Incident, Party, Severity
from wardwatch.v1 import incidents_pb2, records_pb2


def _party(message: incidents_pb2.Party) -> Party:
    return Party(message.ip or None, message.mac or None)


def _plain(number: float) -> float:
    return int(number) if number.is_integer() else number


def incident_of(message: incidents_pb2.Incident) -> Incident:
    return Incident(
        id=message.id,
        site=message.site,
        category=message.category,
        severity=Severity(message.severity),
        likelihood=message.likelihood,
        first_seen=message.first_seen.ToDatetime(UTC),
        last_seen=message.last_seen.ToDatetime(UTC),
        packets=message.packets,
        sources=list(map(_party, message.sources)),
        source_count=message.source_count,
        targets=list(map(_party, message.targets)),
        target_count=message.target_count,
        ports=list(message.ports),
        summary=message.summary,
        evidence=[Evidence(e.feature, _plain(e.value), _plain(e.usual), e.text) for e in message.evidence],
        techniques=list(message.techniques),
        model=message.model,
    )


def column_of(name: str, values: Sequence[Any]) -> records_pb2.RecordColumn:
    """None is a missing value."""
    if any(isinstance(value, str) for value in values):
        return records_pb2.RecordColumn(name=name, texts=["" if value is None else str(value) for value in values])
    return records_pb2.RecordColumn(name=name, numbers=[math.nan if value is None else value for value in values])
