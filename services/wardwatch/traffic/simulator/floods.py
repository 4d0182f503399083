"""Denial of service, from one source or from many."""

import numpy as np

from wardwatch.traffic.records import ACK, FIN, ICMP, PSH, RST, SYN, UDP, URG
from wardwatch.traffic.simulator import messages
from wardwatch.traffic.simulator.script import ECHO_REPLY, UNREACHABLE, Array, Hosts, Script, hosts
from wardwatch.traffic.simulator.sessions import Sessions, knock
from wardwatch.traffic.simulator.ward import Attack, Ward

_AMPLIFIERS = [19, 53, 123, 161, 389, 500, 1900, 3702, 4500, 11211, 27015, 32414, 47808]
_MORE_FRAGMENTS, _SECOND_FRAGMENT = 0x2000, 185
_EVIDENT = 100  # packets


def _onslaught(script: Script, start: float, slowest: float, fastest: float = 100_000, most: int = 20_000) -> Array:
    """Packet times at a rate that wavers from second to second."""
    rate = script.scale(slowest, fastest)
    count = script.count(
        max(4 * _EVIDENT, min(rate / 4, most / 2)), min(most * script.pick([1] * 15 + [6]), rate * 300)
    )
    seconds = (np.arange(count) / rate).astype(int)
    waver = script.scale(1, script.pick([1, 1.5, 4]), seconds[-1] + 1)
    return start + np.cumsum(script.rng.exponential(1 / rate, count) / waver[seconds])


def _fragments(count: int, pieces: int) -> Array:
    """The IP fragment field of packets that come `pieces` to a datagram."""
    return (_MORE_FRAGMENTS | (np.arange(count) % pieces > 0) * _SECOND_FRAGMENT) * (pieces > 1)


def _own_ports(script: Script, count: int) -> Array:
    return script.pick([(1024 + np.arange(count)) % 65536, script.rng.integers(1024, 65536, count)])


def _tcp(script: Script, time: Array, sources: Hosts, victim: Hosts, flags: int) -> None:
    answered = script.chance(script.pick([0, 0, 1, 1, 0.2]), len(time)) & (flags & RST == 0)
    is_open = flags == SYN and script.chance(0.6)
    own = _own_ports(script, len(time)) if script.chance(0.85) else script.pick([20, script.ephemeral()])
    seq = script.pick([None, None, 1]) if flags == SYN else None
    size = script.pick([0, 0, 0, 120, script.count(1, 1400)])
    port = script.pick([22, 80, 443, 1883, 25565, 0])
    closed, accepted = answered & (not is_open), answered & is_open
    knock(
        script,
        time,
        sources,
        victim,
        port,
        flags=flags,
        closed=closed,
        accepted=accepted,
        src_port=own,
        size=size,
        seq=seq,
    )


def _udp(script: Script, time: Array, sources: Hosts, victim: Hosts) -> bool:
    """Returns whether only its repeated payloads tell the flood from a stream."""
    rate, count = len(time) / np.ptp(time), len(time)
    style = script.pick(["own ports", "own ports", "target ports", "one flow"])
    own = _own_ports(script, count) if style == "own ports" else script.ephemeral()
    port = script.rng.integers(1, 65536, count) if style == "target ports" else script.pick([53, 80, 5683, 9999])
    size = script.count(200, 1472) if style == "target ports" else script.pick([0, script.count(1, 1472), 1024])
    pieces = script.pick([1] * 6 + [script.count(2, 40)]) if rate > 3000 else 1
    constant = rate < 3000 or script.chance(0.5)
    script.ask(time, sources, victim, port, size, 0, own, constant=constant, fragment=_fragments(count, pieces))
    script.complain(time, victim, sources, script.chance(script.pick([0, 0.002, 1]), count))
    return style == "one flow" and rate < 3000


def _icmp(script: Script, time: Array, sources: Hosts, victim: Hosts) -> None:
    if script.chance(0.12):
        script.send(time, sources, victim, ICMP, src_port=UNREACHABLE, dst_port=3, size=28)
    elif script.chance(0.15):  # oversized pings, in fragments
        script.ping(time, sources, victim, False, 1472, fragment=_fragments(len(time), script.count(2, 44)))
    else:
        size = script.pick([0, 56, script.count(8, 1400)])
        script.ping(
            time,
            sources,
            victim,
            script.chance(script.pick([0, 1, 1, 0.3]), len(time)),
            size,
            constant=script.chance(0.5),
        )


def _stray_flags(script: Script) -> int:
    return script.pick([ACK, ACK, PSH | ACK, RST, RST | ACK, FIN, SYN | ACK, 0, FIN | PSH | URG, SYN | FIN])


def syn_flood(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    time = _onslaught(ward.script, start, 40)
    _tcp(ward.script, time, attacker, victim, SYN)
    return Attack("syn_flood", "dos", attacker, victim, time, _EVIDENT)


def tcp_flood(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """Packets that belong to no connection, or whole connections faster than any client needs them."""
    script = ward.script
    if script.chance(0.55):
        time = _onslaught(script, start, 60)
        _tcp(script, time, attacker, victim, _stray_flags(script))
        return Attack("tcp_flood", "dos", attacker, victim, time, _EVIDENT)
    time = _onslaught(script, start, 150, 5000, 3000)
    sessions = Sessions(script, time, attacker, victim, 80).say(
        *[messages.HTTP_GET, messages.HTTP_OK][: script.pick([0, 1, 2])]
    )
    sessions.close(script.pick([0, 100]), script.chance(0.5)).play()
    return Attack("tcp_flood", "dos", attacker, victim, time, 2 * _EVIDENT)


def udp_flood(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    time = _onslaught(ward.script, start, 150)
    streamlike = _udp(ward.script, time, attacker, victim)
    return Attack("udp_flood", "dos", attacker, victim, time, 5 * _EVIDENT, needs_packets=streamlike)


def icmp_flood(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    time = _onslaught(ward.script, start, 25, ward.script.pick([300, 100_000]))
    _icmp(ward.script, time, attacker, victim)
    return Attack("icmp_flood", "dos", attacker, victim, time, 60)


def distributed_flood(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """From forged addresses, public or private, or from a botnet's real ones."""
    script = ward.script
    origin = script.pick(["forged", "forged", "forged", "private", "botnet", "botnet"])
    if origin == "botnet":
        bots = script.pick([ward.outside, ward.outside, ward.add])(script.count(4, 300))
        time = _onslaught(script, start, max(150, 12 * len(bots)))
        sources = script.rng.choice(bots, len(time))
    else:
        time = _onslaught(script, start, 20 if origin == "forged" else 200)
        pool = (ward.outside if origin == "forged" else ward.routed)(len(time))
        sources = script.pick([pool, script.rng.choice(pool[: len(pool) // script.count(1, 8)], len(time))])
        sources["mac"] = script.pick([attacker["mac"], ward.gateway["mac"]])
    kind = script.pick(["syn", "syn", "tcp", "udp", "udp", "icmp", "other", "any port"])
    if kind == "any port":
        ports = script.rng.integers(1, 65536, len(time))
        if script.chance(0.5):
            knock(script, time, sources, victim, ports, closed=script.chance(0.5))
        else:
            script.ask(time, sources, victim, ports, script.pick([0, script.count(1, 200)]))
    elif kind == "other":
        script.send(
            time,
            sources,
            victim,
            script.pick([47, 50, script.rng.integers(18, 256, len(time))]),
            size=script.count(20, 1400),
        )
    elif kind in ("syn", "tcp"):
        _tcp(script, time, sources, victim, SYN if kind == "syn" else _stray_flags(script))
    else:
        (_udp if kind == "udp" else _icmp)(script, time, sources, victim)
    # When watching begins, every local sender is a stranger.
    evident = max(_EVIDENT, min(int((time < 10).sum()), 2500) if origin == "private" else 0)
    return Attack("distributed_flood", "ddos", sources, victim, time, evident, scan_like=kind in ("any port", "other"))


def reflection(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """Servers answer requests that were forged in the victim's name."""
    script = ward.script
    lone = script.chance(0.12)
    time = _onslaught(script, start, 3000 if lone else 150 if script.chance(0.7) else 20)
    reflectors = ward.outside(1 if lone else script.count(max(5, 600 * np.ptp(time) / len(time)), len(time)))
    weights = script.scale(1, script.pick([1, 30]), len(reflectors))
    chosen = script.rng.choice(len(reflectors), len(time), p=weights / weights.sum())
    sources = reflectors[chosen]
    port = script.pick([80, script.ephemeral(), script.ephemeral(len(time)), script.ephemeral(len(reflectors))[chosen]])
    if script.chance(0.25):
        knock(
            script,
            time,
            sources,
            victim,
            port,
            flags=SYN | ACK,
            closed=script.chance(0.3),
            src_port=script.pick([80, 443]),
        )
    else:
        pieces = script.pick([1, 1, 3])
        fragment = _fragments(len(time), pieces)
        size = 1472 if pieces > 1 else script.count(40, 1472)
        ports = {"src_port": script.pick(_AMPLIFIERS), "dst_port": port}
        script.send(time, sources, victim, UDP, size=size, fragment=fragment, constant=script.chance(0.5), **ports)
        script.complain(time, victim, sources, script.chance(script.pick([0, 0, 0.05]), len(time)))
    return Attack("reflection", "dos" if lone else "ddos", sources, victim, time, _EVIDENT)


def smurf(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """Broadcast pings in the victim's name. A sensor may see the pings, the answers, or both."""
    script = ward.script
    answering = ward.add(script.pick([0, script.count(3, 100), script.count(3, 100)]))
    time = _onslaught(script, start, 10, 5000, 20_000 // max(len(answering), 1))
    if not len(answering) or script.chance(0.7):
        script.ping(time, hosts(victim["ip"], attacker["mac"]), ward.everyone, False)
    script.send(time[:, None] + 1e-3, answering, victim, ICMP, src_port=ECHO_REPLY, size=56)
    return Attack("smurf", "ddos", answering, victim, time, 40)
