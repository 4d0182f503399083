"""Where detection ends: attacks slowed down, hidden in a busy ward or run beside a decoy flood, and day-long ones."""

import argparse
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from ipaddress import IPv4Address

import numpy as np

from bench.detection import alerts, names
from wardwatch.incident import Incident
from wardwatch.scanning import scan
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.simulator import clinical, messages
from wardwatch.traffic.simulator.captures import START, Simulation
from wardwatch.traffic.simulator.catalogue import ROUTINES
from wardwatch.traffic.simulator.script import Array, Hosts, Script, hosts
from wardwatch.traffic.simulator.sessions import Say, Sessions, knock
from wardwatch.traffic.simulator.ward import Ward

BEGIN, HOUR = 600, 3600  # seconds


def scan_ports(ward: Ward, time: Array, attacker: Hosts, victim: Hosts) -> None:
    ports = np.resize(1 + ward.script.rng.permutation(65_535), len(time))
    knock(ward.script, time, attacker, victim, ports, closed=True)


def sweep_hosts(ward: Ward, time: Array, attacker: Hosts, victim: Hosts) -> None:
    knock(ward.script, time, attacker, hosts(ward.routed(1)["ip"] + np.arange(len(time)), ward.gateway["mac"]), 445)


def flood_syns(ward: Ward, time: Array, attacker: Hosts, victim: Hosts) -> None:
    knock(ward.script, time, attacker, victim, 80, accepted=True)


def flood_udp(ward: Ward, time: Array, attacker: Hosts, victim: Hosts) -> None:
    ward.script.ask(time, attacker, victim, 5683, 512)


def guess_passwords(ward: Ward, time: Array, attacker: Hosts, victim: Hosts) -> None:
    dialogue = *messages.SSH_HELLO, Say(size=84), Say(size=52).back().after(0.5)
    Sessions(ward.script, time, attacker, victim, 22).say(*dialogue).close().play()


def hold_mqtt_sessions(ward: Ward, time: Array, attacker: Hosts, victim: Hosts) -> None:
    Sessions(ward.script, time, attacker, victim, clinical.MQTT_PORT).say(messages.CONNECT, messages.CONNACK).play()


def upload(ward: Ward, time: Array, attacker: Hosts, victim: Hosts) -> None:
    session = Sessions(ward.script, time[0], attacker, ward.outside(1), 443, True).say(*messages.TLS_HELLO)
    session.at(np.zeros(len(time), int), time, Say(size=1000)).play()


@dataclass(frozen=True)
class Kind:
    name: str
    category: str
    play: Callable[[Ward, Array, Hosts, Hosts], None]
    rates: tuple[float, ...]  # steps a minute, fastest first


KINDS = [
    Kind("Port scan, ports a minute", "recon", scan_ports, (30, 6, 3, 2, 1, 0.5, 0.25)),
    Kind("Host sweep, hosts a minute", "recon", sweep_hosts, (30, 6, 3, 2, 1, 0.5, 0.25)),
    Kind("SSH guessing, sessions a minute", "brute_force", guess_passwords, (30, 12, 6, 3, 2, 1)),
    Kind("Idle MQTT sessions a minute", "mqtt", hold_mqtt_sessions, (30, 12, 6, 3, 2, 1)),
    Kind("Upload, kB a minute", "exfiltration", upload, (1200, 600, 300, 150, 60)),
    Kind("SYN flood, packets a minute", "dos", flood_syns, (2400, 1200, 600, 300, 120)),
    Kind("UDP flood, packets a minute", "dos", flood_udp, (9000, 6000, 3000, 1200, 600)),
]


def ward_of(devices: int, seconds: float, seed: int) -> Ward:
    ward = Ward(Script(np.random.default_rng(seed), seconds))
    clinical.monitors(ward, devices, 10)
    return ward


def play(ward: Ward, kind: Kind, rate: float) -> tuple[str, str]:
    """From one of the ward's own monitors against another, until the end. Returns the one that an alert must name."""
    attacker, victim, ward.devices = *ward.devices[:2], ward.devices[2:]
    seconds = ward.script.duration - BEGIN
    time = BEGIN + np.sort(ward.script.rng.uniform(0, seconds, round(rate * seconds / 60)))
    kind.play(ward, time, attacker, victim)
    named = str(IPv4Address(int((victim if kind.category == "dos" else attacker)["ip"])))
    return ("", named) if kind.category == "dos" else (named, "")


def alerts_in(ward: Ward, model: TrafficModel) -> list[Incident]:
    return alerts(scan(Simulation(ward.script, []).flows(), model))


def slowest_found(model: TrafficModel, seed: int, devices: int, decoy: int = 0) -> list[float]:
    """For each kind, the lowest rate down to which every attack of an hour raised an alert; infinity if none did."""
    ward = ward_of(devices, BEGIN + HOUR, seed)
    played = [[play(ward, kind, rate) for rate in kind.rates] for kind in KINDS]
    for routine in ROUTINES * (devices // 500):
        routine(ward)
    if decoy:
        knock(ward.script, np.linspace(BEGIN, BEGIN + HOUR, decoy), ward.outside(decoy), ward.broker, 1883)
    found, lowest = alerts_in(ward, model), []
    for kind, parties in zip(KINDS, played, strict=True):
        hits = [any(names(incident, kind.category, *party) for incident in found) for party in parties]
        lowest.append((np.inf, *kind.rates)[[*hits, False].index(False)])
    return lowest


def lasting(model: TrafficModel, seed: int, hours: float, kinds: list[Kind]) -> Iterator[tuple[int, float]]:
    """For each kind at its fastest rate: its alerts, and the hours into it up to which the last one reaches."""
    for kind in kinds:
        ward = ward_of(4, BEGIN + hours * HOUR, seed)
        party = play(ward, kind, kind.rates[0])
        ends = [i.last_seen.timestamp() for i in alerts_in(ward, model) if names(i, kind.category, *party)]
        yield len(ends), (max(ends, default=START + BEGIN) - START - BEGIN) / HOUR


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--runs", type=int, default=3)
    options, model = parser.parse_args(), TrafficModel.load()
    seeds = range(options.seed, options.seed + options.runs)
    settings = {"100 devices": (100,), "2,000 devices": (2000,), "Beside 5 million forged SYNs": (100, 5_000_000)}
    columns = [np.max([slowest_found(model, seed, *how) for seed in seeds], axis=0) for how in settings.values()]
    print(f"The slowest attack found in each of {options.runs} runs from seed {options.seed}\n")
    print(f"| | {' | '.join(settings)} | Kept up for 24 hours |\n|---|---|---|---|---|")
    for kind, *rates, (count, hours) in zip(KINDS, *columns, lasting(model, options.seed, 24, KINDS), strict=True):
        cells = " | ".join(f"{rate:,g}" for rate in rates)
        print(f"| {kind.name} | {cells} | {count} alert(s), to hour {hours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
