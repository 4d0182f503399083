"""`wardwatch scan` as a whole process, on each kind of log, generated with a fresh seed."""

import argparse
import os
import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from bench.process import run, wardwatch

c = pl.col
ZEEK_FIELDS = [
    "ts", "uid", "id.orig_h", "id.orig_p", "id.resp_h", "id.resp_p", "proto", "service", "duration", "orig_bytes",
    "resp_bytes", "conn_state", "local_orig", "local_resp", "missed_bytes", "history", "orig_pkts", "orig_ip_bytes",
    "resp_pkts", "resp_ip_bytes", "tunnel_parents",
]  # fmt: skip


def connections(count: int, seed: int) -> pl.DataFrame:
    """Thousands of devices and a few servers; one connection in five gets no answer."""
    random = np.random.default_rng(seed)
    draws = {name: random.integers(1, 250, count) for name in ("subnet", "host", "server", "packets")}
    return pl.DataFrame(
        draws | {"at": 1.7e15 + np.cumsum(random.integers(1, 2000, count)), "port": random.integers(1024, 65536, count)}
    ).select(
        "port",
        time=c("at").cast(pl.Int64).cast(pl.Datetime("us")),
        ts=(c("at") / 1e6).round(6),
        src=pl.format("10.0.{}.{}", c("subnet") % 16, "host"),
        dst=pl.format("10.1.0.{}", c("server") % 20),
        answered=c("packets") % 5 > 0,
        sent=c("packets"),
        returned=pl.when(c("packets") % 5 > 0).then(c("packets") // 2 + 1).otherwise(0),
        duration=c("packets") / 997,
    )


def either(answered: str | None, unanswered: str | None) -> pl.Expr:
    return pl.when("answered").then(pl.lit(answered, pl.String)).otherwise(pl.lit(unanswered, pl.String))


def zeek_frame(rows: pl.DataFrame) -> pl.DataFrame:
    values = (
        c("ts"), pl.lit("CHhAvVGS1DHFjwGM9"), c("src"), c("port"), c("dst"), pl.lit(1883), pl.lit("tcp"),
        either("mqtt", None),
        *(pl.when("answered").then(v) for v in (c("duration").round(6), c("sent") * 70, c("returned") * 9)),
        either("SF", "S0"), pl.lit(True), pl.lit(True), pl.lit(0), either("ShADadFf", "S"),
        c("sent"), c("sent") * 122, c("returned"), c("returned") * 61, pl.lit(None, pl.String),
    )  # fmt: skip
    return rows.select(value.alias(name) for name, value in zip(ZEEK_FIELDS, values, strict=True))


def zeek_tsv(rows: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        file.write("\t".join(["#separator \\x09\n#fields", *ZEEK_FIELDS]).encode() + b"\n")
        zeek_frame(rows).write_csv(file, separator="\t", include_header=False, null_value="-")


def zeek_json(rows: pl.DataFrame, path: Path) -> None:
    zeek_frame(rows).write_ndjson(path)


def eve(rows: pl.DataFrame, path: Path) -> None:
    stamp = c("time").dt.strftime("%Y-%m-%dT%H:%M:%S%.6f+0200")
    rows.select(
        timestamp=stamp, flow_id=c("time").to_physical(), in_iface=pl.lit("eth0"), event_type=pl.lit("flow"),
        src_ip="src", src_port="port", dest_ip="dst", dest_port=1883, proto=pl.lit("TCP"),
        app_proto=either("mqtt", "failed"),
        flow=pl.struct(
            pkts_toserver="sent", pkts_toclient="returned",
            bytes_toserver=c("sent") * 136, bytes_toclient=c("returned") * 75,
            start=stamp, end=stamp, age=0, state=either("closed", "new"), reason=pl.lit("timeout"), alerted=False,
        ),
        tcp=pl.struct(
            tcp_flags=either("1b", "02"), tcp_flags_ts=either("1b", "02"), tcp_flags_tc=either("1b", "00"),
            syn=True, fin="answered", psh="answered", ack="answered", state=either("closed", "syn_sent"),
        ),
    ).write_ndjson(path)  # fmt: skip


def argus(rows: pl.DataFrame, path: Path) -> None:
    rows.select(
        StartTime=c("time").dt.strftime("%Y/%m/%d %H:%M:%S%.6f"), Dur=c("duration").round(6), Proto=pl.lit("tcp"),
        SrcAddr="src", Sport="port", Dir=pl.lit("   ->"), DstAddr="dst", Dport=1883, State=either("FSPA_FSPA", "S_"),
        TotPkts=c("sent") + c("returned"), TotBytes=c("sent") * 136 + c("returned") * 75, SrcBytes=c("sent") * 136,
    ).write_csv(path)  # fmt: skip


def wireshark(rows: pl.DataFrame, path: Path) -> None:
    segment = pl.format("{}  >  1883 [PSH, ACK] Seq={} Ack=1 Win=502 Len=70 TSval=5 TSecr=4", "port", "sent")
    rows.with_row_index("No.", 1).select(
        "No.", Time=(c("ts") - 1.7e9).round(6), Source="src", Destination="dst",
        Protocol=either("TCP", "MQTT"), Length=136,
        Info=pl.when("answered").then(segment).otherwise(pl.lit("Publish Message [ward/pump]")),
    ).write_csv(path, quote_style="always")  # fmt: skip


WRITERS: dict[str, Callable[[pl.DataFrame, Path], None]] = {
    "Zeek TSV": zeek_tsv,
    "Zeek JSON": zeek_json,
    "Suricata EVE": eve,
    "Argus": argus,
    "Wireshark CSV": wireshark,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", default=list(WRITERS))
    parser.add_argument("--records", type=int, default=5_000_000)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    rows, sizes = connections(options.records, options.seed), (1000, options.records // 10, options.records)
    print(f"seed {options.seed}\n\n| Log | {' | '.join(f'{size:,} records' for size in sizes)} | Records a second |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        for name in options.logs:
            costs = []
            for size in (sizes[1], *sizes):  # The first run compiles.
                WRITERS[name](rows.head(size), path)
                os.sync()  # Writing to disk would compete for the processor.
                costs.append(run(wardwatch("scan", path, "--format", "jsonl")))
            rate = options.records / costs[-1].seconds
            print(f"| {name} | {' | '.join(map(str, costs[1:]))} | {rate:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
