"""A flow seen from the side that started it, and the contact that it leaves for incidents to claim."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from wardwatch.traffic.behaviour.state import Kind, Memory, key_of
from wardwatch.traffic.compiled import i64, part
from wardwatch.traffic.records import ICMP, ICMPV6, IPV4_PREFIX, TCP, UNKNOWN, Record

_PINGS, _PING_V6 = (8, 13, 15, 17), 128


class Trait(IntEnum):
    """Bits that say in which kinds of attack a flow could have a part."""

    PROBE = 1
    FLOOD = 2
    CLAIM = 4
    MQTT = 8
    LOGIN = 16
    UPLOAD = 32


CONTACT = np.dtype(
    [
        *((name, "i8") for name in ("time", "end", "serial", "clock", "src_key", "dst_key", "src_mac", "dst_mac")),
        *((name, "u8") for name in ("src_hi", "src_lo", "dst_hi", "dst_lo")),
        ("packets", "i4"),
        ("port", "i4"),  # UNKNOWN where the protocol has none
        ("protocol", "u2"),
        ("traits", "u1"),
        ("handshake", "?"),  # both sides of a TCP handshake were seen, so the source is not forged
    ],
    align=True,
)


class End(NamedTuple):
    key: int
    hi: Any
    lo: Any
    mac: int
    port: int
    packets: float  # per window, for a log's long record
    payload: float
    outside: bool


class Exchange(NamedTuple):
    actor: End
    target: End
    engaged: bool  # both ends take part
    stray: bool  # the actor sends replies, and no request was seen
    ping: bool
    to_group: bool


@part
def _is_ipv4(hi: Any, lo: Any) -> bool:
    return hi == 0 and i64(lo) >> 32 == IPV4_PREFIX >> 32


@part
def _is_private(address: int) -> bool:
    first, second = address >> 24 & 0xFF, address >> 16 & 0xFF
    return (
        first in (0, 10, 127)
        or first >= 224
        or (first == 172 and second >> 4 == 1)
        or (first == 192 and second == 168)
        or (first == 169 and second == 254)
        or (first == 100 and second >> 6 == 1)
    )


@part
def _is_outside(hi: Any, lo: Any, peer_hi: Any, peer_lo: Any) -> bool:
    """A public address, unless it shares its peer's /16 or /48: some hospitals use public ranges inside."""
    if _is_ipv4(hi, lo):
        return not _is_private(i64(lo)) and i64(lo) >> 16 != i64(peer_lo) >> 16
    return i64(hi) >> 61 == 1 and i64(hi) >> 16 != i64(peer_hi) >> 16


@part
def is_group_mac(mac: int) -> bool:
    return mac != UNKNOWN and mac >> 40 & 1 == 1


@part
def _is_group(end: End) -> bool:
    if not _is_ipv4(end.hi, end.lo):
        return i64(end.hi) >> 56 == -1
    address = i64(end.lo)
    return address >> 28 & 15 >= 14 or (address & 0xFF == 0xFF and (end.mac == UNKNOWN or is_group_mac(end.mac)))


@part
def _end(memory: Memory, own: tuple[Any, ...], peer: tuple[Any, ...], windows: float) -> End:
    hi, lo, mac, port, packets, payload = own
    key, outside = key_of(memory, Kind.ADDRESS, hi, lo), _is_outside(hi, lo, peer[0], peer[1])
    return End(key, hi, lo, mac, i64(port), max(packets, 0) / windows, float(max(payload, 0)), outside)


@part
def exchange_of(memory: Memory, flow: Record) -> Exchange:
    client = flow.src_hi, flow.src_lo, flow.src_mac, flow.src_port, flow.src_packets, flow.src_payload
    server = flow.dst_hi, flow.dst_lo, flow.dst_mac, flow.dst_port, flow.dst_packets, flow.dst_payload
    answered = flow.answered and not flow.refused
    stray = flow.dst_first and not answered
    if stray:
        client, server = server, client
    windows = max(1.0, flow.duration)
    actor, target = _end(memory, client, server, windows), _end(memory, server, client, windows)
    engaged = flow.established or (answered and (flow.protocol != TCP or flow.syns <= 0))
    kind = i64(flow.src_port)
    ping = (flow.protocol == ICMP and kind in _PINGS) or (flow.protocol == ICMPV6 and kind == _PING_V6)
    return Exchange(actor, target, engaged, stray, ping, _is_group(target))


@part
def address_contact(contact: Record, source: End, target: End) -> None:
    contact.src_key, contact.src_hi, contact.src_lo, contact.src_mac = source.key, source.hi, source.lo, source.mac
    contact.dst_key, contact.dst_hi, contact.dst_lo, contact.dst_mac = target.key, target.hi, target.lo, target.mac
