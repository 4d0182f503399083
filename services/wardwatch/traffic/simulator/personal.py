"""Ordinary life of desktops, phones and consumer devices."""

import numpy as np

from wardwatch.traffic.simulator import messages
from wardwatch.traffic.simulator.script import Hosts, Script
from wardwatch.traffic.simulator.sessions import Say, Sessions, knock
from wardwatch.traffic.simulator.ward import Ward


def _cluster(script: Script, servers: Hosts, share: float) -> None:
    """Large providers put many servers in one subnet."""
    moved = script.chance(share, len(servers))
    servers["ip"][moved] = script.rng.choice(servers["ip"][:4] & 0xFFFFFF00, moved.sum()) | servers["ip"][moved] & 0xFF


def desktop(ward: Ward) -> None:
    """Browsing: bursts of connections to new hosts, some never used or never answered, and large uploads."""
    script, user = ward.script, ward.one()
    ward.desktops = np.append(ward.desktops, user)
    pages = np.append(script.events(max(script.scale(5, 200), script.duration / 40)), script.rng.uniform(-1, 10))
    each = script.count(4, 70)
    time = (pages[:, None] + script.rng.exponential(script.scale(0.1, 3), (len(pages), each))).ravel()
    sites = ward.outside(max(8, len(time) // script.count(1, 8)))
    _cluster(script, sites, 0.4)
    servers = script.rng.choice(sites, len(time))
    script.ask(time - 0.03, user, script.pick([ward.resolver, ward.outside(1)]), 53, script.count(28, 70), 140)
    shares = np.array([0.7, script.rng.uniform(0, 0.3), script.rng.uniform(0, 0.06), script.rng.uniform(0, 0.3)])
    fate = script.rng.choice(4, len(time), p=shares / shares.sum())
    used, spare, lost, quic = (fate == number for number in range(4))
    browsing = Sessions(script, time[used], user, servers[used], 443, True).say(*messages.TLS_HELLO)
    browsing.say(Say(messages.TLS_DATA, 500)).transfer(script.scale(2e3, 8e3), 0.2, False).close(
        script.scale(0.1, 60)
    ).play()
    Sessions(script, time[spare], user, servers[spare], script.pick([80, 443]), True).close(script.scale(1, 20)).play()
    knock(script, time[lost], user, servers[lost], 443)
    script.ask(time[quic], user, servers[quic], 443, 1250, 1250 * script.chance(0.95, quic.sum()))
    for _ in range(script.count(1, 3)):
        bulk = Sessions(script, 10 + script.moment(), user, ward.outside(1), 443, True).say(*messages.TLS_HELLO)
        bulk.transfer(script.scale(1e5, 5e7), script.scale(1, 200), script.chance(0.6)).close().play()
    lookups = script.moment() + script.rng.uniform(0, script.scale(1, 300), script.count(1, 25))  # by a virus scanner
    script.ask(lookups, user, ward.resolver, 53, script.count(90, 200), 200)


def calls(ward: Ward) -> None:
    """A call or a peer-to-peer program tries many addresses and ports before one works."""
    script, user = ward.script, ward.one()
    start, peers = script.moment(), ward.outside(script.count(2, 300))
    time = start + np.sort(script.rng.uniform(0, script.scale(0.2, 120), len(peers)))
    ports = script.pick([script.rng.integers(1024, 65535, len(peers))] * 2 + [123])
    if np.isscalar(ports):
        peers, time = peers[:30], time[:30]
    elif script.chance(0.5):  # relays of one provider
        _cluster(script, peers, 0.9)
        ports = 40_000 + ports % 40
    answered = script.chance(script.rng.uniform(0.1, 1), len(peers))
    script.ask(time, user, peers, ports, script.count(20, 150), 60 * answered, script.ephemeral())
    if not np.isscalar(ports):
        knock(script, time[::3] + 1, user, peers[::3], ports[::3], closed=script.chance(0.2, len(time[::3])))
    candidates = script.ephemeral(script.count(2, 20))
    script.ask(start + np.arange(len(candidates)) * 0.05, user, peers[0], candidates, script.count(20, 120))
    time = start + 1 + np.arange(script.count(100, 2500)) / script.scale(30, 1000)
    script.ask(
        time, user, peers[0], 3478, script.count(60, 1200), 200 * script.chance(0.5, len(time)), script.ephemeral()
    )


def gadget(ward: Ward) -> None:
    """A consumer device being set up: it hunts for time servers and its cloud, and an app polls it."""
    script, (device, phone) = ward.script, ward.add(2)
    start = script.rng.uniform(0, min(script.duration, 30))
    script.announce(start + np.arange(script.count(1, 6)), device)
    servers = ward.outside(script.count(3, 16))
    online = script.chance(0.75)
    which, time = script.ticks(len(servers), script.scale(2, 64), start, start + 150)
    script.ask(time, device, servers[which], 123, 48, 48 * online, script.pick([None, 123]))
    script.ask(time, device, ward.gateway, 53, 35, 90 * online)
    script.ping(time[: script.count(1, 60)], device, script.pick([ward.gateway, servers[0]]), online)
    ports = script.rng.integers(1024, 65535, script.count(1, 8))
    script.ask(
        start + script.rng.uniform(0, 20, (3, len(ports))), device, servers[:3, None], ports, 48, 48 * online, 9999
    )
    starts = start + np.cumsum(script.rng.exponential(script.scale(0.04, 3), script.count(5, 150)))
    polling = Sessions(script, starts, phone, device, script.pick([80, 49153]))
    polling.say(messages.HTTP_GET, script.pick([messages.HTTP_OK, messages.HTTP_DENIED])).close(
        reset=script.chance(0.3)
    ).play()
    for server in servers[:3]:
        Sessions(script, start + 5, device, server, 443, True).say(*messages.TLS_HELLO).close().play()
    stream = Sessions(script, start + 6 + script.moment(), device, ward.outside(1), 443, True).say(*messages.TLS_HELLO)
    stream.transfer(script.scale(1e4, 1e7), script.scale(5, 200)).play()
