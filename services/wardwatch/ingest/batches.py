"""From a batch as it was sent to flows that the behaviour stage can trust."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from google.protobuf.timestamp_pb2 import Timestamp
from prometheus_client import Counter

from wardwatch.runtime.flow_columns import LAST_TIME, check_count, check_range, from_columns
from wardwatch.traffic.flow_table import from_frame
from wardwatch.traffic.records import SECOND, Records
from wardwatch.v1.flows_pb2 import Flow, FlowBatch
from wardwatch_models.errors import InputError

CLOCK_STEP = 86_400 * SECOND  # A whole batch this far back is a step of the sender's clock, not lateness.
LATE = Counter("wardwatch_late_flows", "Flows that came after their window had closed, and counted as new")
_PLAIN = [field.name for field in Flow.DESCRIPTOR.fields if field.name not in ("time", "continued")]


def nanoseconds(stamp: Timestamp, field: str) -> int:
    time = stamp.seconds * SECOND + stamp.nanos
    if not 0 <= time <= LAST_TIME:
        raise InputError(f"{field}: not a time between 1970 and 2106")
    return time


def _from_rows(rows: Sequence[Flow]) -> Records:
    check_count("batch.flows", len(rows))
    if untimed := [number for number, row in enumerate(rows, 1) if not row.HasField("time")]:
        raise InputError(f"batch.flows: flow {untimed[0]} has no time")
    columns = {name: [getattr(row, name) for row in rows] for name in _PLAIN}
    frame = pl.DataFrame(columns, schema_overrides={n: pl.UInt64 for n in _PLAIN if n.endswith(("bytes", "payload"))})
    frame = frame.with_columns(
        pl.col("src_mac", "dst_mac").replace("", None),
        time=pl.Series([nanoseconds(row.time, "batch.flows.time") for row in rows], dtype=pl.Datetime("ns")),
        opened=pl.Series([not row.continued for row in rows]),
    )
    try:
        flows = from_frame(frame)
    except InputError as error:
        raise InputError(f"batch.flows: {error}") from None
    for name in ("duration", "src_bytes", "dst_bytes", "src_payload", "dst_payload"):
        check_range("batch.flows", name, flows[name])
    return flows


def flows_of(batch: FlowBatch) -> Records:
    if batch.flows and batch.columns:
        raise InputError("batch.flows: send either flows or columns")
    return _from_rows(batch.flows) if batch.flows else from_columns(batch.columns)


def in_order(flows: Records, reached: int) -> Records:
    """Sorts a batch, and moves what is older than `reached` up to it. Logs report a connection when it ends."""
    flows = flows.take(np.argsort(flows["time"], kind="stable"))
    if len(flows) and flows["time"][-1] > reached - CLOCK_STEP:
        late = flows[: np.searchsorted(flows["time"], reached)]
        late["time"] = reached
        LATE.inc(len(late))
    return flows
