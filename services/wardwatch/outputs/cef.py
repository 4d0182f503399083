"""An alert in the Common Event Format."""

import re
from importlib.metadata import version
from typing import Any

from wardwatch.outputs.alerts import Alert, milliseconds

_VERSION = version("wardwatch")
_SEVERITIES = (3, 5, 8, 10)  # by rank, one in each of CEF's four bands
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LONGEST_NAME, _LONGEST_VALUE = 512, 1023


def _escaped(value: object, special: str, longest: int) -> str:
    text = _CONTROLS.sub(" ", str(value))[:longest].strip()
    return text.replace("\\", "\\\\").replace(special, f"\\{special}")


def _custom(key: str, label: str, value: object) -> dict[str, object]:
    return {} if value in (None, "") else {f"{key}Label": label, key: value}


def _party(parties: list[dict[str, Any]], ipv4: str, ipv6: str, mac: str, label: str) -> dict[str, object]:
    """The main one. CEF's `src` and `dst` hold IPv4 only."""
    ip = parties[0]["ip"] if parties else None
    return (_custom(ipv6, label, ip) if ip and ":" in ip else {ipv4: ip}) | {mac: parties[0]["mac"] if parties else ""}


def _of_incident(alert: Alert) -> dict[str, object]:
    incident = alert.incident
    return {
        "start": alert.moment("first_seen"),
        "end": alert.moment("last_seen"),
        **_party(incident["sources"], "src", "c6a2", "smac", "Source IPv6 Address"),
        **_party(incident["targets"], "dst", "c6a3", "dmac", "Destination IPv6 Address"),
        "dpt": incident["ports"][0] if len(incident["ports"]) == 1 else None,
        **_custom("cfp1", "likelihood", incident["likelihood"]),
        **_custom("cn1", "packets", incident["packets"]),
        **_custom("cn2", "sources", incident["source_count"]),
        **_custom("cn3", "targets", incident["target_count"]),
        **_custom("cs3", "techniques", ",".join(incident["techniques"])),
        **_custom("cs4", "status", incident["verdict"] or incident["status"]),
        **_custom("cs5", "model", incident["model"]),
        **_custom("cs6", "upload", incident.get("upload")),
        "msg": "; ".join(evidence["text"].rstrip(".") for evidence in incident["evidence"]),
    }


def render(alert: Alert) -> str:
    header = "Wardwatch", "Wardwatch", _VERSION, alert.category, alert.summary, _SEVERITIES[alert.severity.rank]
    fields = {
        "rt": milliseconds(alert.time),
        "externalId": alert.id,
        "cat": alert.category,
        "act": alert.activity,
        **_custom("cs1", "site", alert.site),
        **_custom("cs2", "finding", alert.finding),
        **(_of_incident(alert) if alert.incident else {"deviceExternalId": alert.sensor}),
    }
    pairs = (
        f"{key}={_escaped(value, '=', _LONGEST_VALUE)}" for key, value in fields.items() if value not in (None, "")
    )
    return "|".join(("CEF:0", *(_escaped(part, "|", _LONGEST_NAME) for part in header), " ".join(pairs)))
