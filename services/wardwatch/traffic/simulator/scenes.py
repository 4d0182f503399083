"""Random scenes to learn from: any mix of routines and attacks, seen the way some real sensor would see it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wardwatch.traffic.records import ARP, DETAILS, FLOW, IPV4_PREFIX, SECOND, TCP, UNKNOWN, Records, join
from wardwatch.traffic.simulator import clinical, intrusions, scans
from wardwatch.traffic.simulator.captures import START
from wardwatch.traffic.simulator.catalogue import (
    AGAINST_BROKERS,
    ATTACKS,
    NEED_ANSWERS,
    NEED_PACKETS,
    ROUTINES,
    Assault,
)
from wardwatch.traffic.simulator.script import Hosts, Script, hosts
from wardwatch.traffic.simulator.ward import Attack, Ward
from wardwatch.traffic.simulator.wire import read_back
from wardwatch.traffic.timeline import metered

_HARD_ROUTINES = [clinical.shared_address, clinical.waveforms]  # They come closest to an attack, and rarely.
_SLOW_ATTACKS = {scans.slow_scan, intrusions.exfiltration}
_VARIED_ATTACKS = [
    "port_scan",
    "host_sweep",
    "host_sweep",
    "arp_spoofing",
    "arp_spoofing",
    "password_guessing",
    "distributed_flood",
    "tcp_flood",
    "slowite",
]


@dataclass(frozen=True)
class Scene:
    flows: Records
    attacks: list[Attack]


def _as_log(flows: Records) -> Records:
    """One record for each connection, with only what a connection log tells."""
    flows = flows.compress(flows["protocol"] != ARP)
    if not len(flows):
        return flows
    names = ("src_lo", "dst_lo", "src_port", "dst_port", "protocol")
    flows = flows.take(np.lexsort([flows[name] for name in ("time", *names)]))
    starts = np.flatnonzero(flows["opened"])
    log, last = flows.take(starts), flows.take(np.append(starts[1:], len(flows)) - 1)
    log["duration"] = (last["time"] - log["time"]) / SECOND + last["duration"]
    for name in ("app", "answered", "established", "refused", "dst_first"):
        log[name] = last[name]
    for name in ("src_packets", "dst_packets", "src_bytes", "dst_bytes", "src_payload", "dst_payload", "syns"):
        log[name] = np.add.reduceat(flows[name], starts)
    for name in {"src_mac", "dst_mac", *DETAILS} - {"syns"}:
        log[name] = UNKNOWN
    log["syns"] = np.minimum(log["syns"], log["protocol"] == TCP)
    return log.take(np.argsort(log["time"], kind="stable"))


def _as_logged(attack: Attack, log: Records) -> Attack:
    """A log shows all of a long conversation at its start."""
    if attack.category == "exfiltration":
        return replace(
            attack, times=attack.times if attack.needs_answers else np.full_like(attack.times, attack.times[0] - 0.3)
        )
    if attack.category not in ("dos", "ddos"):
        return attack
    victim, times = IPV4_PREFIX | int(attack.targets["ip"]), log["time"] / SECOND - START
    theirs = ((log["dst_lo"] == victim) | (log["src_lo"] == victim)) & (times >= attack.times[0] - 1e-3)
    sources = IPV4_PREFIX | np.atleast_1d(attack.sources)["ip"].astype(np.uint64)
    theirs &= np.isin(log["src_lo"], sources) | np.isin(log["dst_lo"], sources) | (len(sources) == 0)
    return replace(attack, times=np.repeat(times[theirs], np.maximum(log["src_packets"], log["dst_packets"])[theirs]))


def _cast(ward: Ward, assault: Assault, taken: set[int]) -> tuple[Hosts, Hosts]:
    """An attacker and a victim, which may have ordinary lives as well but have no part in another attack."""
    script, on_link = ward.script, assault is intrusions.arp_spoofing or assault is scans.host_sweep
    attackers = [ward.one(), *ward.some(ward.devices, 1)]
    if assault is not intrusions.exfiltration:
        attackers += [*ward.some(ward.desktops, 1), *([] if on_link else [ward.outside(1)[0], ward.routed(1)[0]])]
    victims = [ward.one(), ward.one(), *ward.some(np.append(ward.devices, ward.desktops), 1)]
    if not on_link:
        victims += [ward.broker, ward.gateway, ward.outside(1)[0]]
    attacker = script.pick([host for host in attackers if int(host["ip"]) not in taken])
    victim = script.pick([host for host in victims if int(host["ip"]) not in taken | {int(attacker["ip"])}])
    if assault in AGAINST_BROKERS and script.chance(0.15) and 0x7F000001 not in taken:
        attacker = victim = hosts(0x7F000001, 0)
    taken |= {int(attacker["ip"]), int(victim["ip"])}
    return attacker, victim


def _watch(script: Script, one_way: bool, answers_only: bool) -> Records:
    """The flows of the packets that a sensor gets: perhaps of one direction, with losses, or twice over."""
    lines = script.lines()
    seen = script.chance(1 - script.pick([0, 0, 0, 0.001, 0.02]), len(lines)) & ~(
        (lines["reply"] != answers_only) & one_way
    )
    lines = lines.take(np.repeat(np.flatnonzero(seen), 1 + script.chance(0.06)))
    return join(list(metered(read_back(lines, list(script.prefixes), START))), FLOW)


def scene(seed: Any) -> Scene:
    rng = np.random.default_rng(seed)
    script = Script(rng, float(rng.choice([8, 20, 60, 60, 180, 400, 900, 900, 2400])))
    ward = Ward(script)
    as_log, one_way = script.chance(0.12), script.chance(0.3)
    answers_only = one_way and script.chance(0.2)
    unseen = (NEED_PACKETS if as_log else set()) | (NEED_ANSWERS if one_way else set())

    if script.chance(0.5):
        period = script.scale(0.5, 30)
        clinical.monitors(ward, script.count(1, min(1500, 12_000 * period / script.duration)), period)
    for number in rng.integers(len(ROUTINES), size=script.pick([0, 2, 4, 6, 8])):
        if ROUTINES[number] not in unseen:
            ROUTINES[number](ward)

    for routine in _HARD_ROUTINES:
        if script.chance(0.15) and routine not in unseen:
            routine(ward)

    attacks, taken = [], set[int]()
    for name in dict.fromkeys(
        rng.choice([*ATTACKS, *_VARIED_ATTACKS], 0 if answers_only else script.pick([0, 1, 2, 3, 4])).tolist()
    ):
        assault = ATTACKS[name]
        if assault in _SLOW_ATTACKS and script.duration < 300:
            continue
        start = script.pick([rng.uniform(0, 1), script.moment() / 2, script.moment() / 2])
        attack = assault(ward, *_cast(ward, assault, taken), start)
        hidden = attack.hidden or (one_way and attack.needs_answers) or (as_log and attack.needs_packets)
        attacks.append(replace(attack, hidden=hidden))
    flows = _watch(script, one_way, answers_only)
    if not as_log:
        return Scene(flows, attacks)
    log = _as_log(flows)
    return Scene(log, [_as_logged(attack, log) for attack in attacks])
