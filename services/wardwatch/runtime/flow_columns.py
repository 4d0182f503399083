"""Flow records as the columns of the API, and back."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from wardwatch.traffic.records import DETAILS, FLOW, SECOND, UNKNOWN, App, Records, blank
from wardwatch.v1.flows_pb2 import FlowColumn
from wardwatch_models.errors import InputError

MAX_FLOWS = 1 << 16  # in one batch
MAX_DURATION = 10**8  # seconds
LAST_TIME = 2**32 * SECOND - 1  # the year 2106
REQUIRED = (
    *("time", "src_hi", "src_lo", "dst_hi", "dst_lo", "src_port", "dst_port", "protocol"),
    *("src_packets", "dst_packets", "src_bytes", "dst_bytes"),
)
WIRE: dict[str, np.dtype[Any]] = {
    name: np.dtype("u1") if FLOW[name].kind == "b" else FLOW[name].newbyteorder("<") for name in FLOW.names or ()
}
_RANGES: dict[str, tuple[int, int]] = {
    "time": (0, LAST_TIME),
    "duration": (0, MAX_DURATION),
    "app": (0, max(App)),
    **dict.fromkeys(("src_mac", "dst_mac"), (UNKNOWN, (1 << 48) - 1)),
    **dict.fromkeys((*DETAILS, "src_packets", "dst_packets"), (UNKNOWN, (1 << 31) - 1)),
    **dict.fromkeys(("src_bytes", "dst_bytes", "src_payload", "dst_payload"), (UNKNOWN, 1 << 50)),
    **{name: (0, 1) for name in WIRE if FLOW[name].kind == "b"},
}


def within_ranges(flows: Records) -> Records:
    """A log may state any figure. One absurd record must not make the service refuse its whole batch for ever."""
    flows = flows.copy()
    for name in ("time", "duration", "src_bytes", "dst_bytes", "src_payload", "dst_payload"):
        flows[name] = flows[name].clip(*_RANGES[name])
    return flows


def to_columns(flows: Records) -> list[FlowColumn]:
    if not len(flows):
        return []
    return [FlowColumn(name=name, values=flows[name].astype(kind).tobytes()) for name, kind in WIRE.items()]


def check_count(field: str, count: int) -> None:
    if count > MAX_FLOWS:
        raise InputError(f"{field}: {count:,} flows, where a batch may hold {MAX_FLOWS:,}")


def check_range(field: str, name: str, values: Records) -> None:
    low, high = _RANGES[name]
    if len(values) and not low <= values.min() <= values.max() <= high:
        flow = int(np.argmin((values >= low) & (values <= high))) + 1
        raise InputError(f"{field}: the {name} of flow {flow} is not between {low} and {high}")


def from_columns(columns: Iterable[FlowColumn], field: str = "batch.columns") -> Records:
    given: dict[str, Records] = {}
    for column in columns:
        name, content = column.name, column.values
        if name not in WIRE or name in given:
            raise InputError(f"{field}: {name[:60]!r} is {'there twice' if name in given else 'not a flow column'}")
        if len(content) % WIRE[name].itemsize:
            raise InputError(f"{field}: {name} takes {WIRE[name].itemsize} bytes for each flow")
        given[name] = np.frombuffer(content, WIRE[name])
    if not given:
        return blank(FLOW, 0)
    if missing := [name for name in REQUIRED if name not in given]:
        raise InputError(f"{field}: {', '.join(missing)} missing")
    count = len(given["time"])
    check_count(field, count)
    flows = blank(FLOW, count) if len(given) < len(WIRE) else np.zeros(count, FLOW)
    for name, values in given.items():
        if len(values) != count:
            raise InputError(f"{field}: {name} has {len(values):,} values and time has {count:,}")
        if name in _RANGES:
            check_range(field, name, values)
        flows[name] = values
    if "opened" not in given:
        flows["opened"] = True
    if "answered" not in given:
        flows["answered"] = (flows["src_packets"] > 0) & (flows["dst_packets"] > 0)
    return flows
