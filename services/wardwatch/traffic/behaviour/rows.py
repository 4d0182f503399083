"""The compiled loop that counts flows and, when a window closes, turns each active device's counts into a row."""

from typing import Any, NamedTuple

import numpy as np

from wardwatch.traffic.behaviour.features import (
    COUNTS,
    DISTANCE_COLUMNS,
    LONG,
    RATIO_PLACES,
    RECENT,
    STEPS,
    SUM_PLACES,
    WIDTH,
)
from wardwatch.traffic.behaviour.gate import Gate
from wardwatch.traffic.behaviour.state import CLOCK_START, Memory
from wardwatch.traffic.behaviour.tally import tally
from wardwatch.traffic.compiled import kernel, part
from wardwatch.traffic.meter import MAX_WINDOW_FLOWS
from wardwatch.traffic.records import WINDOW, Record, Records
from wardwatch.traffic.table import crowded

_SUMS = len(SUM_PLACES)
_SUM_PLACES, _RATIO_PLACES = SUM_PLACES.astype(np.uint16), RATIO_PLACES.astype(np.uint16)
_MATURE = 900  # windows after which age tells the model nothing more
_MAX_NEIGHBOURS = 64
_MAX_STEP = 1 << 22  # windows that one jump of time counts for: longer than anything is remembered

# A baseline is the mean of a device's rows, over the last few hours of them. Once there are `_TRUSTED` rows, a new
# one counts for no more than twice the baseline, so that an attack takes many hours to become the usual.
_TRUSTED, _BASELINE_ROWS = 10, 4 * 3600

# Which device and window a row describes, and what is usual for that device.
ROW = np.dtype(
    [
        *((name, "i8") for name in ("key", "time", "clock", "serial", "age", "mac")),
        *((name, "u8") for name in ("hi", "lo")),
        ("usual", "f4", _SUMS),
    ],
    align=True,
)


class Output(NamedTuple):
    rows: Records
    values: np.ndarray[Any, Any]  # by row: `STEPS` times `WIDTH`
    contacts: Records
    used: np.ndarray[Any, Any]  # of rows, and of contacts


@part
def _fade(sums: np.ndarray[Any, Any], horizon: int, factor: Any) -> None:
    for count in range(COUNTS):
        total = sums[count] + sums[horizon * COUNTS + count] * factor  # A late answer subtracts from its count.
        sums[horizon * COUNTS + count] = total if total > np.float32(1e-3) else np.float32(0)


@part
def _describe(device: Record, now: int, row: np.ndarray[Any, Any]) -> None:
    sums, one = device.sums, np.float32(1)
    gap = now - device.last
    _fade(sums, 1, np.float32(np.exp(-1 / RECENT) if gap == 1 else np.exp(-gap / RECENT)))
    _fade(sums, 2, np.float32(np.exp(-1 / LONG) if gap == 1 else np.exp(-gap / LONG)))
    for column in range(_SUMS):
        row[column] = sums[_SUM_PLACES[column]]
    at = _SUMS
    for index in range(len(_RATIO_PLACES)):
        row[at + index] = sums[_RATIO_PLACES[index, 0]] / max(sums[_RATIO_PLACES[index, 1]], one)
    at += len(_RATIO_PLACES)
    for index in range(len(DISTANCE_COLUMNS)):
        column = DISTANCE_COLUMNS[index]
        row[at + index] = (row[column] + one) / (device.usual[column] + one) if device.rows >= _TRUSTED else one
    at += len(DISTANCE_COLUMNS)
    row[at], row[at + 1] = min(now - device.first, _MATURE), min(now - CLOCK_START - 1, _MATURE)
    row[at + 2], row[at + 3], row[at + 4] = device.outside, min(device.neighbours, _MAX_NEIGHBOURS), device.from_log
    row[at + 5] = min(device.outside_hosts, _MAX_NEIGHBOURS)


@part
def _learn(device: Record, now: int, row: np.ndarray[Any, Any]) -> None:
    usual, sums = device.usual, device.sums
    device.rows += 1
    device.last = now
    rate = np.float32(1 / min(device.rows, _BASELINE_ROWS))
    slack = np.float32(1 if device.rows > _TRUSTED else np.inf)
    for column in range(_SUMS):
        learned = usual[column] + rate * min(row[column] - usual[column], usual[column] + slack)
        usual[column] = learned if learned > np.float32(1e-6) else np.float32(0)
    for count in range(COUNTS):
        sums[count] = 0


@part
def _emit(device: Record, clock: Record, output: Output) -> None:
    row, values = output.rows[output.used[0]], output.values[output.used[0]]
    output.used[0] += 1
    row.key, row.hi, row.lo, row.mac, row.age = device.key, device.hi, device.lo, device.mac, clock.now - device.first
    row.time, row.clock, row.serial = clock.window * WINDOW, clock.now, clock.serial
    for column in range(_SUMS):
        row.usual[column] = device.usual[column]
    for step in range(STEPS):
        start = (device.rows + 1 + step) % STEPS * WIDTH
        for column in range(WIDTH):
            values[step * WIDTH + column] = device.history[start + column]


@part
def _passes(gate: Gate, row: np.ndarray[Any, Any]) -> bool:
    passing = False
    for column in range(WIDTH):
        passing |= row[column] >= gate.limits[column]
    return passing


@part
def _close(memory: Memory, gate: Gate, output: Output) -> None:
    clock = memory.clock[0]
    for index in range(clock.active):
        device = memory.devices.rows[memory.active[index]]
        start = device.rows % STEPS * WIDTH
        row = device.history[start : start + WIDTH]
        _describe(device, clock.now, row)
        if _passes(gate, row):
            _emit(device, clock, output)
        else:
            device.calm = clock.now
        _learn(device, clock.now, row)
    clock.rows += clock.active
    clock.active = clock.window_flows = 0


@kernel
def advance(flows: Records, then_close: bool, memory: Memory, gate: Gate, output: Output) -> int:
    """Count flows until they end or a table needs room, and return how many were counted."""
    clock = memory.clock[0]
    for index in range(len(flows) + then_close):
        window = flows[index].time // WINDOW if index < len(flows) else clock.window
        if window != clock.window or clock.window_flows == MAX_WINDOW_FLOWS or index == len(flows):
            _close(memory, gate, output)
        if index == len(flows):
            break
        if crowded(memory.devices) or crowded(memory.sightings) or crowded(memory.stations) or crowded(memory.bindings):
            return index
        if clock.window_flows == 0:
            clock.now += min(max(window - clock.window, 1), _MAX_STEP) if clock.serial else 1
            clock.window = window
        output.used[1] = tally(memory, flows[index], output.contacts, output.used[1])
        clock.serial += 1
        clock.window_flows += 1
    return len(flows)
