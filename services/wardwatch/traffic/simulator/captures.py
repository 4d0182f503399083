"""A whole simulated ward as a capture file, with the truth about it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

import numpy as np

from wardwatch.incident import LISTED
from wardwatch.traffic.addresses import mac_text
from wardwatch.traffic.records import Records
from wardwatch.traffic.simulator import clinical, personal
from wardwatch.traffic.simulator.catalogue import AGAINST_BROKERS, ATTACKS, ROUTINES
from wardwatch.traffic.simulator.script import Hosts, Script
from wardwatch.traffic.simulator.ward import Attack, Ward
from wardwatch.traffic.simulator.wire import WHOLE, pcap_bytes, read_back
from wardwatch.traffic.timeline import metered
from wardwatch_models.errors import InputError
from wardwatch_models.tables.writing import replacing

START = int(datetime(2026, 3, 1, 10, tzinfo=UTC).timestamp())
MAX_DEVICES, MAX_MINUTES, MAX_DEVICE_MINUTES = 20_000, 7 * 24 * 60, 500_000
_PERIODS = (1, 2, 5, 5, 10, 30)  # seconds between messages, for each group of devices
_DEVICES_PER_DESKTOP = 25


@dataclass(frozen=True)
class Simulation:
    script: Script
    attacks: list[Attack]

    def pcap(self, snap: int = WHOLE) -> Iterator[bytes]:
        return pcap_bytes(self.script.lines(), list(self.script.prefixes), START, snap)

    def flows(self) -> Iterator[Records]:
        return metered(read_back(self.script.lines(), list(self.script.prefixes), START))

    def labels(self) -> list[dict[str, Any]]:
        """What each attack did within the capture."""
        return [
            _label(attack, seen)
            for attack in self.attacks
            if len(seen := attack.times[attack.times < self.script.duration])
        ]

    def write(self, path: Path, snap: int = WHOLE) -> Path:
        """Write the capture and, beside it, its labels. Returns where those are."""
        with replacing(path) as draft, draft.open("wb") as file:
            file.writelines(self.pcap(snap))
        labels = path.with_suffix(".labels.jsonl")
        with replacing(labels) as draft:
            draft.write_text("".join(json.dumps(label) + "\n" for label in self.labels()))
        return labels


def _parties(role: str, parties: Hosts) -> dict[str, Any]:
    distinct = np.unique(parties)
    listed = [{"ip": str(IPv4Address(ip)), "mac": mac_text(mac)} for ip, mac in distinct[:LISTED].tolist()]
    return {f"{role}s": listed, f"{role}_count": len(distinct)}


def _label(attack: Attack, times: np.ndarray[Any, Any]) -> dict[str, Any]:
    first, last = (
        f"{datetime.fromtimestamp(START + time, UTC):%Y-%m-%dT%H:%M:%SZ}" for time in (times.min(), times.max())
    )
    facts = {"attack": attack.name, "category": attack.category, "first_seen": first, "last_seen": last}
    return facts | _parties("source", attack.sources) | _parties("target", attack.targets)


def simulate(devices: int, minutes: float, attacks: Sequence[str], seed: int) -> Simulation:
    """Medical devices with every routine around them, and the named attacks one after another."""
    if devices > MAX_DEVICES or minutes > MAX_MINUTES or devices * minutes > MAX_DEVICE_MINUTES:
        raise InputError(
            f"a simulation holds at most {MAX_DEVICES:,} devices, {MAX_MINUTES:,} minutes "
            f"and {MAX_DEVICE_MINUTES:,} device-minutes"
        )
    attacks = [name.lower().replace("-", "_") for name in attacks]
    attacks = list(ATTACKS) if "all" in attacks else [name for name in attacks if name != "none"]
    for name in attacks:
        if name not in ATTACKS:
            raise InputError(f"there is no attack '{name}'; choose from {', '.join(ATTACKS)}")
    script = Script(np.random.default_rng(seed), 60 * minutes)
    ward = Ward(script)
    for group, period in zip(np.array_split(range(devices), len(_PERIODS)), _PERIODS, strict=True):
        if len(group):
            clinical.monitors(ward, len(group), period)
    for routine in [*ROUTINES, *[personal.desktop] * (devices // _DEVICES_PER_DESKTOP)]:
        routine(ward)
    starts = np.linspace(0.15, 0.7, len(attacks)) * script.duration
    victims = np.resize(ward.some(ward.devices, len(attacks)), len(attacks))
    played = [
        ATTACKS[name](ward, ward.one(), ward.broker if ATTACKS[name] in AGAINST_BROKERS else victim, start)
        for name, victim, start in zip(attacks, victims, starts, strict=True)
    ]
    return Simulation(script, played)
