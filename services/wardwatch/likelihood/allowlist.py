"""The one allowlist stage. It marks contacts, and not whole cases, so nobody can hide beside an allowed source."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from ipaddress import IPv4Network, IPv6Network
from typing import Any, Self

import numpy as np

from wardwatch.categories import ANOMALY, CLASSES, FAMILIES, FAMILY_OF
from wardwatch.networks import network_of, network_text
from wardwatch.reasons import checked_reason
from wardwatch.traffic.addresses import ip_halves, mac_text
from wardwatch.traffic.records import Records
from wardwatch.traffic.trail import Findings
from wardwatch_models.errors import InputError

MAX_ENTRIES = 5000
NOT_ALLOWED = -1
CATEGORIES = (*FAMILY_OF, ANOMALY)
_LEFTOVER = 0.1  # of a flooded second's packets: with the rest allowed, less than this is the victim's usual traffic
_MAC = re.compile(r"[0-9a-f]{2}(?:([:-]?)[0-9a-f]{2})(?:\1[0-9a-f]{2}){4}|[0-9a-f]{4}(?:\.[0-9a-f]{4}){2}", re.I)
_BY_MAC = -1  # in place of a prefix length
_KINDS = {name: FAMILIES.index(family) for name, family in FAMILY_OF.items()} | {ANOMALY: len(FAMILIES)}
_OWN_CLASSES = np.array([[name in family.techniques for name in CLASSES] for family in FAMILIES])

Host = IPv4Network | IPv6Network | int  # a subnet, or a MAC
Shape = tuple[int, int]  # the prefix lengths of a source and a target, out of 128


def _host(field: str, text: str) -> Host:
    if _MAC.fullmatch(text):
        return int(re.sub(r"\W", "", text), 16)
    with suppress(ValueError):
        return network_of(text)
    raise InputError(f"{field}: {text[:60]!r} is not an address, a MAC or a subnet such as 10.0.4.0/24")


def _spelt(host: Host) -> str:
    return str(mac_text(host)) if isinstance(host, int) else network_text(host)


@dataclass(frozen=True)
class Allowance:
    source: str
    target: str  # anyone if empty
    categories: tuple[str, ...]  # all if empty
    reason: str
    expires: datetime | None = None
    id: str = ""

    @classmethod
    def checked(
        cls, source: str, target: str, categories: Iterable[str], reason: str, expires: datetime | None, id: str = ""
    ) -> Self:
        """In one spelling, so that equal entries compare equal."""
        named = {re.sub(r"[\s-]+", "_", name.strip().lower()) for name in categories}
        if unknown := named - set(CATEGORIES):
            raise InputError(f"categories: {min(unknown)[:60]!r} is not one of {', '.join(CATEGORIES)}")
        who, whom = _host("source", source.strip()), _host("target", target.strip()) if target.strip() else None
        if "spoofing" in named and not isinstance(who, int):
            raise InputError("source: spoofing can be allowed only for a MAC, since the address is what is forged")
        if all(host is None or (not isinstance(host, int) and host.prefixlen == 0) for host in (who, whom)):
            raise InputError("source: this would allow everyone everywhere; narrow it, or name a target")
        target = "" if whom is None else _spelt(whom)
        return cls(_spelt(who), target, tuple(sorted(named)), checked_reason(reason), expires, id)

    @property
    def subject(self) -> tuple[str, str, tuple[str, ...]]:
        return self.source, self.target, self.categories

    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= datetime.now(UTC)


def _pattern(text: str) -> tuple[int, tuple[int, int]]:
    """A host's prefix length, and what is left of a matching address."""
    host = _host("host", text or "::/0")
    if isinstance(host, int):
        return _BY_MAC, (0, host)
    return 128 - host.max_prefixlen + host.prefixlen, ip_halves(str(host.network_address))


def _masked(contacts: Records, side: str, length: int) -> list[Records]:
    if length == _BY_MAC:
        return [np.zeros(len(contacts), np.uint64), contacts[f"{side}_mac"].astype(np.uint64)]
    hi, lo = divmod((1 << 128) - (1 << 128 - length), 1 << 64)
    return [contacts[f"{side}_hi"] & np.uint64(hi), contacts[f"{side}_lo"] & np.uint64(lo)]


def _keys(words: Any) -> Records:
    """Rows of five words as values that can be sorted and searched."""
    return np.ascontiguousarray(words, np.uint64).view("S40").ravel()


class Allowlist:
    """One binary search for each pair of prefix lengths in use, however many entries there are."""

    def __init__(self, entries: Sequence[Allowance] = ()) -> None:
        self.entries = entries
        self._ends = np.array([entry.expires.timestamp() if entry.expires else np.inf for entry in entries])
        numbers: dict[Shape, dict[tuple[int, ...], int]] = defaultdict(dict)
        for number in np.argsort(self._ends, kind="stable").tolist():  # Of two for the same traffic, the later ending.
            entry = entries[number]
            (source_length, source), (target_length, target) = _pattern(entry.source), _pattern(entry.target)
            for name in entry.categories or CATEGORIES:
                numbers[source_length, target_length][*source, *target, _KINDS[name]] = number
        self._shapes = []
        for shape in sorted(numbers, key=lambda shape: [129 if length == _BY_MAC else length for length in shape]):
            keys = _keys(list(numbers[shape]))
            order = np.argsort(keys)
            self._shapes.append((shape, keys[order], np.array(list(numbers[shape].values()))[order]))

    def match(self, findings: Findings) -> Records:
        """For each contact, the number of the narrowest entry that allows it now, or NOT_ALLOWED."""
        allowed = np.full(len(findings), NOT_ALLOWED)
        if not (self._shapes and len(findings)):
            return allowed
        contacts, owners, verdicts = findings.contacts, findings.owners, findings.verdicts
        families, shares = verdicts["family"][owners], verdicts["probabilities"]
        is_unexplained = 2 * (shares * _OWN_CLASSES[verdicts["family"]]).sum(1) <= shares[:, 1:].sum(1)
        unexplained = np.flatnonzero(is_unexplained[owners])
        self._mark(allowed, unexplained, contacts[unexplained], families[unexplained], _KINDS[ANOMALY])
        self._mark(allowed, np.arange(len(contacts)), contacts, families, families)
        _take_leftovers(allowed, findings)
        return allowed

    def _mark(self, allowed: Records, places: Records, contacts: Records, families: Records, kinds: Any) -> None:
        is_current = self._ends > datetime.now(UTC).timestamp()
        for (source_length, target_length), keys, numbers in self._shapes:
            words = [*_masked(contacts, "src", source_length), *_masked(contacts, "dst", target_length)]
            wanted = _keys(np.column_stack([*words, np.broadcast_to(kinds, len(contacts)).astype(np.uint64)]))
            found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            fits = (keys[found] == wanted) & is_current[numbers[found]]
            if source_length != _BY_MAC:
                fits &= families != _KINDS["spoofing"]
            allowed[places[fits]] = numbers[found[fits]]


def _take_leftovers(allowed: Records, findings: Findings) -> None:
    """A flood is judged at its victim, whose flagged seconds claim a few bystanders' packets too."""
    owners, packets = findings.owners, findings.contacts["packets"]
    is_left = allowed == NOT_ALLOWED
    is_little = np.bincount(owners, packets * is_left) < _LEFTOVER * np.bincount(owners, packets)
    entry_of_row = np.full(len(findings.verdicts), NOT_ALLOWED)
    np.maximum.at(entry_of_row, owners, allowed)
    taken = is_left & is_little[owners] & (findings.verdicts["family"][owners] == _KINDS["dos"])
    allowed[taken] = entry_of_row[owners[taken]]


NOTHING = Allowlist()
