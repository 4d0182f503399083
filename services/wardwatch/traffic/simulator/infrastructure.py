"""Ordinary life of the network itself: much of it looks like an attack from a distance."""

import numpy as np

from wardwatch.traffic.records import ACK, ARP, ARP_REPLY, ARP_REQUEST, FIN, RST
from wardwatch.traffic.simulator import messages
from wardwatch.traffic.simulator.script import BROADCAST_MAC, TIME_EXCEEDED, hosts
from wardwatch.traffic.simulator.sessions import Say, Sessions, knock
from wardwatch.traffic.simulator.ward import Ward

_SSDP, _MDNS = hosts(0xEFFFFFFA, 0x01005E7FFFFA), hosts(0xE00000FB, 0x01005E0000FB)


def poller(ward: Ward) -> None:
    """A monitoring server that visits every host it knows, a few of which are off."""
    script, server = ward.script, ward.one()
    polled = np.concatenate([ward.some(ward.devices, 400), ward.add(script.count(4, 150))])
    up = np.arange(len(polled)) >= script.rng.integers(0, 1 + min(len(polled) // 12, 6))
    period = max(script.scale(20, 600), len(polled) * script.duration / 4000)
    rounds = np.arange(script.rng.uniform(0, min(period, script.duration)), script.duration, period)
    time = (rounds[:, None] + script.rng.permutation(np.linspace(0, script.scale(0.05, period), len(polled)))).ravel()
    polled, up = np.tile(polled, len(rounds)), np.tile(up, len(rounds))
    if script.chance(0.6):
        script.resolve(time - 0.002, server, polled, up)
    for check in script.rng.permutation(4)[: script.count(1, 3)].tolist():
        if check == 0:
            script.ping(time, server, polled, up)
        elif check == 1:
            script.ask(time, server, polled, 161, 60, 200 * up)
        else:
            sessions = Sessions(script, time[up], server, polled[up], script.pick([22, 80, 443, 9100]))
            sessions.say(*([messages.HTTP_GET, messages.HTTP_OK] * (check == 2))).close().play()


def backups(ward: Ward) -> None:
    script = ward.script
    session = Sessions(script, script.events(7200), ward.one(), ward.archive, script.pick([22, 445, 873]))
    session.transfer(script.scale(1e6, 1.5e8), script.scale(1, 200)).close().play()


def administration(ward: Ward) -> None:
    """Scripts and people who log in: often, to many hosts, or with a mistyped or outdated password."""
    script = ward.script
    work = Say(size=script.count(100, 3000)), Say(size=script.count(100, 1400)).back()
    servers = ward.add(script.count(1, 30))
    repeats = script.count(1, 7)
    starts = script.moment() + np.repeat(np.arange(repeats), len(servers)) * script.scale(0.2, 20)
    Sessions(script, starts, ward.one(), np.tile(servers, repeats), 22).say(*messages.SSH_HELLO, *work).close().play()
    starts = script.ticks(1, script.scale(20, 300))[1]
    Sessions(script, starts, ward.one(), servers[0], 22).say(*messages.SSH_HELLO[: script.pick([1, 4])]).close().play()
    starts = script.moment() + np.arange(script.count(3, 30)) * script.scale(1, 10)
    copying = Sessions(script, starts, ward.one(), servers[0], 22).say(*messages.SSH_HELLO)
    copying.transfer(script.scale(6e4, 2e5), 0.1).close().play()
    shell = Sessions(script, script.moment(), ward.one(), servers[0], script.pick([22, 3389, 23]))
    shell.say(*messages.SSH_HELLO).every(max(0.3, script.duration / 500), Say(size=36)).play()
    port = script.pick(list(messages.REJECTED_LOGINS))
    for starts in (script.moment() + np.arange(script.count(1, 4)) * 4, script.ticks(1, script.scale(40, 600))[1]):
        Sessions(script, starts, ward.one(), servers[0], port).say(*messages.REJECTED_LOGINS[port]).close().play()


def address_reuse(ward: Ward) -> None:
    """DHCP gives a departed host's address to a newcomer, and a host moves to another address."""
    script = ward.script
    old, moved = ward.add(2)
    new = hosts(old["ip"], ward.one()["mac"])
    left = script.moment()
    joined = left + script.scale(3, 600)
    for host, start, end in ((old, 0, left), (new, joined, None), (hosts(moved["ip"], old["mac"]), left + 5, None)):
        if host["ip"] == moved["ip"] and script.chance(0.5):
            continue
        script.ask(start + np.arange(2) * 0.3, hosts(0, host["mac"]), hosts(0xFFFFFFFF, BROADCAST_MAC), 67, 300, 0, 68)
        script.resolve(start + np.arange(3) * 0.3, hosts(0, host["mac"]), host, False)
        script.announce(start + 1 + np.arange(script.count(1, 8)) * script.scale(0.1, 2), host)
        time = script.ticks(1, max(script.scale(3, 60), script.duration / 500), start + 1, end)[1]
        script.resolve(time, host, ward.gateway, direct=script.chance(0.5))
        script.resolve(time + 1, ward.gateway, host, direct=script.chance(0.5))
        script.ask(time, host, ward.resolver, 53, 40, 90)


def failover(ward: Ward) -> None:
    """A standby router takes over the gateway's address, perhaps with others, and perhaps hands them back."""
    script = ward.script
    active, standby = ward.add(2)
    shared, clients, remote = ward.add(script.count(1, 4)), ward.add(script.count(1, 8)), ward.outside(1)
    switch = script.moment()
    back = switch + script.scale(20, 3000)
    for router, start, end in ((active, 0, switch), (standby, switch, back), (active, back, None)):
        addresses = hosts(shared["ip"], router["mac"])
        if start:
            bursts = start + np.add.outer([0, 5][: script.count(1, 2)], np.arange(script.count(1, 6)) * 0.01).ravel()
            script.announce(bursts[:, None], addresses)
        which, time = script.ticks(len(clients), max(script.scale(5, 60), script.duration / 200), start, end)
        script.resolve(time, clients[which], addresses[0])
        script.resolve(time + 2, addresses[0], clients[which], direct=script.chance(0.5))
        script.ask(time + 0.2, clients[which], hosts(remote["ip"], router["mac"]), 123, 48, 48)
    if script.chance(0.6):  # Both stay alive under their own addresses.
        script.ping(script.ticks(1, max(2, script.duration / 1000))[1], active, standby)


def routing(ward: Ward) -> None:
    """The gateway: many addresses behind one MAC, proxy ARP, and its own ARP for hosts both present and gone."""
    script = ward.script
    remote = ward.routed(script.count(8, 80))
    time = script.rng.uniform(0, min(script.duration, 5), len(remote))
    script.ask(time, remote, ward.resolver, 53, 40, 120)
    if script.chance(0.4):
        askers = script.rng.choice(ward.add(1 + len(remote) // 4), len(remote))
        script.resolve(script.rng.uniform(0, script.duration, len(remote)), askers, remote)
    local = ward.add(script.count(3, 250))
    present = script.chance(script.rng.uniform(0.1, 1), len(local))
    script.resolve(
        6 + script.moment() + np.linspace(0, script.scale(0.1, 60), len(local)), ward.gateway, local, present
    )
    gone = ward.add(script.count(1, 5))
    which, time = script.ticks(len(gone), max(1, script.duration / 300))
    script.resolve(time, script.pick([ward.gateway, ward.one()]), gone[which], False)


def arp_habits(ward: Ward) -> None:
    """Hosts that announce themselves all day, have several addresses, or answer requests that go unseen."""
    script = ward.script
    script.announce(script.ticks(1, max(script.scale(1, 60), script.duration / 500))[1], ward.one())
    aliases = hosts(ward.add(script.count(1, 6))["ip"], ward.one()["mac"])
    askers = ward.add(script.count(1, 6))
    which, time = script.ticks(len(askers), script.scale(15, 200))
    script.send(time, aliases[which % len(aliases)], askers[which], ARP, src_port=ARP_REPLY, reply=True)
    time = script.moment() + np.arange(script.count(1, 4)) * script.scale(0.01, 3)
    script.send(time, ward.one(), ward.gateway, ARP, src_port=script.pick([ARP_REPLY, ARP_REQUEST]))


def discovery(ward: Ward) -> None:
    """SSDP and mDNS searches, which many hosts answer directly, each time to another port."""
    script, seeker = ward.script, ward.one()
    answering = ward.add(script.count(1, 80))
    time = script.moment() + np.cumsum(script.rng.exponential(script.scale(0.3, 60), script.count(1, 40)))
    ports, (group, port) = script.ephemeral(len(time)), script.pick([(_SSDP, 1900), (_MDNS, 5353)])
    script.ask(time, seeker, group, port, 120, 0, ports)
    script.ask(time, seeker, ward.everyone, 137, 50, 0, 137)
    own_port = script.pick([port, script.ephemeral(len(answering))[:, None]])
    for _ in range(script.count(1, min(12, 200 / len(answering)))):
        later = time + script.rng.uniform(0, script.scale(0.05, 3), (len(answering), len(time)))
        script.ask(later, answering[:, None], seeker, ports, script.count(150, 450), 0, own_port, reply=True)
    script.ping(script.moment() + np.arange(script.count(1, 4)), ward.one(), ward.everyone, False)


def faults(ward: Ward) -> None:
    """Clients that keep trying what is gone, and the tools with which people look into it."""
    script = ward.script
    gone, ports = (
        script.pick([ward.add, ward.outside])(script.count(1, 6)),
        script.rng.integers(1, 9000, script.count(1, 3)),
    )
    period = script.scale(0.1, 30)
    start = script.moment()
    time = script.ticks(1, period, start, start + 1000 * period)[1]
    targets = script.rng.choice(gone, len(time))
    knock(script, time, ward.one(), targets, script.rng.choice(ports, len(time)), closed=script.chance(0.5))
    tried = script.rng.integers(1, 9000, script.count(2, 7))
    knock(script, script.moment() + np.arange(len(tried)) * 0.05, ward.one(), gone[0], tried, closed=script.chance(0.7))
    time = script.moment() + np.arange(script.count(4, 600)) * script.scale(0.1, 1)
    script.ping(time, ward.one(), ward.gateway, script.chance(0.8), script.count(8, 1400))
    tracer, hops = ward.one(), np.repeat(ward.outside(script.count(4, 25)), 3)
    time = script.moment() + np.arange(len(hops)) * script.scale(0.002, 0.5)
    script.ask(time, tracer, hops[-1], 33434 + np.arange(len(hops)), 32)
    script.complain(time, hops, tracer, kind=TIME_EXCEEDED)
    time = script.moment() + script.rng.uniform(0, script.scale(0.05, 30), script.count(1, 25))
    stale = script.pick([FIN | ACK, RST, ACK, RST | ACK])  # the ends of connections from before the capture
    knock(script, time, ward.one(), script.rng.choice(ward.outside(12), len(time)), 443, flags=stale)
    knock(script, script.events(1e6), ward.one(), ward.engine, 80, flags=FIN)


def busy_servers(ward: Ward) -> None:
    """Servers with many callers or one eager one, a resolver at work, and the noise that a public address gets."""
    script, server = ward.script, ward.one()
    start, rate = script.moment(), script.scale(2, 400)
    time = start + np.cumsum(script.rng.exponential(1 / rate, script.count(30, 1500)))
    callers = script.pick([ward.add, ward.routed, ward.outside])(script.count(1 + rate / 30, 600))
    visits = Sessions(script, time, script.rng.choice(callers, len(time)), server, 80, script.chance(0.5))
    visits.say(messages.HTTP_GET, messages.HTTP_OK).close().play()
    time = script.moment() + np.cumsum(script.rng.exponential(1 / script.scale(5, 150), script.count(30, 1500)))
    script.ask(time, ward.one(), ward.resolver, 53, 45, 150 * script.chance(0.97, len(time)))
    upstream = script.rng.choice(ward.outside(script.count(1, 400)), len(time))
    script.ask(time + 0.001, ward.resolver, upstream, 53, 45, 150 * script.chance(0.95, len(time)))
    time = script.events(max(script.scale(0.15, 20), script.duration / 1500))
    knock(
        script,
        time,
        ward.outside(len(time)),
        server,
        script.rng.integers(1, 9000, len(time)),
        closed=script.chance(0.5),
    )


def local_processes(ward: Ward) -> None:
    """Programs on one host that talk over many short connections to changing ports."""
    script, host = ward.script, hosts(0x7F000001, 0)
    count = script.count(10, 1200)
    starts = script.moment() + np.linspace(0, count / script.scale(1, 1000), count)
    peers = script.pick([(host, host), (host, host), tuple(ward.add(2))])
    if peers[0] is not host:
        starts = starts[0] + np.arange(min(count, 300)) / script.scale(1, 25)  # as passive FTP does
    sessions = Sessions(script, starts, peers[0], peers[1], script.ephemeral(len(starts)))
    sessions.say(Say(size=script.count(1, 1000), client=script.chance(0.5), pause=script.scale(1e-4, 0.05))).play()
