"""Argus flow records, as `ra -c ,` prints them."""

from functools import cache

import polars as pl

from wardwatch.traffic.readers.logs.connections import SIDES, from_frames, protocol_number, to_flows
from wardwatch.traffic.readers.logs.log import NUMBER, TEXT, Lines, Log, each, only
from wardwatch.traffic.readers.logs.times import Clock, refuse_spreadsheet_days
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import (
    ACK,
    ARP,
    ARP_REPLY,
    ARP_REQUEST,
    FIN,
    ICMP,
    ICMPV6,
    PSH,
    RST,
    SYN,
    TCP,
    URG,
    Records,
)

FIELDS = {
    **dict.fromkeys(("StartTime", "Proto", "SrcAddr", "DstAddr", "Dir", "State", "SrcMac", "DstMac"), TEXT),
    **dict.fromkeys(
        ("Sport", "Dport", "Dur", "TotPkts", "SrcPkts", "DstPkts", "TotBytes", "SrcBytes", "DstBytes"), NUMBER
    ),
}
REQUIRED = ("StartTime", "Proto", "SrcAddr", "DstAddr", "Sport", "Dport", "TotPkts", "TotBytes")
# The names that `ra -s` takes, which some exports use as their header.
ALIASES = {
    "stime": "StartTime", "saddr": "SrcAddr", "daddr": "DstAddr", "smac": "SrcMac", "dmac": "DstMac",
    "pkts": "TotPkts", "spkts": "SrcPkts", "dpkts": "DstPkts",
    "bytes": "TotBytes", "sbytes": "SrcBytes", "dbytes": "DstBytes",
}  # fmt: skip

_LETTERS = {"F": FIN, "S": SYN, "R": RST, "P": PSH, "A": ACK, "U": URG}
_SMALLEST_FRAME = 42
_BARE_FRAME = 94  # The largest frame of a SYN or a reset, over IPv6.


def _flags(state: str) -> int | None:
    """The client's flags and, in the next byte, the server's, from a state like `FSPA_FSPA` (`ra -Z b`)."""
    client, split, server = state.upper().partition("_")
    if not split:
        return None
    return sum(flag * ((letter in client) + 256 * (letter in server)) for letter, flag in _LETTERS.items())


@cache
def _flags_of_state() -> pl.Expr:
    """What a one-word state suggests about the flags, in the same form."""
    state, answers = pl.col("State").str.strip_chars().str.to_uppercase(), pl.col("dst_packets")
    bare = pl.col("TotBytes") <= pl.col("TotPkts") * _BARE_FRAME
    return (
        pl.when(pl.col("midstream")).then(None)
        .when(state.is_in(["REQ", "INT"]) & (answers == 0)).then(SYN)
        .when(state == "ACC").then(SYN | (SYN | ACK) << 8)
        .when((state == "RST") & (answers == 0)).then(SYN | RST)
        .when((state == "RST") & (answers >= pl.col("src_packets")) & bare).then(SYN | (RST | ACK) << 8)
        .when((state == "RST") & (pl.col("TotPkts") <= 3)).then(SYN | RST | (SYN | ACK) << 8)
        .when(state.is_in(["CON", "EST", "FIN", "CLO", "RST"])).then(SYN | ACK | (SYN | ACK) << 8)
    )  # fmt: skip


def _counters(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Each side's share. Where only bytes are split, packets are halved as far as the bytes allow."""
    packets, size = pl.col("TotPkts"), pl.col("TotBytes")
    halved = pl.when(pl.col("Dir").str.contains("<", literal=True)).then((packets / 2).ceil()).otherwise(packets)
    share = pl.coalesce("SrcPkts", packets - pl.col("DstPkts"), halved) / packets.clip(1)
    sent = pl.coalesce("SrcBytes", size - pl.col("DstBytes"), (size * share).round())
    returned = size - sent
    answers = (
        (packets // 2)
        .clip(upper_bound=(returned / _SMALLEST_FRAME).ceil())
        .clip(packets - (sent / _SMALLEST_FRAME).ceil())
    )
    asked = pl.coalesce(
        "SrcPkts", packets - pl.col("DstPkts"), pl.when(returned == 0).then(packets).otherwise(packets - answers)
    )
    return rows.with_columns(src_packets=asked, dst_packets=packets - asked, src_bytes=sent, dst_bytes=returned)


class ArgusLog(Log):
    kind = "an Argus log"

    def __init__(self, name: str, lines: Lines) -> None:
        super().__init__(name, lines)
        self._clock, self._started = Clock(), False

    def convert(self, rows: pl.DataFrame, stats: ReadStats) -> Records:
        if not self._started and rows.height > 20:
            refuse_spreadsheet_days(rows["StartTime"])
        self._started = True
        rows = only(
            rows, each(rows["Proto"], lambda name: name.lower() != "man", pl.Boolean), "management record", stats
        )
        is_mac = pl.col("SrcAddr").str.contains(r"^\s*([0-9a-fA-F]{1,2}:){5}[0-9a-fA-F]{1,2}\s*$").fill_null(False)
        rows = only(rows, ~is_mac, "not IP or ARP", stats)
        rows = rows.with_columns(
            time=self._clock.read(rows["StartTime"]),
            protocol=each(rows["Proto"], protocol_number),
            flags=each(rows["State"], _flags),
            midstream=pl.col("Dir").str.contains("?", literal=True).fill_null(False),
        )
        protocol, sport, dport = pl.col("protocol"), pl.col("Sport"), pl.col("Dport")
        flags = pl.coalesce("flags", _flags_of_state())
        is_icmp = protocol.is_in([ICMP, ICMPV6])
        operation = pl.when(pl.col("Dir").str.contains("is-at", literal=True)).then(ARP_REPLY).otherwise(ARP_REQUEST)
        named = _counters(rows.lazy()).select(
            "time", "protocol", "src_packets", "dst_packets", "src_bytes", "dst_bytes",
            duration="Dur", src_ip="SrcAddr", dst_ip="DstAddr", src_mac="SrcMac", dst_mac="DstMac",
            # ICMP's type is the low byte of the source port, and its code the high byte.
            src_port=pl.when(is_icmp).then(sport % 256).when(protocol == ARP).then(operation).otherwise(sport),
            dst_port=pl.when(is_icmp).then(sport // 256).when(protocol == ARP).then(0).otherwise(dport),
            src_flags=flags & 0xFF, dst_flags=flags // 256,
            # Argus names whoever it heard first as the source of a connection whose start it missed.
            dst_first=(pl.col("midstream") & (protocol == TCP) & (sport < 1024) & (dport >= 1024)).fill_null(False),
        )  # fmt: skip
        turned = (
            pl.when("dst_first").then(f"{theirs}_{part}").otherwise(f"{ours}_{part}").alias(f"{ours}_{part}")
            for part in ("ip", "mac", "port", "packets", "bytes", "flags")
            for ours, theirs in (SIDES, SIDES[::-1])
        )
        return to_flows(named.with_columns(turned).with_columns(map(from_frames, SIDES)), stats)
