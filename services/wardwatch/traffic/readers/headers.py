"""Decodes frames into packets, down to the innermost conversation. Every read is checked against the frame's end."""

import numpy as np

from wardwatch.traffic.compiled import Bytes, be16, be32, be48, be64, i64, kernel, mix, part
from wardwatch.traffic.readers.payloads import inspect_datagram, inspect_stream
from wardwatch.traffic.records import (
    ARP,
    FIRST_FRAGMENT,
    ICMP,
    ICMPV6,
    IPV4_PREFIX,
    LATER_FRAGMENT,
    PACKET,
    TCP,
    UDP,
    UNKNOWN,
    Record,
    Records,
)

# Why a frame gives no packet; the decoder counts frames by index into this.
SKIP_REASONS = ("not IP or ARP", "malformed or cut-short header", "unsupported link type")
UNSUPPORTED_LINK = 2

# The first fragments seen lately, from which later ones take their ports.
DATAGRAM = np.dtype([("key", "i8"), ("first", PACKET)], align=True)
DATAGRAMS = 4096

# What comes next in a frame: an EtherType, or one of the negative values.
_IPV4, _IPV6, _ETHERNET, _PPP, _ERSPAN_2, _ERSPAN_3 = 0x0800, 0x86DD, 0x6558, 0x880B, 0x88BE, 0x22EB
_VLANS, _MPLS, _PPPOE = (0x8100, 0x88A8, 0x9100), (0x8847, 0x8848), 0x8864
_FOREIGN, _MALFORMED, _UNSUPPORTED, _DONE, _EITHER_IP, _LLC = -1, -2, -3, -4, -5, -6
_MAX_LAYERS = 24

_GRE, _IP_IN_IP, _SCTP = 47, (4, 41), 132
_IPV6_OPTIONS, _IPV6_FRAGMENT, _AUTHENTICATION = (0, 43, 60), 44, 51
_VXLAN_PORTS, _GENEVE_PORT, _TZSP_PORT = (4789, 8472), 6081, 37008

# Link types, as registered at tcpdump.org.
LINK_ETHERNET, LINK_RAW = 1, 101
_LINKS_RAW, _LINKS_LOOPBACK, _LINKS_PPP, _LINK_SLL, _LINK_SLL2 = (
    (LINK_RAW, 12, 14, 228, 229),
    (0, 108),
    (9, 50),
    113,
    276,
)


@part
def _ethertype(value: int) -> int:
    return value if value > 1500 else _LLC


@part
def _link(kind: int, data: Bytes, at: int, end: int) -> tuple[int, int, int]:
    """What follows the capture's link header, where, and the sender's MAC if that header gives it."""
    if kind == LINK_ETHERNET:
        return _ETHERNET, at, UNKNOWN
    if kind in _LINKS_RAW:
        return _EITHER_IP, at, UNKNOWN
    if kind in _LINKS_LOOPBACK:
        return _EITHER_IP, at + 4, UNKNOWN
    if kind in _LINKS_PPP:
        return _PPP, at, UNKNOWN
    if kind == _LINK_SLL:
        if at + 16 > end:
            return _MALFORMED, at, UNKNOWN
        return _ethertype(be16(data, at + 14)), at + 16, be48(data, at + 6) if data[at + 5] == 6 else UNKNOWN
    if kind == _LINK_SLL2:
        if at + 20 > end:
            return _MALFORMED, at, UNKNOWN
        return _ethertype(be16(data, at)), at + 20, be48(data, at + 12) if data[at + 11] == 6 else UNKNOWN
    return _UNSUPPORTED, at, UNKNOWN


@part
def _shim(layer: int, data: Bytes, at: int, end: int) -> tuple[int, int]:
    """Step over a header that carries no address."""
    if at + 8 > end:
        return _FOREIGN, at
    if layer in _VLANS:
        return _ethertype(be16(data, at + 2)), at + 4
    if layer == _EITHER_IP:
        version = data[at] >> 4
        return _IPV4 if version == 4 else _IPV6 if version == 6 else _FOREIGN, at
    if layer in _MPLS:
        if not data[at + 2] & 1:
            return layer, at + 4
        return (_ETHERNET, at + 8) if data[at + 4] >> 4 == 0 else (_EITHER_IP, at + 4)  # 0: a pseudowire
    if layer == _PPPOE:
        return _PPP, at + 6
    if layer == _PPP:
        at += 2 if be16(data, at) == 0xFF03 else 0
        at += 0 if data[at] & 1 else 1
        return _IPV4 if data[at] == 0x21 else _IPV6 if data[at] == 0x57 else _FOREIGN, at + 1
    if layer == _LLC and be32(data, at) == 0xAAAA0300:
        return _ethertype(be16(data, at + 6)), at + 8
    if layer == _ERSPAN_2:
        return _ETHERNET, at + 8
    if layer == _ERSPAN_3 and at + 12 <= end:
        return _EITHER_IP if data[at + 10] >> 2 & 31 == 2 else _ETHERNET, at + (20 if data[at + 11] & 1 else 12)
    return _FOREIGN, at


@part
def _tunnel(packet: Record, data: Bytes, at: int, end: int) -> tuple[int, int]:
    """What the payload at `at` carries, if the packet is a tunnel's."""
    protocol, port = i64(packet.protocol), i64(packet.dst_port)
    if at + 8 > end:
        return _DONE, at
    if protocol in _IP_IN_IP:
        return _EITHER_IP, at
    if protocol == _GRE:
        flags, inner = be16(data, at), be16(data, at + 2)
        if inner == _ERSPAN_2 and not flags & 0x1000:
            inner = _ETHERNET  # ERSPAN type I has no sequence number and no header
        return inner, at + 4 * (1 + (flags >> 15) + (flags >> 13 & 1) + (flags >> 12 & 1) + (flags >> 7 & 1))
    if protocol != UDP:
        return _DONE, at
    if port in _VXLAN_PORTS and data[at] & 8:
        return _ETHERNET, at + 8
    if port == _GENEVE_PORT and data[at] >> 6 == 0:
        return be16(data, at + 2), at + 8 + 4 * i64(data[at] & 63)
    if port == _TZSP_PORT and be32(data, at) & ~0x10000 == 0x01000001:
        at += 4
        while at + 1 < end and data[at] != 1:  # tagged fields: 0 pads, 1 ends
            at += 1 if data[at] == 0 else 2 + i64(data[at + 1])
        return _ETHERNET, at + 1
    return _DONE, at


@part
def _transport(packet: Record, data: Bytes, at: int, end: int, stop: int) -> int:
    """Read the transport header and return where its payload starts. The datagram ends at `stop`."""
    protocol = packet.protocol
    if protocol in (TCP, UDP, _SCTP) and at + 4 <= end:
        packet.src_port, packet.dst_port = be16(data, at), be16(data, at + 2)
    elif protocol in (ICMP, ICMPV6) and at + 2 <= end:
        packet.src_port, packet.dst_port = data[at], data[at + 1]
    if protocol == TCP:
        if at + 14 > end:
            packet.fragment = LATER_FRAGMENT  # Like one, it has no flags to go by.
            return end
        packet.seq, packet.digest, packet.flags = be32(data, at + 4), be32(data, at + 8), data[at + 13] & 63
        at += max(20, 4 * i64(data[at + 12] >> 4))
    elif protocol in (UDP, ICMP, ICMPV6):
        at += 8
    packet.payload = max(0, stop - at)
    if protocol != TCP:
        inspect_datagram(packet, data, at, end)
    elif packet.payload:
        inspect_stream(packet, data, at, end)
    return at


@part
def _begin(packet: Record, protocol: int, length: int, fragment: int) -> None:
    packet.protocol, packet.length, packet.fragment = protocol, length, fragment
    packet.src_port = packet.dst_port = packet.flags = packet.app = packet.message = 0
    packet.payload = packet.seq = packet.digest = packet.overrun = packet.publishes = 0


@part
def _ipv4_addresses(packet: Record, data: Bytes, source: int, target: int) -> None:
    packet.src_hi = packet.dst_hi = 0
    packet.src_lo, packet.dst_lo = IPV4_PREFIX | be32(data, source), IPV4_PREFIX | be32(data, target)


@part
def _ipv4(packet: Record, data: Bytes, at: int, end: int, wire_end: int) -> tuple[int, int]:
    """The header's size (0 if it is unsound) and the datagram's identification."""
    if at + 20 > end or data[at] >> 4 != 4:
        return 0, 0
    size = 4 * i64(data[at] & 15)
    length = be16(data, at + 2) or wire_end - at  # Segmentation offload leaves the length at zero.
    if size < 20 or length < size:
        return 0, 0
    place = be16(data, at + 6)
    _begin(packet, data[at + 9], length, LATER_FRAGMENT if place & 0x1FFF else FIRST_FRAGMENT if place & 0x2000 else 0)
    _ipv4_addresses(packet, data, at + 12, at + 16)
    return size, be16(data, at + 4)


@part
def _ipv6(packet: Record, data: Bytes, start: int, end: int, wire_end: int) -> tuple[int, int]:
    """As `_ipv4`, with the extension headers counted in."""
    if start + 40 > end or data[start] >> 4 != 6:
        return 0, 0
    protocol, at = i64(data[start + 6]), start + 40
    fragment = identification = 0
    while at + 8 <= end and fragment != LATER_FRAGMENT:
        if protocol in _IPV6_OPTIONS:
            size = 8 + 8 * i64(data[at + 1])
        elif protocol == _AUTHENTICATION:
            size = 8 + 4 * i64(data[at + 1])
        elif protocol == _IPV6_FRAGMENT:
            size, identification = 8, be32(data, at + 4)
            fragment = LATER_FRAGMENT if be16(data, at + 2) >> 3 else FIRST_FRAGMENT
        else:
            break
        protocol, at = i64(data[at]), at + size
    _begin(packet, protocol, 40 + (be16(data, start + 4) or wire_end - start - 40), fragment)
    packet.src_hi, packet.src_lo = be64(data, start + 8), be64(data, start + 16)
    packet.dst_hi, packet.dst_lo = be64(data, start + 24), be64(data, start + 32)
    return at - start, identification


@part
def _arp(packet: Record, data: Bytes, at: int, end: int, dst_mac: int) -> bool:
    if at + 28 > end or be32(data, at + 2) != 0x08000604:
        return False
    _begin(packet, ARP, 28, 0)
    _ipv4_addresses(packet, data, at + 14, at + 24)
    packet.src_port = be16(data, at + 6)
    packet.src_mac = be48(data, at + 8)  # The address that receivers will believe, whatever the frame says.
    packet.dst_mac = dst_mac if dst_mac != UNKNOWN else be48(data, at + 18) or UNKNOWN
    return True


@part
def _decode(frame: Record, data: Bytes, packets: Records, index: int, datagrams: Records) -> int:
    """Fill `packets[index]` and return `_DONE`, or say why not. A tunnel with nothing readable in it stays itself."""
    packet, end = packets[index], frame.end
    layer, at, src_mac = _link(frame.link, data, frame.start, end)
    dst_mac, found, datagram_key = UNKNOWN, False, 0
    for _ in range(_MAX_LAYERS):
        if layer == _ETHERNET:
            if at + 14 > end:
                layer = _MALFORMED
                break
            dst_mac, src_mac = be48(data, at), be48(data, at + 6)
            layer, at = _ethertype(be16(data, at + 12)), at + 14
        if layer in (_IPV4, _IPV6):
            if layer == _IPV4:
                size, identification = _ipv4(packet, data, at, end, frame.wire_end)
            else:
                size, identification = _ipv6(packet, data, at, end, frame.wire_end)
            if size == 0:
                layer = _MALFORMED
                break
            found, packet.src_mac, packet.dst_mac = True, src_mac, dst_mac
            stop = at + packet.length
            if packet.fragment and not datagram_key:
                datagram_key = mix(mix(mix(packet.protocol, packet.src_lo), packet.dst_lo), identification)
            if packet.fragment == LATER_FRAGMENT:
                datagram, length = datagrams[datagram_key % DATAGRAMS], i64(packet.length)
                if datagram.key == datagram_key:
                    packets[index] = datagram.first
                    ports = packet.src_port, packet.dst_port
                    _begin(packet, packet.protocol, length, LATER_FRAGMENT)
                    packet.src_port, packet.dst_port = ports
                packet.payload = max(0, length - size)
                return _DONE
            end = min(end, stop)
            layer, at = _tunnel(packet, data, _transport(packet, data, at + size, end, stop), end)
        elif layer == ARP:
            found |= _arp(packet, data, at, end, dst_mac)
            layer = _MALFORMED
        elif _DONE <= layer <= _FOREIGN:
            break
        else:
            layer, at = _shim(layer, data, at, end)
    if datagram_key:
        datagram = datagrams[datagram_key % DATAGRAMS]
        datagram.key, datagram.first = datagram_key, packet
    return _DONE if found else layer if _UNSUPPORTED <= layer <= _FOREIGN else _MALFORMED


@kernel
def decode(data: Bytes, frames: Records, datagrams: Records, packets: Records, skipped: Records) -> int:
    """Fill `packets` and return their number. `skipped` counts the other frames, by `SKIP_REASONS`."""
    count = 0
    for frame in frames:
        outcome = _decode(frame, data, packets, count, datagrams)
        if outcome == _DONE:
            packets[count].time = frame.time
            count += 1
        else:
            skipped[_FOREIGN - outcome] += 1
    return count
