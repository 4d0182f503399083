"""Reconnaissance. Like every attack here, it takes the attacker, the victim and the time at which it starts."""

from dataclasses import replace

import numpy as np

from wardwatch.traffic.records import ACK, FIN, ICMP, PSH, SYN, URG
from wardwatch.traffic.simulator.script import Array, Hosts, Script, hosts
from wardwatch.traffic.simulator.sessions import Sessions, knock
from wardwatch.traffic.simulator.ward import Attack, Ward

_ODD_FLAGS = [0, FIN, FIN | PSH | URG, SYN | FIN | PSH | URG]
_TIMESTAMP_REQUEST = 13


def pace(script: Script, start: float, count: int, rate: float) -> Array:
    """Times of `count` steps at `rate` a second: evenly, at random or in volleys."""
    volley = script.pick([1, 1, script.count(2, max(2, min(count / 4, rate * 4)))])
    gaps = script.pick([np.ones(count), script.rng.exponential(1, count)]) / rate
    gaps = np.where(np.arange(count) % volley == 0, gaps * volley, 2e-5)
    gaps[0] = 0
    return start + np.cumsum(gaps)


def _probe(script: Script, time: Array, attacker: Hosts, targets: Hosts, ports: Array, live: Array) -> None:
    """Probe with one of a scanner's techniques. Targets that are `live` answer, and a few ports are open."""
    technique = script.pick(["syn", "syn", "syn", "connect", "udp", "udp", "ack", "odd"])
    is_open = live & script.chance(script.scale(0.002, 0.08), len(time))
    own_port = script.pick([None, script.ephemeral(), script.ephemeral()])
    ports, targets = np.broadcast_to(ports, time.shape), np.broadcast_to(targets, time.shape)
    for attempt in range(script.pick([1, 1, 2, 3])):  # Silence is tried again.
        again = ~live | (attempt == 0)
        when = time[again] + attempt * script.scale(0.1, 1.2)
        port = None if own_port is None else own_port + attempt
        if technique == "udp":
            size = script.pick([0, 0, 0, 1, 8]) + 40 * script.chance(script.pick([0, 0.05, 0.3]), len(when))
            script.ask(when, attacker, targets[again], ports[again], size, 0, port)
            script.complain(
                when, targets[again], attacker, live[again] & script.chance(script.scale(0.01, 1), len(when))
            )
            continue
        flags = {"ack": script.pick([ACK, FIN | ACK]), "odd": script.pick(_ODD_FLAGS[:3])}.get(technique, SYN)
        accepted = is_open[again] & (technique == "syn")
        closed = (live & ~is_open)[again]
        knock(
            script,
            when,
            attacker,
            targets[again],
            ports[again],
            flags=flags,
            closed=closed,
            accepted=accepted,
            src_port=port,
        )
    if technique == "connect":
        Sessions(script, time[is_open], attacker, targets[is_open], ports[is_open]).close(reset=True).play()


def _ports(script: Script, count: int) -> Array:
    return script.pick(
        [1 + np.arange(count), 1 + script.rng.choice(script.pick([max(count, 10_000), 65_535]), count, False)]
    )


def _scan_ports(ward: Ward, attacker: Hosts, victim: Hosts, start: float, count: int, rate: float) -> Attack:
    script = ward.script
    targets = np.append(victim, ward.add(script.pick([0, 0, 0, script.count(1, min(12, count // 20 + 1))])))
    ports = np.repeat(_ports(script, max(count // len(targets), 20)), len(targets))
    time = pace(script, start, len(ports), rate)
    live = script.chance(script.pick([1, 1, 0, 0.01]), len(time))
    _probe(script, time, attacker, np.resize(targets, len(time)), ports, live)
    return Attack("port_scan", "recon", attacker, targets, time, 16 + len(targets))


def port_scan(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    count = ward.script.count(20, 15_000)
    return _scan_ports(ward, attacker, victim, start, count, ward.script.scale(max(1, count / 200), 40_000))


def slow_scan(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """A few dozen to a few hundred ports in ten minutes."""
    count = ward.script.count(35, 600)
    return replace(_scan_ports(ward, attacker, victim, start, count, count / 600), name="slow_scan")


def host_sweep(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """Every address of a range, or random ones on the internet as a worm picks them."""
    script = ward.script
    count, method = script.pick([254, 254, script.count(14, 2000)]), script.pick(["arp", "ping", "port", "port"])
    addresses = (int(victim["ip"]) & ~0xFF) + 1 + np.arange(count)
    live = ward.is_live(addresses) & script.chance(script.pick([1, 0.3, 0.05]), count)
    if method != "arp" and script.chance(0.5):
        addresses = script.pick([ward.routed, ward.routed, ward.outside])(1)["ip"] + np.arange(count)
        live = script.chance(script.scale(0.01, 0.6), count)
    worm = method == "port" and count > 120 and script.chance(0.3)
    targets = ward.outside(count) if worm else hosts(addresses, ward.gateway["mac"])
    order = script.pick([np.arange(count), script.rng.permutation(count)])
    order = order[targets["ip"][order] != attacker["ip"]]
    targets, live = targets[order], live[order] & (not worm)
    time = pace(script, start, len(targets), script.scale(0.5 if worm else 0.08, 5000))
    if method == "port":
        _probe(script, time, attacker, targets, script.pick([22, 23, 80, 161, 445, 1883]), live)
        return Attack("host_sweep", "recon", attacker, targets, time, 60 if worm else 14)
    for attempt in range(script.pick([1, 2, 2, 3])):
        again = ~live | (attempt == 0)
        when = time[again] + attempt * script.scale(0.1, 1.2)
        if method == "arp":
            owners = hosts(targets["ip"][again], 0x0600_0000_0000 + targets["ip"][again].astype(np.int64))
            script.resolve(when, attacker, owners, live[again] & script.chance(0.7) & ~ward.is_live(owners["ip"]))
        else:
            script.ping(when, attacker, targets[again], live[again], script.pick([0, 0, 32, 56]))
    return Attack(
        "host_sweep",
        "recon",
        attacker,
        targets,
        time[~live],
        12 if method == "arp" else 9,
        needs_packets=method == "arp",
    )


def os_scan(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """Odd packets whose answers give the stack away, or a walk through the IP protocol numbers."""
    script = ward.script
    if script.chance(0.25):
        time = pace(script, start, 250, script.scale(1, 2000))
        script.send(time, attacker, victim, script.rng.permutation(256)[:250])
        script.complain(time, victim, attacker, script.chance(script.scale(0.01, 1), 250))
        return Attack("os_scan", "recon", attacker, victim, time, 20)
    flags = np.tile([SYN] * 6 + [ACK, SYN, ACK, *_ODD_FLAGS], script.count(1, 6))
    time = pace(script, start, len(flags), script.scale(2, 40))
    ports = np.resize([80] * 7 + [1, 1, 80, 1, 1, 80], len(flags))
    knock(
        script, time, attacker, victim, ports, flags=flags, closed=ports == 1, accepted=(ports == 80) & (flags == SYN)
    )
    script.ping(time[::7], attacker, victim, size=120)
    script.send(time[::13], attacker, victim, ICMP, src_port=_TIMESTAMP_REQUEST, size=12)
    script.ask(time[::13], attacker, victim, 40125, 300)
    return Attack("os_scan", "recon", attacker, victim, time[np.isin(flags, _ODD_FLAGS)], 3, needs_packets=True)
