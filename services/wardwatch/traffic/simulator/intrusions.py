"""Attacks on trust: ARP spoofing, abuse of MQTT, password guessing and exfiltration."""

import numpy as np

from wardwatch.traffic.records import ARP, ARP_REPLY, ARP_REQUEST
from wardwatch.traffic.simulator import messages
from wardwatch.traffic.simulator.clinical import MQTT_PORT
from wardwatch.traffic.simulator.scans import pace
from wardwatch.traffic.simulator.script import Hosts, hosts
from wardwatch.traffic.simulator.sessions import Say, Sessions
from wardwatch.traffic.simulator.ward import Attack, Ward


def arp_spoofing(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """The attacker poses as the gateway, often also as the victim, and may relay what it gets."""
    script, gateway = ward.script, ward.gateway
    as_gateway, as_victim = hosts(gateway["ip"], attacker["mac"]), hosts(victim["ip"], attacker["mac"])
    style = script.pick(["both", "both", "both", "one side", "one side", "broadcast", "once", "once", "once"])
    period = script.scale(0.2, 4) if style != "both" else script.scale(0.2, 30)
    time = start + np.arange(script.count(1, 3) if style == "once" else script.count(12, 150)) * period
    observed = style in ("once", "broadcast") or script.chance(0.6)  # The victim's own traffic is in the capture.
    if observed:
        before = start - script.rng.uniform(0.1, min(max(start, 0.2), 30), 3)
        if style != "once" or script.chance(0.5):
            script.resolve(before[:1], victim, gateway)
        remote, relaying = ward.outside(1), script.chance(0.7)
        script.ask(before, victim, remote, 123, 48, 48)
        after = start + 0.05 + np.cumsum(script.rng.exponential(script.scale(0.3, 5), 20))
        script.ask(after, victim, hosts(remote["ip"], attacker["mac"]), 123, 48, 48 * relaying)
        if relaying and script.chance(0.6):
            script.ask(after + 1e-4, as_victim, remote, 123, 48, 48)
        if style == "broadcast" or script.chance(0.5):
            script.resolve(script.ticks(1, script.scale(3, 30), start, time[-1])[1], gateway, ward.one())
    if script.chance(0.5):
        script.resolve(start - np.array([0.5, 0.4]), attacker, np.array([gateway, victim]))
    if style == "broadcast":
        script.announce(time, as_gateway)
        return Attack("arp_spoofing", "spoofing", attacker, victim, time, 14, hidden=start < 5)
    victims = np.append(victim, ward.add(script.pick([0, 0, 0, script.count(1, 20)])))
    script.send(time[:, None], as_gateway, victims, ARP, src_port=ARP_REPLY)
    if style == "once" or script.chance(0.15):
        script.send(time - 1e-4, as_gateway, victim, ARP, src_port=ARP_REQUEST)
    if style == "both":
        script.send(time[:, None] + 1e-5, hosts(victims["ip"], attacker["mac"]), gateway, ARP, src_port=ARP_REPLY)
    if style == "once":
        return Attack("arp_spoofing", "spoofing", attacker, victim, after[:1], 1)
    return Attack("arp_spoofing", "spoofing", attacker, victims, time, 2 if style == "both" else 9)


def mqtt_connect_flood(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    script = ward.script
    time = pace(script, start, script.count(300, 2500), script.scale(15, 3000))
    answer = script.pick([[messages.CONNACK], [messages.CONNACK], [messages.BROKER_FULL], []])
    sessions = Sessions(script, time, attacker, victim, MQTT_PORT).say(messages.CONNECT, *answer)
    sessions.close(script.pick([0, 0, 5]), script.chance(0.3)).play()
    return Attack("mqtt_connect_flood", "mqtt", attacker, victim, time, 260)


def mqtt_publish_flood(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """Very many messages, or very large ones."""
    script, large = ward.script, ward.script.chance(0.25)
    rate = script.scale(60, 1000) if large else script.scale(500, 20_000)
    time = start + 0.05 + np.arange(script.count(200, 2000) if large else script.count(2500, 20_000)) / rate
    clients = script.pick([1, 1, script.count(2, 200)])
    sessions = Sessions(script, np.full(clients, start), attacker, victim, MQTT_PORT).say(
        messages.CONNECT, messages.CONNACK
    )
    message = messages.publish(script.count(20_000, 60_000) if large else script.count(15, 1400))
    sessions.at(script.rng.integers(clients, size=len(time)), time, message, script.scale(0.05, 1)).play()
    return Attack("mqtt_publish_flood", "mqtt", attacker, victim, time, 100 if large else 1000, needs_packets=True)


def mqtt_malformed(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    script = ward.script
    time = pace(script, start, script.count(8, 600), script.scale(0.1, 200))
    hello = [messages.CONNECT, messages.CONNACK] * script.chance(0.7)
    if script.chance(0.7):
        Sessions(script, time, attacker, victim, MQTT_PORT).say(*hello, script.pick(messages.MALFORMED)).close().play()
    else:
        session = Sessions(script, start, attacker, victim, MQTT_PORT).say(*hello)
        session.at(np.zeros(len(time), int), time, script.pick(messages.MALFORMED)).play()
    return Attack("mqtt_malformed", "mqtt", attacker, victim, time, 5, needs_packets=True)


def slowite(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """Takes all of a broker's connections and keeps them, saying nothing (Vaccari, Aiello and Cambiaso, 2020)."""
    script = ward.script
    time = pace(script, start, script.count(35, 1500), script.scale(0.3, 2000))
    sessions = Sessions(script, time, attacker, victim, script.pick([MQTT_PORT] * 3 + [8883]))
    sessions.say(messages.CONNECT, messages.CONNACK).play()
    return Attack("slowite", "mqtt", attacker, victim, time, 25, needs_packets=True)


def password_guessing(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    script = ward.script
    port = script.pick([22, 22, 22, 902, 3389, MQTT_PORT, *messages.REJECTED_LOGINS])
    tries, rejected = script.count(1, 6), port in (MQTT_PORT, 21, 80, 445)  # Only the rejections give these away.
    if port in messages.REJECTED_LOGINS:
        rate, guess = script.scale(0.2, 50), messages.REJECTED_LOGINS[port]
        dialogue = [guess[0].after(script.scale(0.001, 1)), guess[1]] * tries
    elif port == MQTT_PORT:
        rate, dialogue = script.scale(1.5, 200), [messages.CONNECT, messages.BAD_LOGIN]
    else:
        rate = script.scale(0.2, 60)
        hello = messages.TLS_HELLO if port == 3389 else messages.SSH_HELLO
        dialogue = [*hello, *[Say(size=84), Say(size=52).back().after(script.scale(0.002, 3))] * tries]
    time = pace(script, start, script.count(24, 500), rate)
    Sessions(script, time, attacker, victim, port, script.chance(0.3)).say(*dialogue).close().play()
    return Attack(
        "password_guessing",
        "brute_force",
        attacker,
        victim,
        time,
        14,
        needs_answers=rejected,
        needs_packets=rejected or port == 902,
    )


def exfiltration(ward: Ward, attacker: Hosts, victim: Hosts, start: float) -> Attack:
    """A device with a quiet routine starts to send its data out, in bulk or hidden in DNS names."""
    script, start = ward.script, max(start, 90)
    script.ask(script.ticks(1, script.scale(1, 30))[1], attacker, ward.engine, 24105, 200, 20, script.ephemeral())
    if script.chance(0.3):
        time = pace(script, start, script.count(120, 3000), script.scale(0.5, 100))
        script.ask(time, attacker, ward.resolver, 53, script.count(105, 250), 160)
        return Attack("exfiltration", "exfiltration", attacker, ward.resolver, time, 80, needs_answers=True)
    size, seconds, drop = script.scale(4e6, 1e8), script.scale(2, 400), ward.outside(1)
    session = Sessions(script, start, attacker, drop, script.pick([443, 443, 80, 8080, 4444]), True)
    session.say(*messages.TLS_HELLO).transfer(size, seconds).close().play()
    return Attack(
        "exfiltration", "exfiltration", attacker, drop, start + np.linspace(0.3, seconds, int(size / 1e5)), 20
    )
