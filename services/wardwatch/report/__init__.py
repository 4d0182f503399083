"""The self-contained HTML report of a scan."""

from collections import Counter
from datetime import datetime
from pathlib import Path

from wardwatch.incident import LISTED, Incident, Severity
from wardwatch.report.timeline import Timeline, spoken
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch_models.pages.rendering import render
from wardwatch_models.tables.writing import replacing

DETAILED = 500  # The most severe incidents are described; `--format jsonl` has them all.

_CATEGORIES = {
    "recon": "Reconnaissance",
    "dos": "Denial of service",
    "ddos": "Distributed denial of service",
    "spoofing": "Spoofing",
    "mqtt": "MQTT abuse",
    "brute_force": "Password guessing",
    "exfiltration": "Exfiltration",
    "anomaly": "Anomaly",
}


def write_report(
    path: Path,
    incidents: list[Incident],
    stats: ReadStats,
    sources: list[str],
    activity: list[tuple[datetime, int]],
    model: str,
) -> None:
    """`activity` holds the packets in equal spans of time, each under the time at which it starts."""
    ranked = sorted(incidents, key=lambda incident: (-incident.severity.rank, incident.first_seen))[:DETAILED]
    counts = Counter(incident.severity for incident in incidents)
    page = render(
        __name__,
        "scan.html",
        incidents=ranked,
        total=len(incidents),
        counts={severity.value: counts[severity] for severity in reversed(Severity)},
        listed_ports=LISTED,
        categories=_CATEGORIES,
        timeline=Timeline(activity, ranked) if activity or ranked else None,
        packets=sum(count for _, count in activity),
        stats=stats,
        sources=sources,
        model=model,
        spoken=spoken,
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
