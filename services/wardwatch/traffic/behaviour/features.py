"""The layout of a behaviour row. Addresses, MACs and clock time are never part of it."""

from dataclasses import dataclass

import numpy as np

from wardwatch.traffic.behaviour.counts import Count

STEPS = 4  # A detector sees a row and the device's three rows before it.
RECENT, LONG = 30, 600  # windows over which a horizon's sum fades to 1/e
LEARNING = 300  # windows for which a device is watched before its baseline is quoted
HORIZONS = {"n": "now", "r": "recent", "l": "long"}


@dataclass(frozen=True)
class Feature:
    name: str
    group: str
    count: Count | None = None  # the counter that the feature sums, if it is a plain sum
    horizon: str = "n"


def _place(count: Count, horizon: str) -> int:
    """Where a sum is in a device's `sums`."""
    return list(HORIZONS).index(horizon) * len(Count) + count


def _name(stem: str, horizon: str) -> str:
    return f"{stem.lower()}_{HORIZONS[horizon]}"


_SUMS = [Feature(_name(c.name, horizon), c.group, c, horizon) for c in Count for horizon in c.horizons]

_RATIOS = [
    (Count.PROBES, Count.ATTEMPTS, "r"),
    (Count.PROBE_BYTES, Count.PROBES, "r"),
    (Count.SILENT_HOSTS, Count.NEW_HOSTS, "l"),
    (Count.NEIGHBOUR_HOSTS, Count.NEW_HOSTS, "l"),
    (Count.OUTSIDE_HOSTS, Count.NEW_HOSTS, "l"),
    (Count.PROBED_PORTS, Count.PROBES, "l"),
    (Count.ARP_UNHEARD, Count.ARP_HOSTS, "l"),
    (Count.LOGIN_BYTES, Count.LOGINS, "r"),
    (Count.MQTT_IDLE, Count.MQTT_CONNECTS, "l"),
    (Count.MQTT_PUBLISHES, Count.MQTT_SESSIONS, "n"),
    (Count.UPLOAD, Count.DOWNLOAD, "l"),
    (Count.LONG_QUERIES, Count.QUERIES, "l"),
    (Count.UNASKED, Count.CLAIMED_ADDRESSES, "r"),
    (Count.JUNK, Count.PACKETS_RECEIVED, "n"),
    (Count.JUNK, Count.JUNK_FLOWS, "n"),
    (Count.TOP_JUNK, Count.JUNK, "n"),
    (Count.JUNK_BYTES, Count.JUNK, "n"),
    (Count.JUNK_PORTS, Count.JUNK_FLOWS, "r"),
    (Count.JUNK_REPEATS, Count.JUNK, "n"),
    (Count.OUTSIDE_JUNK, Count.JUNK, "n"),
    (Count.STRANGERS, Count.JUNK_SOURCES, "n"),
]

# Counters that are also given as a multiple of the device's own baseline.
_DISTANCES = [Count.PACKETS_SENT, Count.ATTEMPTS, Count.MQTT_PUBLISHES, Count.MQTT_BYTES, Count.CALLS, Count.JUNK]

# What is known of the device, by the group whose counts it puts in perspective.
_CONTEXT = {
    "device_age": "outside",
    "watch_age": "flooding",
    "is_outside": "context",
    "addresses_behind_mac": "probing",
    "from_log": "context",
    "outside_hosts_ever": "outside",
}

FEATURES = [
    *_SUMS,
    *(Feature(_name(f"{part.name}_per_{whole.name}", horizon), part.group) for part, whole, horizon in _RATIOS),
    *(Feature(f"{count.name.lower()}_over_usual", count.group) for count in _DISTANCES),
    *(Feature(name, group) for name, group in _CONTEXT.items()),
]
NAMES = [feature.name for feature in FEATURES]

# The same layout as index arrays, for compiled code.
COUNTS, WIDTH = len(Count), len(FEATURES)
SUM_PLACES = np.array([_place(c, horizon) for c in Count for horizon in c.horizons])
RATIO_PLACES = np.array([(_place(part, horizon), _place(whole, horizon)) for part, whole, horizon in _RATIOS])
DISTANCE_COLUMNS = np.array([NAMES.index(_name(count.name, "n")) for count in _DISTANCES])
