"""Wireshark's packet list with its default columns, exported as CSV."""

import numpy as np
import polars as pl

from wardwatch.traffic.address_columns import parse_ips, parse_macs
from wardwatch.traffic.flow_table import END_OF_TIME
from wardwatch.traffic.readers.logs import wireshark_info as info
from wardwatch.traffic.readers.logs.connections import ETHERNET_HEADER, UNKNOWN_PROTOCOL, header_bytes
from wardwatch.traffic.readers.logs.log import NUMBER, TEXT, Lines, Log, each, only, sound
from wardwatch.traffic.readers.logs.times import DAY, Clock
from wardwatch.traffic.readers.logs.wireshark_context import Ports, Stations
from wardwatch.traffic.readers.logs.wireshark_info import INFO
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import (
    ACK,
    ARP,
    FIRST_FRAGMENT,
    ICMP,
    ICMPV6,
    LATER_FRAGMENT,
    PACKET,
    PSH,
    TCP,
    UDP,
    Records,
    blank,
)
from wardwatch_models.tables.values import service_ports

FIELDS = {**dict.fromkeys(("Time", "Source", "Destination", "Protocol", "Info"), TEXT), "No.": NUMBER, "Length": NUMBER}
REQUIRED = ("Time", "Source", "Destination", "Protocol", "Length", "Info")
# The names that `tshark -T fields` gives the same columns, before and since release 4.2.
ALIASES = {f"_ws.col.{name}": name for name in FIELDS} | {
    "_ws.col.cls_time": "Time", "_ws.col.def_src": "Source", "_ws.col.def_dst": "Destination",
    "_ws.col.packet_length": "Length", "_ws.col.number": "No.",
    "frame.number": "No.", "frame.len": "Length", "frame.time_epoch": "Time", "frame.time_relative": "Time",
}  # fmt: skip

_STATION = r"^$|^([^:]*_[0-9a-f]{2}|[0-9a-f]{2}(:[0-9a-f]{2}){3})(:[0-9a-f]{2}){2}$"
_COPIED = [name for name in PACKET.names or () if name not in ("src_mac", "dst_mac")]
_LARGEST_PACKET = 1 << 24


class PacketList(Log):
    kind = "a Wireshark packet list"

    def __init__(self, name: str, lines: Lines) -> None:
        super().__init__(name, lines)
        self._clock, self._ports, self._stations = Clock(), Ports(), Stations()
        self._are_gaps: bool | None = None
        self._elapsed = 0

    def convert(self, rows: pl.DataFrame, stats: ReadStats) -> Records:
        rows = rows.with_columns(
            pl.col("Source", "Destination", "Info").str.strip_chars().fill_null(""),
            *each(rows["Protocol"], info.dissector, info.DISSECTOR).struct.unnest(),
            time=self._times(rows),
        )
        is_arp = pl.col("protocol").eq_missing(ARP)
        rows = only(rows, is_arp | ~pl.col("Source").str.contains(_STATION), "not IP or ARP", stats).with_row_index()
        packets = self._ip(rows.filter(~is_arp))
        if (arp := rows.filter(is_arp)).height:
            packets = pl.concat([packets, self._stations.read(arp)], how="diagonal_relaxed").sort("index")
        return _records(packets, stats)

    def _times(self, rows: pl.DataFrame) -> pl.Series:
        times = self._clock.read(rows["Time"])
        if self._are_gaps is None:
            self._are_gaps = _are_gaps(times.gather(rows["No."].fill_null(0).rank("ordinal").arg_sort()))
        if self._are_gaps and times.count():
            times = times.clip(upper_bound=DAY).cum_sum() + self._elapsed
            self._elapsed = times.drop_nulls()[-1]
        return times

    def _ip(self, rows: pl.DataFrame) -> pl.DataFrame:
        protocol = pl.col("protocol")
        transported = protocol.is_in([TCP, UDP]).fill_null(True) & pl.col("fragment").is_null()
        rows = self._ports.fill(_headers(rows), transported)
        # A dissector that we do not know runs over TCP if its two hosts speak TCP.
        guess = pl.when(pl.col("low_port").is_not_null()).then(TCP).otherwise(UDP)
        guess = pl.when(pl.col("Protocol").str.starts_with("IPv")).then(UNKNOWN_PROTOCOL).otherwise(guess)
        rows = rows.with_columns(protocol.fill_null(guess), src_ip="Source")
        for version in (ICMP, ICMPV6):
            if (rows["protocol"] == version).any():
                rows = rows.with_columns(info.icmp(version))
        estimate = (pl.col("Length") - ETHERNET_HEADER - header_bytes()).clip((protocol == TCP).cast(pl.Int8))
        return rows.with_columns(
            *info.messages(),
            pl.col("flags").fill_null(pl.when(protocol == TCP).then(PSH | ACK)),
            pl.col("payload").fill_null(estimate.cast(pl.Int32, strict=False)),
        )


def _are_gaps(times: pl.Series) -> bool:
    """Wireshark can show the time since the packet before. Such times keep falling, and by much."""
    values = times.drop_nulls().to_numpy()
    steps = np.diff(values)
    falls, rises = np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)
    return bool(falls > max(1, rises / 3) and np.mean(values < np.maximum.accumulate(values) / 2) > 0.25)


def _headers(rows: pl.DataFrame) -> pl.DataFrame:
    """What each line says of its own IP, TCP and UDP headers."""
    src_port, dst_port, flag_names, seq = info.transport(rows["Info"])
    flags = each(flag_names, info.flags)
    unknown = pl.when(pl.col("protocol").is_null()).then(INFO)
    carried = unknown.str.extract(r"(?:proto=\S+ |nxt=)(\d{1,3})\b").cast(pl.Int64, strict=False)
    is_first = unknown.str.extract(r"\boff=(\d+)") == "0"
    return rows.with_columns(
        src_port=_port(src_port),
        dst_port=_port(dst_port),
        flags=flags,
        seq=seq.cast(pl.UInt32, strict=False),
        payload=INFO.str.extract(r" Len=[0-9]+", 0).str.slice(len(" Len=")).cast(pl.Int32, strict=False),
        protocol=pl.coalesce(pl.when(flags.is_not_null()).then(TCP), "protocol", carried).cast(pl.Int64),
        fragment=pl.when(is_first).then(FIRST_FRAGMENT).when(~is_first).then(LATER_FRAGMENT),
    ).with_columns(from_server=info.from_server())


def _port(cells: pl.Series) -> pl.Series:
    """Port 0 stands for a service name that we do not know."""
    numbers = cells.cast(pl.Int64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    named = service_ports(cells).cast(pl.Int64).fill_null(0).set(cells.is_null(), None)
    return numbers.fill_null(named)


def _records(rows: pl.DataFrame, stats: ReadStats) -> Records:
    packets = blank(PACKET, rows.height)
    for name in set(_COPIED) & set(rows.columns):
        packets[name] = rows[name].fill_null(0).to_numpy()
    faults = {"time": rows["time"].is_null().to_numpy() | (packets["time"] >= END_OF_TIME)}
    for side, column in (("src", "Source"), ("dst", "Destination")):
        packets[f"{side}_hi"], packets[f"{side}_lo"], valid = parse_ips(rows[column])
        faults[f"{side}_ip (turn off name resolution)"] = ~valid
        faults[f"{side}_port"] = (rows[f"{side}_port"] > 0xFFFF).fill_null(False).to_numpy()
        if f"{side}_mac" in rows.columns:
            packets[f"{side}_mac"] = parse_macs(rows[f"{side}_mac"])
    length = rows["Length"].to_numpy()
    faults["length"] = ~((length >= 0) & (length <= _LARGEST_PACKET) & (length == length.round()))
    packets["length"] = np.where(faults["length"], 0, np.maximum(length - ETHERNET_HEADER, 0))
    packets["payload"] = packets["payload"].clip(0, packets["length"])
    return sound(packets, faults, stats)
