"""Zeek's conn.log: its own tab-separated form, JSON, or a table with the same column names."""

import re

import polars as pl

from wardwatch.traffic.readers.logs.connections import SIDES, app_number, header_bytes, protocol_number, to_flows
from wardwatch.traffic.readers.logs.log import NUMBER, TEXT, Lines, Log, each, only
from wardwatch.traffic.readers.logs.separated import SeparatedLines
from wardwatch.traffic.readers.logs.times import Clock
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import ACK, FIN, ICMP, ICMPV6, PSH, RST, SYN, TCP, Records
from wardwatch_models.errors import InputError
from wardwatch_models.tables.delimited import HEAD_BYTES, MOST_COLUMNS, Dialect
from wardwatch_models.tables.header import match_columns, unique_names

FIELDS = {
    **dict.fromkeys(("ts", "id.orig_h", "id.resp_h", "proto", "service", "conn_state", "history"), TEXT),
    **dict.fromkeys(("orig_l2_addr", "resp_l2_addr"), TEXT),
    **dict.fromkeys(("id.orig_p", "id.resp_p", "ip_proto", "duration", "orig_bytes", "resp_bytes"), NUMBER),
    **dict.fromkeys(("orig_pkts", "resp_pkts", "orig_ip_bytes", "resp_ip_bytes"), NUMBER),
}
REQUIRED = ("ts", "id.orig_h", "id.resp_h", "id.orig_p", "id.resp_p", "proto", "conn_state")
OTHER_LOG = "not a connection record"

_FIELDS_LINE = re.compile(rb"#fields([^\w\r\n])([^\n]*)\n")
_MOST_HEADER_CHANGES = 100  # In one block.

# The letters of `history`: upper case for the originator, lower case for the responder.
_FLAGS = {"s": SYN, "h": SYN | ACK, "a": ACK, "d": PSH | ACK, "f": FIN | ACK, "r": RST, "i": FIN | RST, "q": SYN | FIN}
# The shortest history that leads to each `conn_state`, for logs that have none.
_HISTORIES = {
    "S0": "S", "S1": "ShA", "SF": "ShAFf", "REJ": "Sr", "S2": "ShAF", "S3": "ShAf", "RSTO": "ShAR", "RSTR": "ShAr",
    "RSTOS0": "SR", "RSTRH": "hr", "SH": "SF", "SHR": "hf",
}  # fmt: skip
# For these ICMP types, Zeek writes the type of the counterpart in place of the code.
_PAIRED = {
    ICMP: [0, 8, 9, 10, 13, 14, 15, 16, 17, 18],
    ICMPV6: [128, 129, 130, 131, 133, 134, 135, 136, 139, 140, 144, 145],
}


def _flags(letters: str) -> int:
    flags = 0
    for letter in letters:
        flags |= _FLAGS.get(letter, 0)
    return flags


def _read_history(history: str) -> int | None:
    """The originator's flags, the responder's, whether the log turned the two round, and odd flags: a byte each."""
    if history in ("", "-"):
        return None
    odd = "I" in history or "Q" in history
    return _flags(history.swapcase()) | _flags(history) << 8 | history.startswith("^") << 16 | odd << 24


class ZeekLog(Log):
    kind = "a Zeek conn.log"

    def __init__(self, name: str, lines: Lines) -> None:
        super().__init__(name, lines)
        self._clock = Clock()

    def convert(self, rows: pl.DataFrame, stats: ReadStats) -> Records:
        rows = only(rows, pl.col("conn_state").is_not_null(), OTHER_LOG, stats)
        history = each(rows["history"], _read_history)
        if history.has_nulls():
            history = history.fill_null(
                each(rows["conn_state"], lambda s: _read_history(_HISTORIES.get(s.upper(), "")))
            )
        rows = rows.with_columns(
            time=self._clock.read(rows["ts"]),
            protocol=each(rows["proto"], protocol_number),
            app=each(rows["service"], app_number),
            history=history,
        )
        number, told = pl.coalesce(pl.col("ip_proto").cast(pl.Int64, strict=False), "protocol"), pl.col("history")
        is_ipv6 = pl.col("id.orig_h").str.contains(":", literal=True)
        named = rows.lazy().select(
            "time", "app", "duration",
            src_ip="id.orig_h", dst_ip="id.resp_h", src_port="id.orig_p", dst_port="id.resp_p",
            src_mac="orig_l2_addr", dst_mac="resp_l2_addr",
            protocol=pl.when((number == ICMP) & is_ipv6).then(ICMPV6).otherwise(number),
            src_packets=pl.col("orig_pkts").fill_null(1),
            dst_packets=pl.col("resp_pkts").fill_null(((told & 0xFF00) > 0) | (pl.col("resp_bytes") > 0)).fill_null(0),
            src_bytes="orig_ip_bytes", dst_bytes="resp_ip_bytes", src_payload="orig_bytes", dst_payload="resp_bytes",
            src_flags=told & 0xFF, dst_flags=told // 256 & 0xFF, dst_first=(told & 1 << 16) > 0,
            odd_flags=pl.when(number == TCP).then(told // (1 << 24)).otherwise(0),
        )  # fmt: skip
        paired = pl.any_horizontal(
            (pl.col("protocol") == protocol) & pl.col("src_port").is_in(list(map(float, types)))
            for protocol, types in _PAIRED.items()
        )
        code = pl.when(paired).then(0).otherwise("dst_port").alias("dst_port")
        return to_flows(named.with_columns(code, *(size for side in SIDES for size in _sizes(side))), stats)


def _sizes(side: str) -> tuple[pl.Expr, pl.Expr]:
    """Zeek counts payload by sequence numbers, which can be forged, and leaves it out for lone packets."""
    size, payload, packets = (pl.col(f"{side}_{name}") for name in ("bytes", "payload", "packets"))
    room = (size - packets * header_bytes(tcp=20)).clip(0)
    estimate = (
        pl.when((pl.col("protocol") == TCP) & ((pl.col(f"{side}_flags") & PSH).fill_null(0) == 0))
        .then(0)
        .otherwise(room)
    )
    return (
        size.fill_null(payload.fill_null(0) + packets * header_bytes()),
        pl.when(payload > room).then(room).otherwise(pl.coalesce(payload, estimate, 0)).alias(f"{side}_payload"),
    )


class ZeekTsvLog(ZeekLog):
    """Follows each `#fields` line, so that logs joined end to end may differ in their columns."""

    def __init__(self, name: str, head: bytes) -> None:
        header = _FIELDS_LINE.search(head, 0, HEAD_BYTES)
        lines = _lines(header) if header else None
        if header is None or lines is None:
            path = re.search(rb"#path\W+([\w.-]{1,40})", head[:HEAD_BYTES])
            what = f"Zeek's {path[1].decode()}.log" if path and path[1] != b"conn" else "a Zeek log"
            lacking = "" if path and path[1] != b"conn" else f" with the fields {', '.join(REQUIRED)}"
            raise InputError(f"{name} is {what}, and only conn.log{lacking} can be read")
        super().__init__(name, lines)
        self._header, self._is_conn, self.header_bytes = header[0], True, header.end()

    def split(self, block: bytes, stats: ReadStats) -> list[pl.DataFrame]:
        parts: list[pl.DataFrame] = []
        start = changes = 0
        for header in _FIELDS_LINE.finditer(block) if b"#" in block else ():
            if header[0] == self._header:
                continue
            if (changes := changes + 1) > _MOST_HEADER_CHANGES:
                raise InputError(f"{self.name}: the #fields line changes more than {_MOST_HEADER_CHANGES} times")
            parts += self._section(block[start : block.rfind(b"\n", 0, header.start()) + 1], stats)
            lines = _lines(header)
            self.lines, self._is_conn, self._header, start = (
                lines or self.lines,
                lines is not None,
                header[0],
                header.end(),
            )
        return parts + self._section(block[start:], stats)

    def _section(self, block: bytes, stats: ReadStats) -> list[pl.DataFrame]:
        if self._is_conn:
            return super().split(block, stats)
        stats.skip(OTHER_LOG, len(re.findall(rb"(?m)^[^#\s]", block)))
        return []


def _lines(header: re.Match[bytes]) -> SeparatedLines | None:
    separator = header[1].decode("latin-1")
    names = header[2].decode(errors="replace").rstrip(f"\r {separator}").split(separator)
    columns = match_columns(FIELDS, names := unique_names(names[:MOST_COLUMNS]))
    if not separator.isascii() or not all(field in columns for field in REQUIRED):
        return None
    return SeparatedLines(Dialect(separator, tuple(names), quoted=False, unset="-"), FIELDS, columns)
