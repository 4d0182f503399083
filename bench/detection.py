"""What the shipped bundle finds and what it gets wrong, on public captures and on freshly simulated traffic."""

import argparse
import csv
import os
import secrets
from collections import Counter
from pathlib import Path

from wardwatch.incident import Incident, Severity
from wardwatch.scanning import scan
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.simulator.captures import simulate
from wardwatch.traffic.simulator.catalogue import ATTACKS
from wardwatch.traffic.timeline import read_flows


def alerts(incidents: list[Incident]) -> list[Incident]:
    return [incident for incident in incidents if incident.severity != Severity.LOW]


def names(incident: Incident, categories: str, source: str = "", target: str = "") -> bool:
    """Whether an incident has one of the categories and lists the source and the target, where those are given."""
    return incident.category in categories.split("|") and all(
        not wanted or any(wanted in (party.ip, party.mac) for party in parties)
        for wanted, parties in ((source, incident.sources), (target, incident.targets))
    )


def public_captures(model: TrafficModel, data: Path) -> None:
    with (data / "attacks.csv").open() as file:
        labels = list(csv.DictReader(file))
    found = [alerts(scan(read_flows([data / label.pop("file")], ReadStats()), model)) for label in labels]
    right = sum(any(names(i, *label.values()) for i in some) for label, some in zip(labels, found, strict=True))
    print(f"public attacks: {right} of {len(labels)} found, in {sum(map(len, found))} alerts")
    ordinary = sorted(data.glob("captures/benign/**/*.pcap*"))
    false = [incident for path in ordinary for incident in scan(read_flows([path], ReadStats()), model)]
    print(f"public ordinary captures: {len(ordinary)}, with {len(alerts(false))} alerts of {len(false)} incidents")


def simulated_attacks(model: TrafficModel, seed: int, wards: int) -> None:
    played, found, false = Counter[str](), Counter[str](), 0
    for number in range(wards):
        simulation = simulate(100, 30, list(ATTACKS), seed + number)
        unexplained = alerts(scan(simulation.flows(), model))
        for label in simulation.labels():
            judged = "targets" if label["category"] in ("dos", "ddos") else "sources"
            party = label[judged][0]["mac" if label["category"] == "spoofing" else "ip"]
            hits = [i for i in unexplained if names(i, label["category"], **{judged[:-1]: party})]
            played[label["attack"]] += 1
            found[label["attack"]] += bool(hits)
            unexplained = [i for i in unexplained if label["category"] == "mqtt" or i not in hits[:1]]
        false += sum(incident.category != "mqtt" for incident in unexplained)
        for incident in unexplained:
            if incident.category != "mqtt":
                print(f"  seed {seed + number}: {incident.category} {incident.likelihood} {incident.summary}")
    missed = ", ".join(f"{name} {count}" for name, count in (played - found).items()) or "none"
    print(f"simulated attacks: {found.total()} of {played.total()} found, {false} other alerts; missed: {missed}")


def ordinary_days(model: TrafficModel, seed: int, days: int, devices: int = 30) -> None:
    false = []
    for number in range(days):
        for incident in scan(simulate(devices, 24 * 60, [], seed + number).flows(), model):
            print(f"  seed {seed + number}: {incident.severity} {incident.likelihood} {incident.summary}")
            false.append(incident)
    print(f"ordinary days: {days} of {devices} devices, with {len(alerts(false))} alerts of {len(false)} incidents")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--wards", type=int, default=20)
    parser.add_argument("--days", type=int, default=20)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    model = TrafficModel.load(options.model)
    print(
        f"seed {options.seed}; the first stage passed {model.bundle.metrics['first_stage_recall']:.2%} of attack rows"
    )
    if data := os.environ.get("WARDWATCH_DATA"):
        public_captures(model, Path(data))
    simulated_attacks(model, options.seed, options.wards)
    ordinary_days(model, options.seed, options.days)


if __name__ == "__main__":
    main()
