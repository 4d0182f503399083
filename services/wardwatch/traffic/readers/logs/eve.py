"""Suricata's EVE log: its `flow` records, or its one-way `netflow` records where it has no others."""

import re

import polars as pl

from wardwatch.traffic.readers.logs.connections import SIDES, app_number, from_frames, protocol_number, to_flows
from wardwatch.traffic.readers.logs.json_lines import JsonLines
from wardwatch.traffic.readers.logs.log import NUMBER, TEXT, Log, each, only
from wardwatch.traffic.readers.logs.times import Clock
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import ICMP, ICMPV6, SECOND, Records

_FIELDS = {
    **dict.fromkeys(("event_type", "flow_id", "src_ip", "dest_ip", "proto", "app_proto"), TEXT),
    **dict.fromkeys(
        ("flow.start", "flow.end", "netflow.start", "netflow.end", "ether.src_macs", "ether.dest_macs"), TEXT
    ),
    **dict.fromkeys(("tcp.tcp_flags", "tcp.tcp_flags_ts", "tcp.tcp_flags_tc"), TEXT),
    **dict.fromkeys(("src_port", "dest_port", "icmp_type", "icmp_code", "netflow.pkts", "netflow.bytes"), NUMBER),
    **dict.fromkeys(("flow.pkts_toserver", "flow.pkts_toclient", "flow.bytes_toserver", "flow.bytes_toclient"), NUMBER),
}
_MOST_EVENT_TYPES = 50  # That are counted under their own name.
_ADDRESSES = {"src_ip": "dest_ip", "src_port": "dest_port", "ether.src_macs": "ether.dest_macs"}


class EveLog(Log):
    kind = "a Suricata EVE log"

    def __init__(self, name: str) -> None:
        super().__init__(name, JsonLines(_FIELDS))
        self._clock = Clock()
        self._has_flows = False
        self._event_types: set[str] = set()
        self._unpaired: str | None = None  # The netflow record that ended the last block.

    def convert(self, rows: pl.DataFrame, stats: ReadStats) -> Records:
        rows = self._connections(rows, stats)
        start, end = self._clock.read(rows["flow.start"]), self._clock.read(rows["flow.end"])
        rows = rows.with_columns(
            time=start,
            duration=((end - start) / SECOND).clip(0),
            protocol=each(rows["proto"], protocol_number),
            app=each(rows["app_proto"], app_number),
        )
        is_icmp = pl.col("protocol").is_in([ICMP, ICMPV6])
        client, server = (pl.col(f"tcp.tcp_flags_{way}").str.to_integer(base=16, strict=False) for way in ("ts", "tc"))
        # Suricata gives "00" both ways when it tracked no session.
        tracked = (client | server.fill_null(0)) > 0
        named = rows.lazy().select(
            "time", "duration", "protocol", "app", "opened", "src_ip", dst_ip="dest_ip",
            src_port=pl.when(is_icmp).then("icmp_type").otherwise("src_port"),
            dst_port=pl.when(is_icmp).then("icmp_code").otherwise("dest_port"),
            src_mac="ether.src_macs", dst_mac="ether.dest_macs",
            src_packets="flow.pkts_toserver", dst_packets="flow.pkts_toclient",
            src_bytes="flow.bytes_toserver", dst_bytes="flow.bytes_toclient",
            src_flags=pl.when(tracked).then(client), dst_flags=pl.when(tracked).then(server),
        )  # fmt: skip
        return to_flows(named.with_columns(map(from_frames, SIDES)), stats)

    def _connections(self, rows: pl.DataFrame, stats: ReadStats) -> pl.DataFrame:
        rows = rows.with_columns(each(rows["event_type"], str.lower, TEXT))
        counts = dict(rows["event_type"].value_counts(sort=True).iter_rows())
        self._has_flows |= "flow" in counts
        wanted = "flow" if self._has_flows else "netflow"
        for event, count in counts.items():
            if event != wanted:
                stats.skip(self._reason(event), count)
        rows = rows.filter(pl.col("event_type") == wanted).with_columns(opened=True)
        return rows if self._has_flows or rows.is_empty() else self._paired(rows, stats)

    def _reason(self, event: str) -> str:
        if event == "netflow":
            return "netflow event beside flow events"
        if len(self._event_types) < _MOST_EVENT_TYPES and re.fullmatch(r"[a-z0-9_]{1,20}", event):
            self._event_types.add(event)
        return f"{event} event" if event in self._event_types else "other event"

    def _paired(self, rows: pl.DataFrame, stats: ReadStats) -> pl.DataFrame:
        """Netflow records in the form of flow records. A flow's first is the client's and its second the server's."""
        flow = pl.col("flow_id")
        is_reply = flow.is_not_null() & ~flow.is_first_distinct()
        requests, replies = rows.filter(~is_reply), rows.filter(is_reply)
        replies = only(replies, flow.is_first_distinct(), "repeated netflow event", stats)
        stats.records_used += replies.height
        pairs = requests.join(replies, on="flow_id", how="left", suffix=".reply", maintain_order="left")
        ours = {
            "flow.pkts_to{}": "netflow.pkts",
            "flow.bytes_to{}": "netflow.bytes",
            "tcp.tcp_flags_t{0[0]}": "tcp.tcp_flags",
        }
        pairs = pairs.with_columns(
            pl.col("netflow.start").alias("flow.start"),
            pl.max_horizontal("netflow.end", "netflow.end.reply").alias("flow.end"),
            *(pl.col(source).alias(name.format("server")) for name, source in ours.items()),
            *(
                pl.col(f"{source}.reply").fill_null(pl.lit(0).cast(_FIELDS[source])).alias(name.format("client"))
                for name, source in ours.items()
            ),
        )
        # A reply whose request ended the last block continues that flow.
        late = flow.eq_missing(self._unpaired) & flow.is_not_null()
        self._unpaired = rows["flow_id"][-1]
        swaps = _ADDRESSES | {name.format("server"): name.format("client") for name in ours}
        swaps |= {b: a for a, b in swaps.items()}
        return pairs.with_columns(
            *(pl.when(late).then(b).otherwise(a).alias(a) for a, b in swaps.items()), opened=~late
        )
