"""What one line of Wireshark's packet list leaves out, taken from the lines around it."""

import polars as pl

from wardwatch.traffic.readers.logs.wireshark_info import INFO, TCP_PORTS
from wardwatch.traffic.records import ARP_REPLY, ARP_REQUEST, TCP

_REMEMBERED = 1 << 16  # Pairs of hosts, and stations, that are carried from one block to the next.
_NOBODY, _EVERYBODY = "0.0.0.0", "ff:ff:ff:ff:ff:ff"


class Ports:
    """Above TCP and UDP, Info shows no ports. They are those of the nearest TCP line between the same two hosts.

    A line on the protocol's usual port is preferred. With no line at all, the server has that port and the client 0.
    The two hosts of a pair are called low and high, by the order of their addresses or, if equal, their ports.
    """

    def __init__(self) -> None:
        self._earlier = pl.DataFrame(
            schema={"pair": pl.UInt64, "service": pl.UInt64, "low_port": pl.Int64, "high_port": pl.Int64}
        )

    def fill(self, rows: pl.DataFrame, transported: pl.Expr) -> pl.DataFrame:
        rows = _paired(rows)
        known, seen = pl.concat([self._earlier, rows.select(self._earlier.columns)]), len(self._earlier)
        self._earlier = known.drop_nulls().filter(pl.col("service").is_last_distinct()).tail(_REMEMBERED)
        lacking = transported & pl.col("src_port").is_null()
        for key in ("service", "pair"):
            if rows.select((lacking & pl.col("low_port").is_null()).any()).item():
                found = _nearest(known, key, "low_port", "high_port").slice(seen)
                rows = rows.with_columns(pl.col(ports.name).fill_null(ports) for ports in found)
        rows = rows.with_columns(low_serves=pl.col("from_server") == pl.col("upward"))
        if rows.select((lacking & pl.col("low_port").is_null()).any()).item():
            rows = rows.with_columns(_nearest(rows, "pair", "low_serves").to_series().fill_null(True))
        low = pl.coalesce("low_port", pl.when("low_serves").then("usual_port").otherwise(0))
        high = pl.coalesce("high_port", pl.when("low_serves").then(0).otherwise("usual_port"))
        return rows.with_columns(
            src_port=pl.when(lacking).then(_turned(low, high)).otherwise("src_port"),
            dst_port=pl.when(lacking).then(_turned(high, low)).otherwise("dst_port"),
        )


def _turned(upward: pl.Expr, downward: pl.Expr) -> pl.Expr:
    return pl.when("upward").then(upward).otherwise(downward)


def _paired(rows: pl.DataFrame) -> pl.DataFrame:
    source, target, src_port, dst_port = map(pl.col, ("Source", "Destination", "src_port", "dst_port"))
    is_tcp, usual = pl.col("protocol") == TCP, pl.col("usual_port")
    on_loopback = pl.coalesce(src_port <= dst_port, "from_server", False)
    pair = source.hash() + target.hash() + pl.when(~is_tcp).then(usual + 1).otherwise(0).cast(pl.UInt64)
    service = pl.coalesce(*(pl.when(port.is_in(TCP_PORTS)).then(port) for port in (dst_port, src_port)), usual)
    rows = rows.with_columns(upward=pl.when(source == target).then(on_loopback).otherwise(source < target), pair=pair)
    return rows.with_columns(
        service=pl.col("pair") + service.hash(),
        low_port=pl.when(is_tcp).then(_turned(src_port, dst_port)),
        high_port=pl.when(is_tcp).then(_turned(dst_port, src_port)),
    )


def _nearest(rows: pl.DataFrame, key: str, *names: str) -> pl.DataFrame:
    """For each row, the last value under its key or else the next. Sorting beats a window when keys are many."""
    rows, absent = rows.select(key, *names), pl.col(names[0]).is_null()
    shared = pl.col(key).is_in(pl.col(key).filter(absent).implode()) & pl.col(key).is_in(
        pl.col(key).filter(~absent).implode()
    )
    ordered = rows.with_row_index().filter(shared).sort(key, maintain_order=True)

    def nearest(name: str) -> pl.Expr:
        value, owner = pl.col(name), pl.when(pl.col(name).is_not_null()).then(key)
        before = pl.when(owner.forward_fill() == pl.col(key)).then(value.forward_fill())
        after = pl.when(owner.backward_fill() == pl.col(key)).then(value.backward_fill())
        return pl.coalesce(before, after).alias(name)

    return pl.DataFrame(
        [rows[found.name].scatter(ordered["index"], found) for found in ordered.select(map(nearest, names))]
    )


class Stations:
    """ARP lines name stations like `Dell_c0:56:f0`. Their MACs and addresses come from what they say in ARP.

    A reply to a station that has said nothing counts as an announcement.
    """

    def __init__(self) -> None:
        self._macs = self._addresses = pl.DataFrame(schema={"name": pl.String, "value": pl.String})

    def read(self, rows: pl.DataFrame) -> pl.DataFrame:
        asked = INFO.str.extract(r"Who has ([\d.]+)\?")
        announced = INFO.str.extract(r"(?:Announcement|Gratuitous ARP) for ([\d.]+)")
        is_reply = INFO.str.contains(r" is at |\(Reply\)")
        told = pl.coalesce(INFO.str.extract(r"Tell ([\d.]+)"), INFO.str.extract(r"^([\d.]+) is at "), announced)
        rows = rows.with_columns(sender=told, claimed=INFO.str.extract(r" is at ([0-9a-fA-F:]{17})"), is_reply=is_reply)
        # A name ends with the last three bytes of its MAC, and a reply may claim someone else's.
        own = pl.col("claimed").str.tail(8) == pl.col("Source").str.tail(8)
        self._macs = _learn(self._macs, rows.filter(own).select(name="Source", value="claimed"))
        # A station's own address is the one that it asks from; a spoofer's replies claim others.
        speaking = rows.filter(pl.col("sender") != _NOBODY).sort("is_reply", maintain_order=True)
        self._addresses = _learn(self._addresses, speaking.select(name="Source", value="sender"))

        def looked_up(column: str, table: pl.DataFrame) -> pl.Expr:
            return pl.col(column).replace_strict(table["name"], table["value"], default=None, return_dtype=pl.String)

        return rows.with_columns(
            Source=pl.coalesce("sender", pl.when(asked.is_not_null()).then(pl.lit(_NOBODY))),
            Destination=pl.coalesce(asked, announced, looked_up("Destination", self._addresses), "sender"),
            src_mac=pl.coalesce("claimed", looked_up("Source", self._macs), "Source"),
            dst_mac=pl.coalesce(
                looked_up("Destination", self._macs), pl.col("Destination").replace("Broadcast", _EVERYBODY)
            ),
            src_port=pl.when("is_reply").then(ARP_REPLY).otherwise(ARP_REQUEST).cast(pl.Int64),
            dst_port=pl.lit(0, pl.Int64),
        ).drop("sender", "claimed", "is_reply")


def _learn(known: pl.DataFrame, news: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([known, news]).filter(pl.col("name").is_first_distinct()).drop_nulls().tail(_REMEMBERED)
