"""What the behaviour stage remembers, and its bounds.

Times here are readings of a clock that counts windows and never runs backwards. It starts far from zero, so that
a new row of zeros reads as "long ago".
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from wardwatch.traffic.behaviour.features import COUNTS, STEPS, SUM_PLACES, WIDTH
from wardwatch.traffic.compiled import accessor, mix, part
from wardwatch.traffic.records import Record, Records
from wardwatch.traffic.table import Slots, claim

MAX_DEVICES = 1 << 16
MAX_SIGHTINGS = 1 << 21
MAX_STATIONS = 1 << 17
MAX_BINDINGS = 1 << 17
CLOCK_START = 1 << 30
NOVELTY = 1800  # windows of silence after which a host or port counts as new again
_ROUTER = 5  # addresses behind one MAC, from which it is taken for a router's

CLOCK = np.dtype(
    [
        ("seed", "i8"),  # secret, so that nobody can craft addresses whose hashes collide
        ("now", "i8"),
        ("window", "i8"),  # the open window, in packet time
        ("serial", "i8"),  # flows so far
        ("window_flows", "i8"),
        ("active", "i8"),  # devices in the open window
        ("rows", "i8"),  # rows judged by the first stage so far
    ]
)

# An address or, for ARP claims, a MAC.
DEVICE = np.dtype(
    [
        *((name, "i8") for name in ("key", "first", "last", "active", "spoke", "rows", "mac", "neighbours")),
        *((name, "u8") for name in ("hi", "lo")),
        ("next_hop", "i8"),  # the MAC to which it sends outside traffic
        ("claimant", "i8"),  # the last MAC to send it an unasked ARP claim
        ("claimed_at", "i8"),
        ("calm", "i8"),  # the last window in which the first stage found it ordinary
        ("outside_hosts", "f4"),  # that it has ever contacted
        ("outside", "f4"),
        ("from_log", "f4"),
        ("sums", "f4", 3 * COUNTS),  # by horizon
        ("usual", "f4", len(SUM_PLACES)),
        ("history", "f4", STEPS * WIDTH),  # a ring of its latest rows
    ],
    align=True,
)

# That something was seen: an address, a pair of hosts, a host's use of a port...
SIGHTING = np.dtype([("key", "i8"), ("first", "i8"), ("last", "i8"), ("amount", "f4"), ("calls", "f4")])

# A MAC address, with the address that it calls its own.
STATION = np.dtype(
    [*((name, "i8") for name in ("key", "last", "addresses", "claimed", "epoch", "routes")), ("home", "u8")]
)

# Who owns an IPv4 address, according to ARP.
BINDING = np.dtype([(name, "i8") for name in ("key", "last", "owner", "asserted", "rival", "challenged")])


class Kind(IntEnum):
    """Keeps apart the keys of different things."""

    ADDRESS = 1
    STATION = 2
    PAIR = 3
    SERVICE = 4
    PORT = 5
    SUBNET = 6
    QUESTION = 7
    CLAIM = 8
    TELLING = 9


class Memory(NamedTuple):
    clock: Records  # one record
    devices: Slots
    sightings: Slots
    stations: Slots
    bindings: Slots
    active: np.ndarray[Any, Any]  # rows of `devices` in the open window


@part
def key_of(memory: Memory, kind: int, first: Any, second: Any) -> int:
    return mix(mix(memory.clock[0].seed + kind, first), second)


@accessor
def sight(memory: Memory, key: int) -> tuple[Record, int]:
    """Note a sighting, and return it with the windows since the one before."""
    now = memory.clock[0].now
    sighting = memory.sightings.rows[claim(memory.sightings, key)]
    gap = now - sighting.last
    sighting.first, sighting.last = sighting.first or now, now
    return sighting, gap


@part
def streak(sighting: Record, gap: int, fading: int, amount: float) -> float:
    """Add to a sighting's count, which fades to 1/e over `fading` windows."""
    sighting.amount = sighting.amount * np.exp(-gap / fading) + amount
    return sighting.amount


@accessor
def activate(memory: Memory, key: int) -> Record:
    """The device with this key, which will get a row when the window closes."""
    clock = memory.clock[0]
    number = claim(memory.devices, key)
    device = memory.devices.rows[number]
    if device.active != clock.now:
        device.first, device.active = device.first or clock.now, clock.now
        memory.active[clock.active] = number
        clock.active += 1
    return device


@accessor
def station_of(memory: Memory, mac: int) -> Record:
    return memory.stations.rows[claim(memory.stations, key_of(memory, Kind.STATION, mac, 0))]


@part
def is_router(station: Record) -> bool:
    return station.routes != 0 or station.addresses >= _ROUTER


@part
def raise_to(device: Record, count: int, value: float) -> None:
    """For counters that hold a window's peak."""
    device.sums[count] = max(device.sums[count], value)
