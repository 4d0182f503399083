"""From what a connection log tells, to flow records. Each log's reader only names and decodes its own fields."""

from functools import cache

import polars as pl

from wardwatch.traffic.flow_table import APPS, PROTOCOLS, decode
from wardwatch.traffic.readers.logs.log import sound
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import ACK, ARP, ICMP, ICMPV6, PSH, RST, SYN, TCP, UDP, Records

ETHERNET_HEADER = 14
UNKNOWN_PROTOCOL = 255  # IANA's reserved number.
SIDES = ("src", "dst")

_OTHER_SPELLINGS = {"ipv6-icmp": ICMPV6, "icmp6": ICMPV6, "rtp": UDP, "rtcp": UDP, "udt": UDP, "ipv6": 41}
_TCP_WITH_OPTIONS = 40  # No longer than this, a TCP segment is taken to be all header.


def protocol_number(name: str) -> int | None:
    name = name.lower().removesuffix(".")
    if not name or not name.isascii():
        return None
    if name.isdigit() and len(name) <= 3:
        return int(name)
    return PROTOCOLS.get(name) or _OTHER_SPELLINGS.get(name) or UNKNOWN_PROTOCOL


def app_number(services: str) -> int:
    names = services.lower().replace("ssl", "tls").replace("http2", "http").split(",")
    return next((APPS[name] for name in names if name in APPS), 0)


@cache
def from_frames(side: str) -> pl.Expr:
    """Bytes from the IP header on, for logs that count whole Ethernet frames."""
    size = pl.col(f"{side}_bytes")
    inner = size - ETHERNET_HEADER * pl.col(f"{side}_packets")
    return pl.when(inner >= 0).then(inner).otherwise(size).alias(f"{side}_bytes")


@cache
def header_bytes(tcp: int = 32) -> pl.Expr:
    """The likely size of a packet's IP and transport headers."""
    protocol = pl.col("protocol")
    transport = pl.when(protocol == TCP).then(tcp).when(protocol.is_in([UDP, ICMP, ICMPV6])).then(8).otherwise(0)
    return pl.when(pl.col("src_ip").str.contains(":", literal=True)).then(40).otherwise(20) + transport


def _payload(side: str) -> pl.Expr:
    size, packets, flags = (pl.col(f"{side}_{name}") for name in ("bytes", "packets", "flags"))
    bare = (pl.col("protocol") == TCP) & ((flags & PSH).fill_null(0) == 0)
    empty = (bare & (size <= packets * header_bytes(_TCP_WITH_OPTIONS))) | (pl.col("protocol") == ARP)
    return pl.when(empty).then(0).otherwise((size - packets * header_bytes()).clip(0))


@cache  # Building these takes as long as running them on a block.
def _estimates() -> dict[str, pl.Expr]:
    is_tcp, sent = pl.col("protocol") == TCP, pl.col("src_packets")
    client, server = (pl.when(is_tcp).then(pl.col(f"{side}_flags")).otherwise(0) for side in SIDES)
    asked, accepted = (client & SYN) > 0, (server & (SYN | ACK)) == SYN | ACK
    one_sided = (pl.col("dst_packets") == 0) & ((client & RST) == 0)  # The tap missed the server's half.
    odd = is_tcp & (sent > 0) & ((client & (SYN | ACK | RST)) == 0)
    return {
        "established": asked & ((client & ACK) > 0) & (accepted | one_sided),
        "refused": (server | ACK) == RST | ACK,
        "syns": pl.when(~asked).then(0).when(client == SYN).then(sent).when(asked).then(1),
        "odd_flags": pl.when(odd).then(sent).when(client.is_not_null()).then(0),
        **{f"{side}_payload": _payload(side) for side in SIDES},
    }


def to_flows(connections: pl.LazyFrame, stats: ReadStats) -> Records:
    """Takes columns of the flow table, and `src_flags` and `dst_flags`: all the TCP flags that each side sent.

    The flags are null where the log does not tell. Payloads and `odd_flags` are estimated unless they are given.
    """
    given = connections.collect_schema()
    frame = connections.with_columns(
        pl.col("time").cast(pl.Datetime("ns")),
        pl.col("src_port", "dst_port").fill_null(0),
        **{name: estimate for name, estimate in _estimates().items() if name not in given},
    ).collect(engine="in-memory")
    flows, faults = decode(frame)
    for mac in ("src_mac", "dst_mac"):  # A flow is of use without them.
        faults.pop(mac, None)
    return sound(flows, faults, stats)
