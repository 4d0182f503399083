"""Turns a case into an incident that says who, whom, what and why."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from types import MappingProxyType

import numpy as np

from wardwatch.categories import ANOMALY
from wardwatch.incident import LISTED, Incident, Party, Severity
from wardwatch.knowledge.evidence import evidence_for
from wardwatch.likelihood import parties
from wardwatch.likelihood.cases import Case
from wardwatch.traffic.addresses import ip_text, mac_text
from wardwatch.traffic.records import ARP, ICMP, ICMPV6, SECOND, TCP, UDP, Records
from wardwatch_models import Bundle
from wardwatch_models.settings import ALERTING

_BYSTANDER = 0.02  # of the leading party's packets: below it, a party merely happened to be there
_EPOCH = datetime.fromtimestamp(0, UTC)
_PROTOCOLS = {TCP: "TCP ", UDP: "UDP ", ICMP: "ICMP ", ICMPV6: "ICMPv6 ", ARP: "ARP "}

_SUMMARIES = {
    "recon": "{sources} scanned {ports}{targets} with {packets} {protocol}packets",
    "dos": "{sources} flooded {targets} with {packets} {protocol}packets",
    "ddos": "{sources} flooded {targets} with {packets} {protocol}packets",
    "spoofing": "{sources} sent false ARP claims that concern {targets}",
    "mqtt": "{sources} abused the MQTT broker at {targets} with {packets} packets",
    "brute_force": "{sources} guessed passwords at {ports}{targets}",
    "exfiltration": "{sources} sent unusual amounts of data out to {targets}",
    ANOMALY: "{sources} sent {targets} {packets} {protocol}packets that look hostile but fit no known attack",
}


def incident_id(case: Case, site: str) -> str:
    """It follows from the site and the attack, and stays the same while the case grows."""
    return hashlib.sha256(f"{case.key}/{case.opened}/{site}".encode()).hexdigest()[:16]


def _leading(everyone: Records, crowd: bool) -> tuple[list[Party], int]:
    """The parties with the most packets, and the number of all. In a `crowd`, even one packet makes a party."""
    if not crowd and len(everyone) < parties.MAX_PARTIES:
        everyone = everyone.compress(everyone["packets"] >= _BYSTANDER * everyone["packets"].max())
    top = everyone.take(np.lexsort((everyone["lo"], everyone["hi"], -everyone["packets"]))[:LISTED])
    listed = [
        Party(ip_text(hi, lo) if hi or lo else None, mac_text(mac) if mac > 0 else None)
        for hi, lo, mac in top[["hi", "lo", "mac"]].tolist()
    ]
    return listed, parties.count(everyone)


def _named(listed: list[Party], count: int, many: str, by_mac: bool = False) -> str:
    if count > 2:
        return f"{count:,} {many}"
    return " and ".join(str(party.mac if by_mac else party.ip) for party in listed)


def _severity(case: Case, targets: list[Party], criticality: Mapping[str, str]) -> Severity:
    if round(case.likelihood, 3) < ALERTING:
        return Severity.LOW
    harm = Severity.MEDIUM if case.category == ANOMALY else case.family.harm
    vital = any(criticality.get(target.ip or "") in ("high", "critical") for target in targets)
    return list(Severity)[harm.rank + vital]


def _moment(time: int) -> datetime:
    return _EPOCH + timedelta(seconds=time // SECOND)


def explain(case: Case, bundle: Bundle, site: str, criticality: Mapping[str, str] = MappingProxyType({})) -> Incident:
    """`criticality` gives devices' importance by address; a `high` or `critical` target raises the severity a step."""
    category = case.category
    sources, source_count = _leading(case.sources, category == "ddos" or case.family.judged == "src")
    source_count = min(source_count, max(case.packets, len(sources)))  # An estimate may overshoot.
    targets, target_count = _leading(case.targets, category in ("recon", "spoofing"))
    numbers, packets = case.ports
    if category != "recon" and len(numbers):
        numbers, packets = case.ports[:, packets >= _BYSTANDER * packets.max()]
    ports = sorted(numbers[np.argsort(-packets, kind="stable")[:LISTED]].tolist())
    protocols, shares = case.protocols
    summary = _SUMMARIES[category].format(
        sources=_named(sources, source_count, "sources", category == "spoofing"),
        targets=_named(targets, target_count, "addresses"),
        ports="" if not ports else f"port {ports[0]} on " if len(numbers) == 1 else f"{len(numbers):,} ports on ",
        packets=f"{case.packets:,}",
        protocol="".join(_PROTOCOLS.get(number, "") for number in protocols[shares > 0.9 * case.packets]),
    )
    return Incident(
        id=incident_id(case, site),
        site=site,
        category=category,
        severity=_severity(case, targets, criticality),
        likelihood=round(case.likelihood, 3),
        first_seen=_moment(case.first_seen),
        last_seen=_moment(case.last_seen),
        packets=case.packets,
        sources=sources,
        source_count=source_count,
        targets=targets,
        target_count=target_count,
        ports=ports,
        summary=f"{summary}.",
        evidence=evidence_for(case, bundle),
        techniques=[] if category == ANOMALY else list(bundle.graph.techniques(category)),
        model=case.model,
    )
