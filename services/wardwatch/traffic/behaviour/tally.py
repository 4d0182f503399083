"""Counts one flow on the devices at its ends, and leaves a contact if it could be part of an attack."""

from wardwatch.traffic.behaviour.claims import claimant_of, count_claim, count_question, is_diverted
from wardwatch.traffic.behaviour.counts import Count
from wardwatch.traffic.behaviour.exchange import End, Exchange, Trait, address_contact, exchange_of, is_group_mac
from wardwatch.traffic.behaviour.receiver import count_arrival, is_mobbed, junk_in
from wardwatch.traffic.behaviour.sender import count_attempt, count_content
from wardwatch.traffic.behaviour.state import NOVELTY, Kind, Memory, activate, is_router, key_of, sight, station_of
from wardwatch.traffic.compiled import accessor, part
from wardwatch.traffic.records import ARP, ARP_REPLY, SECOND, TCP, UDP, UNKNOWN, Record, Records
from wardwatch.traffic.table import find

MAX_CONTACTS = 2  # that one flow can leave
_SUBSTANTIAL = 4  # packets in one flow that make its ends devices at once


@part
def _is_device(memory: Memory, end: End, substantial: bool) -> bool:
    """An address becomes a device at its second flow, so that millions of forged ones cost next to nothing."""
    return substantial or find(memory.devices, end.key) >= 0 or sight(memory, end.key)[1] <= NOVELTY


@accessor
def _device_at(memory: Memory, end: End, peer: End, flow: Record) -> Record:
    device, now = activate(memory, end.key), memory.clock[0].now
    device.hi, device.lo, device.outside, device.from_log = end.hi, end.lo, end.outside, flow.repeats < 0
    device.sums[Count.PACKETS_SENT] += end.packets
    device.sums[Count.PACKETS_RECEIVED] += peer.packets
    if end.packets and device.spoke != now:
        device.spoke = now
        if end.mac > 0:
            station = station_of(memory, end.mac)
            station.last, station.routes = now, station.routes | end.outside
            station.addresses += device.mac == 0
            device.mac, device.neighbours = end.mac, station.addresses
    return device


@part
def _own_mac(memory: Memory, end: End) -> int:
    """The MAC of `end` itself, not of a router on the way."""
    if end.mac <= 0 or end.outside or is_group_mac(end.mac):
        return UNKNOWN
    number = find(memory.stations, key_of(memory, Kind.STATION, end.mac, 0))
    if number < 0:
        return end.mac
    station = memory.stations.rows[number]
    return UNKNOWN if station.home != end.lo and is_router(station) else end.mac


@part
def _leave(memory: Memory, contact: Record, flow: Record, source: End, target: End, traits: int) -> None:
    address_contact(contact, source, target)
    clock = memory.clock[0]
    contact.src_mac, contact.dst_mac = _own_mac(memory, source), _own_mac(memory, target)
    contact.time, contact.end = flow.time, flow.time + int(flow.duration * SECOND)
    contact.serial, contact.clock, contact.traits, contact.protocol = clock.serial, clock.now, traits, flow.protocol
    contact.packets = min(max(flow.src_packets, 0) + max(flow.dst_packets, 0), 2**31 - 1)
    contact.port = target.port if flow.protocol in (TCP, UDP) else UNKNOWN
    # A log's word is not enough, since it checks no sequence number.
    contact.handshake = flow.established and flow.answered and not flow.refused and flow.repeats >= 0


@part
def _leave_claim(memory: Memory, contact: Record, flow: Record, mac: int, victim: End) -> None:
    _leave(memory, contact, flow, victim, victim, Trait.CLAIM.value)
    contact.src_key, contact.src_mac = key_of(memory, Kind.STATION, mac, 0), mac
    contact.src_hi, contact.src_lo = 0, station_of(memory, mac).home
    contact.port, contact.protocol, contact.handshake = UNKNOWN, ARP, False


@part
def _tally_arp(memory: Memory, flow: Record, exchange: Exchange, contacts: Records, count: int) -> int:
    actor, target = exchange.actor, exchange.target
    doubtful, owner = count_claim(memory, flow, exchange)
    if doubtful:
        _leave_claim(memory, contacts[count], flow, actor.mac, target)
        count += 1
    if owner != UNKNOWN:
        if actor.key != target.key:  # The owner of the address is a victim too.
            _leave_claim(memory, contacts[count], flow, actor.mac, actor)
            contacts[count].packets = 0
            count += 1
        contacts[count - 1].dst_mac = owner
        if flow.src_port != ARP_REPLY:
            sight(memory, key_of(memory, Kind.QUESTION, actor.key, target.key))
        return count
    traits = 0
    device = _device_at(memory, actor, target, flow)
    if flow.src_port != ARP_REPLY:
        traits = count_question(memory, device, exchange)
    if traits:
        _leave(memory, contacts[count], flow, actor, target, traits)
        contacts[count].src_mac = actor.mac
    return count + (traits != 0)


@part
def _tally_group(memory: Memory, flow: Record, exchange: Exchange, contacts: Records, count: int) -> int:
    """Traffic to a group has no one target, but every answer to a broadcast ping lands on its supposed sender."""
    actor, target = exchange.actor, exchange.target
    if not _is_device(memory, actor, actor.packets >= _SUBSTANTIAL):
        return count
    device = _device_at(memory, actor, target, flow)
    if not exchange.ping:
        return count
    device.sums[Count.BROADCAST_PINGS] += actor.packets
    _leave(memory, contacts[count], flow, target, actor, Trait.FLOOD.value)
    return count + 1


@part
def tally(memory: Memory, flow: Record, contacts: Records, count: int) -> int:
    """Returns the number of `contacts` in use, which was `count`."""
    exchange = exchange_of(memory, flow)
    if flow.protocol == ARP:
        return _tally_arp(memory, flow, exchange, contacts, count)
    if exchange.to_group:
        return _tally_group(memory, flow, exchange, contacts, count)

    actor, target = exchange.actor, exchange.target
    substantial = exchange.engaged or actor.packets >= _SUBSTANTIAL
    junk = junk_in(memory, flow, exchange)
    pair, gap = sight(memory, key_of(memory, Kind.PAIR, actor.key, target.key))
    pair.amount = junk + (0 if gap else pair.amount)
    traits, new_port = Trait.PROBE.value, False
    if _is_device(memory, actor, substantial):
        device = _device_at(memory, actor, target, flow)
        traits = 0
        if flow.opened:
            traits, new_port = count_attempt(memory, device, flow, exchange, gap > NOVELTY)
        traits |= count_content(memory, device, flow, exchange, pair)
        if target.outside and target.mac > 0 and actor.packets and is_diverted(memory, device, target.mac):
            claimant_of(memory, target.mac).sums[Count.DIVERSIONS] += 1
            _leave_claim(memory, contacts[count], flow, target.mac, actor)
            count += 1
    # Repeated MQTT sessions and logins are attacks of their own, judged at the sender.
    plain_call = (
        flow.opened and flow.protocol == TCP and not (new_port or traits & (Trait.MQTT.value | Trait.LOGIN.value))
    )
    pair.calls = plain_call + (0 if gap else pair.calls)
    if _is_device(memory, target, substantial):
        device = _device_at(memory, target, actor, flow)
        traits |= count_arrival(device, flow, exchange, junk, pair, gap, new_port)
        if traits & Trait.FLOOD.value and is_mobbed(device, memory.clock[0].now):
            traits &= ~Trait.PROBE.value  # One of a crowd is part of a flood, not a scanner in its own right.
    elif junk:
        traits |= Trait.FLOOD.value
    if traits:
        _leave(memory, contacts[count], flow, actor, target, traits)
    return count + (traits != 0)
