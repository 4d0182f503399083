"""An alert as a Detection Finding of the Open Cybersecurity Schema Framework."""

import json
from importlib.metadata import version
from typing import Any

from wardwatch.outputs.alerts import Alert, milliseconds

SCHEMA_VERSION = "1.2.0"
_CATEGORY, _CLASS = 2, 2004
_ACTIVITIES = {"create": 1, "update": 2, "close": 3}
_STATUSES = {"new": (1, "New"), "acknowledged": (2, "In Progress"), "closed": (4, "Resolved")}
_BEHAVIORAL, _IP_ADDRESS, _MAC_ADDRESS = 2, 2, 3
_PRODUCT = {"name": "Wardwatch", "vendor_name": "Wardwatch", "version": version("wardwatch")}
_UNMAPPED = ("likelihood", "packets", "source_count", "target_count", "ports", "revision", "assignee", "upload")


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _endpoint(party: dict[str, Any], port: int | None = None) -> dict[str, Any]:
    """An endpoint needs an address or an id, and a forger of ARP may have only a MAC."""
    return _given(ip=party["ip"], mac=party["mac"], port=port, uid=None if party["ip"] else party["mac"] or "unknown")


def _attack(technique: str) -> dict[str, Any]:
    parent = technique.partition(".")[0]
    return _given(technique={"uid": parent}, sub_technique={"uid": technique} if technique != parent else None)


def _evidences(incident: dict[str, Any]) -> list[dict[str, Any]]:
    """The first has the main source and target. An incident does not say which of the others met which."""
    port = incident["ports"][0] if len(incident["ports"]) == 1 else None
    sources = [{"src_endpoint": _endpoint(party)} for party in incident["sources"]] or [{}]
    targets = [{"dst_endpoint": _endpoint(party, port)} for party in incident["targets"]] or [{}]
    return [sources[0] | targets[0] | {"data": incident["evidence"]}, *sources[1:], *targets[1:]]


def _observables(evidence: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": f"evidences[0].{side}.{name}", "type_id": kind, "value": evidence[side][name]}
        for side in ("src_endpoint", "dst_endpoint")
        for name, kind in (("ip", _IP_ADDRESS), ("mac", _MAC_ADDRESS))
        if name in evidence.get(side, ())
    ]


def _add_incident(finding: dict[str, Any], alert: Alert) -> None:
    incident, first, last = alert.incident, alert.moment("first_seen"), alert.moment("last_seen")
    evidences = _evidences(incident)
    finding["finding_info"] |= {
        "desc": " ".join(f"{evidence['text'].rstrip('.')}." for evidence in incident["evidence"]),
        "first_seen_time": first,
        "last_seen_time": last,
        "attacks": list(map(_attack, incident["techniques"])),
        "analytic": {"type_id": _BEHAVIORAL, "type": "Behavioral", "name": "Wardwatch", "uid": incident["model"]},
    }
    finding |= _given(
        start_time=first,
        end_time=last,
        confidence_score=round(100 * incident["likelihood"]),
        status_detail=incident["verdict"],
        evidences=evidences,
        observables=_observables(evidences[0]),
        unmapped=_given(**{name: incident.get(name) for name in _UNMAPPED}),
    )


def render(alert: Alert) -> str:
    activity = _ACTIVITIES[alert.activity]
    status_id, status = _STATUSES[alert.incident.get("status", "closed" if alert.activity == "close" else "new")]
    finding = {
        "category_uid": _CATEGORY,
        "category_name": "Findings",
        "class_uid": _CLASS,
        "class_name": "Detection Finding",
        "activity_id": activity,
        "activity_name": alert.activity.title(),
        "type_uid": 100 * _CLASS + activity,
        "time": milliseconds(alert.time),
        "severity_id": 2 + alert.severity.rank,
        "severity": alert.severity.title(),
        "status_id": status_id,
        "status": status,
        "message": alert.summary,
        "metadata": {"version": SCHEMA_VERSION, "product": _PRODUCT, "uid": alert.id, "tenant_uid": alert.site},
        "finding_info": {"uid": alert.finding, "title": alert.summary, "types": [alert.category]},
    }
    if alert.incident:
        _add_incident(finding, alert)
    else:
        finding["resources"] = [{"name": alert.sensor, "type": "sensor"}]
    return json.dumps(finding, separators=(",", ":"))
