"""The public flow table: flow records as a Polars frame, as `wardwatch flows` writes them."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wardwatch.traffic.address_columns import format_ips, format_macs, parse_ips, parse_macs
from wardwatch.traffic.records import ARP, DETAILS, FLOW, ICMP, ICMPV6, SECOND, TCP, UDP, UNKNOWN, App, Records, blank
from wardwatch_models.errors import InputError
from wardwatch_models.parallel import one_ahead
from wardwatch_models.tables.writing import write_table

PROTOCOLS = {
    "icmp": ICMP, "igmp": 2, "tcp": TCP, "udp": UDP, "gre": 47, "esp": 50, "ah": 51, "icmpv6": ICMPV6,
    "ospf": 89, "pim": 103, "vrrp": 112, "sctp": 132, "arp": ARP,
}  # fmt: skip
END_OF_TIME = 2**32 * SECOND  # The year 2106, as in captures. No flow starts later.
APPS = {app.name.lower(): int(app) for app in App if app != App.NONE}

_FIELDS: tuple[str, ...] = FLOW.names or ()
_KEYS = ("time", "src_ip", "dst_ip", "src_port", "dst_port", "protocol")
_LIMITS = {"time": END_OF_TIME, "duration": END_OF_TIME // SECOND}
_MACS = ("src_mac", "dst_mac")
COLUMNS = (*_KEYS, *(name for name in _FIELDS if name not in _KEYS and not name.endswith(("_hi", "_lo"))))
REQUIRED = (*_KEYS, "src_packets", "dst_packets", "src_bytes", "dst_bytes")

Faults = dict[str, NDArray[np.bool_]]  # For each column, the rows in which it cannot be used.


def to_frame(flows: Records) -> pl.DataFrame:
    return pl.DataFrame([_column(flows, name).alias(name) for name in COLUMNS])


def _column(flows: Records, name: str) -> pl.Series:
    if name.endswith("_ip"):
        return format_ips(flows[f"{name[:3]}_hi"], flows[f"{name[:3]}_lo"])
    if name in _MACS:
        return format_macs(flows[name])
    values = pl.Series(np.ascontiguousarray(flows[name]))
    if name == "time":
        return values.cast(pl.Datetime("ns", "UTC"))
    if name == "protocol":
        names = {number: text for text, number in PROTOCOLS.items()}
        return values.replace_strict(names, default=values.cast(pl.String), return_dtype=pl.String)
    if name == "app":
        return values.replace_strict({n: text for text, n in APPS.items()}, default=None, return_dtype=pl.String)
    return values.set(values == UNKNOWN, None) if values.dtype.is_signed_integer() else values


def from_frame(frame: pl.DataFrame) -> Records:
    """The inverse of `to_frame`. Only the `REQUIRED` columns need be there."""
    flows, faults = decode(frame)
    for name, rows in faults.items():
        if rows.any():
            row = int(rows.argmax())
            value = frame[name].to_physical()[row]
            raise InputError(f"flow {row + 1} has an unusable {name}: {repr(value)[:60]}")
    return flows


def decode(frame: pl.DataFrame) -> tuple[Records, Faults]:
    """One record for each row, and what is wrong with which."""
    if missing := [name for name in REQUIRED if name not in frame.columns]:
        raise InputError(f"the flow table lacks the columns {', '.join(missing)}")
    flows = blank(FLOW, frame.height)
    flows["opened"] = True
    faults: Faults = {}
    for name in (name for name in COLUMNS if name in frame.columns):
        try:
            faults[name] = _store(flows, frame[name])
        except pl.exceptions.PolarsError:
            raise InputError(f"the flow table's column {name} cannot be of type {frame[name].dtype}") from None
    if "answered" not in frame.columns:
        flows["answered"] = (flows["src_packets"] > 0) & (flows["dst_packets"] > 0)
    return flows, faults


def _store(flows: Records, cells: pl.Series) -> NDArray[np.bool_]:
    name, given = cells.name, cells.is_not_null().to_numpy() if cells.has_nulls() else np.True_
    if name.endswith("_ip"):
        flows[f"{name[:3]}_hi"], flows[f"{name[:3]}_lo"], valid = parse_ips(cells)
        return ~valid
    if name in _MACS:
        flows[name] = parse_macs(cells)
        return given & (flows[name] == UNKNOWN)
    values, field = _numbers(cells), FLOW[name]
    valid = values.is_not_null().to_numpy() if values.has_nulls() else np.ones(len(values), bool)
    numbers = (values.fill_null(0) if values.has_nulls() else values).to_numpy()
    with np.errstate(invalid="ignore", over="ignore"):
        stored = numbers.astype(field)
    valid = valid & (numbers >= 0) & (np.isfinite(stored) if field.kind == "f" else stored == numbers)
    if name in _LIMITS:
        valid &= stored < _LIMITS[name]
    flows[name] = np.where(valid, stored, UNKNOWN) if name in DETAILS else stored
    return ~valid if name in REQUIRED else given & ~valid


def _numbers(cells: pl.Series) -> pl.Series:
    if cells.name == "time":
        if cells.dtype == pl.String:
            cells = cells.str.to_datetime("%+", time_unit="ns", time_zone="UTC", strict=False)
        if not isinstance(cells.dtype, pl.Datetime):
            raise pl.exceptions.SchemaError
        unit = {"ns": 1, "us": 1000, "ms": 1_000_000}[cells.dtype.time_unit]
        ticks = cells.to_physical()
        if unit == 1:
            return ticks
        return (ticks * unit).set(~ticks.is_between(0, np.iinfo(np.int64).max // unit).fill_null(False), None)
    if cells.name in ("protocol", "app") and not cells.dtype.is_numeric():
        text = cells.cast(pl.String).str.strip_chars().str.to_lowercase()
        if cells.name == "app":  # A later release may know more applications.
            return text.replace_strict(APPS, default=0, return_dtype=pl.Int64)
        return text.replace_strict(PROTOCOLS, default=text.cast(pl.Int64, strict=False), return_dtype=pl.Int64)
    if cells.dtype.is_integer() or cells.dtype.is_float():
        return cells
    return cells.cast(pl.UInt8 if cells.dtype == pl.Boolean else pl.Float64, strict=False)


def write_flows(batches: Iterable[Records], path: Path) -> int:
    """Streams to a .csv or .parquet file, which appears only once it is complete. Returns the number of flows."""
    return write_table(map(to_frame, chain([blank(FLOW, 0)], one_ahead(batches))), path)
