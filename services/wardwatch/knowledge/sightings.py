"""Sums flows up into what they reveal of the hospital's own devices."""

import secrets
from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, ip_network

import numpy as np

from wardwatch.knowledge.sampling import sample
from wardwatch.traffic.addresses import ip_halves
from wardwatch.traffic.behaviour.tracker import Tracker
from wardwatch.traffic.compiled import kernel, mix, part
from wardwatch.traffic.records import ARP, ICMP, ICMPV6, TCP, UDP, UNKNOWN, App, Record, Records
from wardwatch.traffic.table import Slots, Table, claim, crowded
from wardwatch.v1.knowledge_pb2 import ObserveRequest

MAX_SIGHTINGS = 1 << 17  # devices between two checkpoints; past it, the half heard longest ago waits to be heard again
MAX_LINKS = 1 << 16  # likewise
PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "fc00::/7", "fe80::/10")

# Stored as bits in this order, so only ever append.
PROTOCOLS = (
    *("tcp", "udp", "icmp", "arp", "dns", "dhcp", "ntp", "snmp", "mdns", "ssdp", "coap"),
    *("mqtt", "dicom", "hl7", "ssh", "tls", "http", "rtp"),
)
SIGHTING = np.dtype(
    [("key", "<i8"), ("hi", "<u8"), ("lo", "<u8"), *((name, "<i8") for name in ("mac", "protocols", "first", "last"))]
)
LINK = np.dtype(
    [
        ("key", "<i8"),
        *((name, "<u8") for name in ("server_hi", "server_lo", "client_hi", "client_lo")),
        *((name, "<i8") for name in ("protocol", "port", "first", "last")),
    ]
)
_PASSING_PORTS = 32768  # From here on a port is chosen for one call, and names no service.


def _bits(size: int, names: dict[int, str]) -> Records:
    bits = np.zeros(size, np.int64)
    bits[list(names)] = [1 << PROTOCOLS.index(name) for name in names.values()]
    return bits


_BY_PROTOCOL = _bits(1 << 16, {TCP: "tcp", UDP: "udp", ICMP: "icmp", ICMPV6: "icmp", ARP: "arp"})
_BY_UDP_PORT = _bits(
    1 << 16, {53: "dns", 67: "dhcp", 123: "ntp", 161: "snmp", 5353: "mdns", 1900: "ssdp", 5683: "coap"}
)
_BY_APP = _bits(1 << 8, {app: app.name.lower() for app in App if app.name.lower() in PROTOCOLS})


@part
def _note(slots: Slots, ranges: Records, seed: int, flow: Record, hi: int, lo: int, mac: int, bits: int) -> bool:
    """Says whether the address is one of the hospital's."""
    for index in range(len(ranges)):
        if ranges[index, 0] <= hi <= ranges[index, 2] and ranges[index, 1] <= lo <= ranges[index, 3]:
            row = slots.rows[claim(slots, mix(mix(seed, hi), lo))]
            if row.protocols == 0:
                row.hi, row.lo, row.mac, row.first = hi, lo, UNKNOWN, flow.time
            # Anyone can claim an address by ARP, so a claim never overrules what traffic has shown.
            if mac > 0 and (flow.protocol != ARP or row.mac == UNKNOWN):
                row.mac = mac
            row.first, row.last = min(row.first, flow.time), max(row.last, flow.time)
            row.protocols |= bits
            return True
    return False


@part
def _link(links: Slots, seed: int, flow: Record) -> None:
    port = flow.dst_port if flow.protocol in (TCP, UDP) and flow.dst_port < _PASSING_PORTS else 0
    ends = mix(mix(mix(mix(seed, flow.src_hi), flow.src_lo), flow.dst_hi), flow.dst_lo)
    row = links.rows[claim(links, mix(mix(ends, flow.protocol), port))]
    if row.protocol == 0:
        row.client_hi, row.client_lo, row.server_hi, row.server_lo = flow.src_hi, flow.src_lo, flow.dst_hi, flow.dst_lo
        row.protocol, row.port, row.first = flow.protocol, port, flow.time
    row.first, row.last = min(row.first, flow.time), max(row.last, flow.time)


@kernel
def _sum_up(flows: Records, slots: Slots, links: Slots, ranges: Records, seed: int, names: tuple[Records, ...]) -> int:
    """A forged address cannot hold a conversation, so only those who do, or who announce themselves, count."""
    for index in range(len(flows)):
        flow = flows[index]
        if crowded(slots) or crowded(links):
            return index
        bits = names[0][flow.protocol] | names[2][flow.app] | (names[1][flow.dst_port] if flow.protocol == UDP else 0)
        spoke = flow.established or (flow.src_payload > 0 and flow.dst_payload > 0)
        talked = spoke if flow.protocol == TCP else flow.answered and flow.protocol != ARP
        announced = flow.protocol == ARP or (flow.dst_mac != UNKNOWN and flow.dst_mac >> 40 & 1 == 1)
        if bits and (talked or announced):
            own = _note(slots, ranges, seed, flow, flow.src_hi, flow.src_lo, flow.src_mac, bits)
            if talked and (_note(slots, ranges, seed, flow, flow.dst_hi, flow.dst_lo, flow.dst_mac, bits) or own):
                _link(links, seed, flow)
    return len(flows)


def _emptied(table: Table) -> Records:
    rows = table.rows
    table.fill(np.zeros(0, rows.dtype))
    return rows


class Sightings:
    def __init__(self, networks: Iterable[IPv4Network | IPv6Network]) -> None:
        own = [*map(ip_network, PRIVATE), *networks]
        self._ranges = np.array([(*ip_halves(str(net[0])), *ip_halves(str(net[-1]))) for net in own], np.uint64)
        self._seed = secrets.randbits(62)
        self._table = Table(SIGHTING, MAX_SIGHTINGS, lambda rows: rows["last"])
        self._links = Table(LINK, MAX_LINKS, lambda rows: rows["last"])

    def push(self, flows: Records) -> None:
        while len(flows):
            self._table.make_room()
            self._links.make_room()
            names = _BY_PROTOCOL, _BY_UDP_PORT, _BY_APP
            flows = flows[_sum_up(flows, self._table.slots, self._links.slots, self._ranges, self._seed, names) :]

    def take(self) -> Records:
        """The devices that have been seen since the last call."""
        return _emptied(self._table)

    def report(self, site: str, model: str, tracker: Tracker) -> ObserveRequest:
        """All that has been seen since the last call, with a sample of how devices now behave."""
        found = {"sightings": self.take(), "links": _emptied(self._links), "rows": sample(tracker)}
        return ObserveRequest(site=site, model=model, **{name: rows.tobytes() for name, rows in found.items()})
