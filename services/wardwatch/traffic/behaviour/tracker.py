"""One sensor's behaviour state: flows in, candidate rows and contacts out."""

import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np

from wardwatch.traffic.behaviour import state
from wardwatch.traffic.behaviour.exchange import CONTACT
from wardwatch.traffic.behaviour.features import STEPS, WIDTH
from wardwatch.traffic.behaviour.gate import Gate
from wardwatch.traffic.behaviour.rows import ROW, Output, advance
from wardwatch.traffic.behaviour.tally import MAX_CONTACTS
from wardwatch.traffic.records import Records
from wardwatch.traffic.table import Table

_DEVICES_PER_FLOW = 3  # its two ends, and a MAC that makes a claim
_LOYALTY = 86_400  # windows by which what has recurred outlives a one-off in a full table


@dataclass(frozen=True)
class Candidates:
    """The rows that passed the first stage."""

    rows: Records  # of dtype `ROW`
    values: np.ndarray[Any, np.dtype[np.float32]]  # (rows, steps, features), oldest step first

    def __len__(self) -> int:
        return len(self.rows)


def _device_worth(devices: Records) -> np.ndarray[Any, Any]:
    return devices["active"] + _LOYALTY * np.minimum(devices["rows"], 8) // 8


def _sighting_worth(sightings: Records) -> np.ndarray[Any, Any]:
    return sightings["last"] + _LOYALTY * (sightings["last"] > sightings["first"])


class Tracker:
    """Results depend on the sequence of flows alone, not on how it is cut into batches."""

    def __init__(self) -> None:
        self._clock = np.zeros(1, state.CLOCK)
        self._clock["seed"], self._clock["now"] = secrets.randbits(62), state.CLOCK_START
        self.tables = {
            "devices": Table(state.DEVICE, state.MAX_DEVICES, _device_worth),
            "sightings": Table(state.SIGHTING, state.MAX_SIGHTINGS, _sighting_worth),
            "stations": Table(state.STATION, state.MAX_STATIONS, lambda rows: rows["last"]),
            "bindings": Table(state.BINDING, state.MAX_BINDINGS, lambda rows: rows["last"]),
        }
        self._active = np.zeros(state.MAX_DEVICES, np.int32)

    @property
    def clock(self) -> Any:
        """The record of dtype `state.CLOCK`."""
        return self._clock[0]

    def push(self, flows: Records, gate: Gate, close: bool = False) -> tuple[Candidates, Records]:
        """Count flows, and return the rows of the windows that they close and the contacts that they leave.

        A window closes when a flow of another one arrives, or after the last flow if `close` is set.
        """
        room = int(self.clock["active"]) + _DEVICES_PER_FLOW * len(flows)  # Pages that stay untouched cost nothing.
        output = Output(
            np.empty(room, ROW),
            np.empty((room, STEPS * WIDTH), np.float32),
            np.zeros(MAX_CONTACTS * len(flows), CONTACT),
            np.zeros(2, np.int64),
        )
        flows = np.require(flows, requirements=["C", "A", "W"])
        while True:
            flows = flows[advance(flows, close, self._memory(), gate, output) :]
            if not len(flows):
                break
            for table in self.tables.values():
                table.make_room()
            self._list_active()
        rows, contacts = output.used
        candidates = Candidates(output.rows[:rows], output.values[:rows].reshape(rows, STEPS, WIDTH))
        return candidates, output.contacts[:contacts]

    def _memory(self) -> state.Memory:
        return state.Memory(
            self._clock, active=self._active, **{name: table.slots for name, table in self.tables.items()}
        )

    def _list_active(self) -> None:
        is_active = self.tables["devices"].rows["active"] == self.clock["now"]
        active = np.flatnonzero(is_active & bool(self.clock["window_flows"]))
        self._active[: len(active)], self._clock["active"] = active, len(active)

    def snapshot(self) -> dict[str, Records]:
        return {"clock": self._clock, **{name: table.rows for name, table in self.tables.items()}}

    def restore(self, arrays: dict[str, Records]) -> None:
        self._clock[:] = arrays["clock"]
        for name, table in self.tables.items():
            table.fill(arrays[name])
        self._list_active()
