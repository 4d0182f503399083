"""The sources or targets of one attack, with their packets, in bounded memory."""

from typing import Any

import numpy as np

from wardwatch.traffic.compiled import kernel, mix
from wardwatch.traffic.records import ARP, Records, join

MAX_PARTIES = 1 << 17
# A party's `handshake` is its contacts that had one, less 19 for each that had none. It is positive where over 95%
# cannot have been forged, so a host's few real connections do not vouch for a flood in its name.
_FORGEABLE = -19
PARTY = np.dtype([("hash", "u8"), ("hi", "u8"), ("lo", "u8"), ("mac", "i8"), ("packets", "i8"), ("handshake", "i8")])


@kernel
def _hash(hi: np.ndarray[Any, Any], lo: np.ndarray[Any, Any], hashes: np.ndarray[Any, Any]) -> None:
    for index in range(len(hashes)):
        hashes[index] = mix(mix(0, hi[index]), lo[index])


def identities(contacts: Records, side: str, by_mac: bool) -> np.ndarray[Any, Any]:
    """A hash for one end of each contact: of its address, or of its MAC where addresses are what is forged."""
    hashes = np.empty(len(contacts), np.uint64)
    hi = np.full(len(contacts), ARP, np.uint64) if by_mac else contacts[f"{side}_hi"].copy()
    _hash(hi, contacts[f"{side}_mac" if by_mac else f"{side}_lo"].astype(np.uint64), hashes)
    return hashes


def added(parties: Records, contacts: Records, side: str, by_mac: bool = False) -> Records:
    """`parties` with one end of `contacts` counted in.

    Past `MAX_PARTIES`, those with the lowest hashes are kept: a fair sample, whatever the order of arrival.
    """
    hashes = identities(contacts, side, by_mac)
    wanted = np.flatnonzero(hashes <= parties["hash"][-1]) if len(parties) == MAX_PARTIES else slice(None)
    both = join([parties], PARTY, spare=len(hashes[wanted]))
    new = both[len(parties) :]
    new["hash"] = hashes[wanted]
    for name in ("hi", "lo", "mac"):
        new[name] = contacts[f"{side}_{name}"][wanted]
    new["packets"] = contacts["packets"][wanted]
    new["handshake"] = np.where(contacts["handshake"][wanted], 1, _FORGEABLE)
    both = both.take(np.argsort(both["hash"], kind="stable"))
    starts = np.flatnonzero(np.append(True, both["hash"][1:] != both["hash"][:-1]))
    merged = both.take(starts)
    if len(merged) < len(both):
        for name in ("packets", "handshake"):
            merged[name] = np.add.reduceat(both[name], starts)
        for name in ("lo", "mac"):
            merged[name] = np.maximum.reduceat(both[name], starts)
    return merged[:MAX_PARTIES]


def count(parties: Records) -> int:
    """Exact below `MAX_PARTIES`; above, estimated from the highest kept hash with a standard error of 0.3%."""
    return len(parties) if len(parties) < MAX_PARTIES else round((MAX_PARTIES - 1) * 2**64 / int(parties["hash"][-1]))
