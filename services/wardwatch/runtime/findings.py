"""Findings on their way from ingest to the likelihood service."""

from wardwatch.traffic.archive import pack, unpack
from wardwatch.traffic.trail import Findings

_FINDINGS = "findings", 1


def from_findings(findings: Findings) -> bytes:
    return pack(*_FINDINGS, vars(findings))


def to_findings(content: bytes) -> Findings:
    return Findings(**unpack(*_FINDINGS, content))
