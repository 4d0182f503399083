"""Groups findings into cases: one for each attack, however many rows and sources it has."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import numpy as np

from wardwatch.categories import ANOMALY, CLASSES, FAMILIES, FAMILY_OF, Family
from wardwatch.likelihood import parties
from wardwatch.likelihood.allowlist import NOT_ALLOWED, NOTHING, Allowlist
from wardwatch.traffic.archive import pack, unpack
from wardwatch.traffic.behaviour.features import FEATURES
from wardwatch.traffic.records import SECOND, UNKNOWN, Records
from wardwatch.traffic.trail import VERDICT, Findings

GAP = 3600 * SECOND  # An attack that pauses for longer is two.
_FORMAT, _VERSION = "case", 1
_TELLING = np.array([[bool(f.count is not None and f.group == family.group) for f in FEATURES] for family in FAMILIES])


def _likelihoods(verdicts: Records) -> np.ndarray[Any, Any]:
    return 1 - verdicts["probabilities"][:, 0].astype(float)


@dataclass
class Case:
    """All that is kept of one attack. Times are in nanoseconds."""

    key: str  # FAMILY/ATTACKER-OR-VICTIM[/ALLOWANCE]; the same whichever sensor saw it, and whenever
    family_name: str
    opened: int  # the first flagged window
    first_seen: int
    last_seen: int
    flagged: int  # the latest flagged window
    model: str = ""  # the bundle that judged `peak`
    packets: int = 0
    likelihood: float = 0.0
    votes: np.ndarray[Any, Any] = field(default_factory=lambda: np.zeros(len(CLASSES), np.int64))
    first: Records = field(default_factory=lambda: np.zeros(0, VERDICT))  # one verdict
    peak: Records = field(default_factory=lambda: np.zeros(0, VERDICT))  # the one that shows the attack best
    sources: Records = field(default_factory=lambda: np.zeros(0, parties.PARTY))
    targets: Records = field(default_factory=lambda: np.zeros(0, parties.PARTY))
    ports: np.ndarray[Any, Any] = field(default_factory=lambda: np.zeros((2, 0), np.int64))  # numbers, and packets
    protocols: np.ndarray[Any, Any] = field(default_factory=lambda: np.zeros((2, 0), np.int64))

    @property
    def family(self) -> Family:
        return next(family for family in FAMILIES if family.name == self.family_name)

    @property
    def allowance(self) -> str:
        """The id of the allowlist's entry that keeps it from being an incident, if one does."""
        return "".join(self.key.split("/")[2:])

    @property
    def category(self) -> str:
        """The family's likeliest category, unless the model gave other families as much weight."""
        votes = {name: int(vote) for name, vote in zip(CLASSES, self.votes, strict=True) if name in FAMILY_OF}
        own = {name: vote for name, vote in votes.items() if name in self.family.techniques}
        return max(own, key=own.__getitem__) if 2 * sum(own.values()) > sum(votes.values()) else ANOMALY

    def add(self, verdicts: Records, contacts: Records, owners: np.ndarray[Any, Any], model: str) -> None:
        packets = contacts["packets"].astype(np.int64)
        self.packets += int(packets.sum())
        self.first_seen = min(self.first_seen, int(contacts["time"].min()))
        self.last_seen = max(self.last_seen, int(contacts["end"].max()))
        self.sources = parties.added(self.sources, contacts, "src", self.family_name == "spoofing")
        self.targets = parties.added(self.targets, contacts, "dst")
        self.ports = _counted(self.ports, contacts["port"], packets)
        self.protocols = _counted(self.protocols, contacts["protocol"], packets)

        rows, row_of = np.unique(owners, return_inverse=True)
        verdicts = verdicts[rows]
        weights = 1 + np.bincount(row_of, packets).astype(np.int64)
        self.votes += weights @ (verdicts["probabilities"] * 1000).astype(np.int64)  # Integers add up in any order.
        self.likelihood = max(self.likelihood, float(_likelihoods(verdicts).max()))
        self.flagged = int(verdicts["time"][-1])
        self.first = self.first if len(self.first) else verdicts[:1].copy()
        rivals = np.concatenate([self.peak, verdicts])
        strength = np.where(_TELLING[rivals["family"]], np.log1p(rivals["values"]), 0).sum(1)
        best = np.lexsort((-strength, -_likelihoods(rivals).round(1)))[0]
        if best >= len(self.peak):
            self.peak, self.model = rivals[[best]], model

    def to_bytes(self) -> bytes:
        return pack(_FORMAT, _VERSION, {part.name: getattr(self, part.name) for part in fields(self)})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = unpack(_FORMAT, _VERSION, content)
        return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})


def _counted(tally: np.ndarray[Any, Any], values: Records, packets: Records) -> np.ndarray[Any, Any]:
    """`tally` (values, and their packets) with more counted in."""
    known = values != UNKNOWN if values.dtype.kind == "i" else slice(None)
    totals = np.bincount(np.append(tally[0], values[known]), np.append(tally[1], packets[known]))
    present = np.flatnonzero(totals)
    return np.array([present, totals[present]], np.int64)


def _is_main(anchors: Records, owners: Records, packets: Records) -> Records:
    """Marks, of contacts sorted by anchor and row, those with the anchor that has most of their row's packets."""
    pairs = np.cumsum(np.append(False, (anchors[1:] != anchors[:-1]) | (owners[1:] != owners[:-1])))
    totals, most = np.bincount(pairs, packets)[pairs], np.zeros(owners.max() + 1)
    np.maximum.at(most, owners, totals)
    return totals == most[owners]


def _runs(findings: Findings, allowed: Records) -> list[tuple[Family, int, Records]]:
    """Each attack's family, anchor and contacts (as indices), in the order of their rows. Allowed ones run apart."""
    families = findings.verdicts["family"][findings.owners]
    runs = []
    for number in np.unique(families):
        family, own = FAMILIES[number], np.flatnonzero(families == number)
        contacts = findings.contacts if len(own) == len(families) else findings.contacts.take(own)
        anchors = parties.identities(contacts, family.anchor, family.name == "spoofing")
        order = np.lexsort((findings.owners[own], anchors))
        if family.anchor != family.judged:
            order = order[_is_main(anchors[order], findings.owners[own][order], contacts["packets"][order])]
        order = order[np.argsort(allowed[own[order]], kind="stable")]
        own, anchors = own[order], anchors[order]
        times = findings.verdicts["time"][findings.owners[own]]
        is_other = (anchors[1:] != anchors[:-1]) | (np.diff(allowed[own]) != 0)
        starts = np.flatnonzero(np.append(True, is_other | (abs(np.diff(times)) > GAP)))
        runs += [(family, int(anchors[at]), run) for at, run in zip(starts, np.split(own, starts[1:]), strict=True)]
    return runs


class Change(NamedTuple):
    case: Case
    owners: Records  # for each contact that has just joined it, its row in the findings


def fold(cases: dict[str, Case], findings: Findings, model: str, allowlist: Allowlist = NOTHING) -> list[Change]:
    """Add findings to the open `cases`, which are held by key, and return each case that is new or has changed.

    A case that an attack resumes too late to join is replaced in `cases`. No case is ever merged or withdrawn.
    """
    changed, allowed = [], allowlist.match(findings)
    for family, anchor, run in _runs(findings, allowed):
        key, owners, contacts = f"{family.name}/{anchor:016x}", findings.owners[run], findings.contacts.take(run)
        if allowed[run[0]] != NOT_ALLOWED:
            key += f"/{allowlist.entries[allowed[run[0]]].id}"
        time = int(findings.verdicts["time"][owners[0]])
        if key not in cases or abs(time - cases[key].flagged) > GAP:
            seen = int(contacts["time"][0])
            cases[key] = Case(key, family.name, opened=time, first_seen=seen, last_seen=seen, flagged=time)
        cases[key].add(findings.verdicts, contacts, owners, model)
        changed.append(Change(cases[key], owners))
    return changed


def expire(cases: dict[str, Case], time: int) -> None:
    """Drop the cases that nothing at or after `time` can join."""
    for key in [key for key, case in cases.items() if time - case.flagged > GAP]:
        del cases[key]
