"""The recent contacts, from which a flagged row claims the ones that caused it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wardwatch.categories import CLASSES, FAMILIES, Family
from wardwatch.traffic.behaviour.exchange import CONTACT
from wardwatch.traffic.behaviour.features import SUM_PLACES, WIDTH
from wardwatch.traffic.behaviour.tracker import Candidates
from wardwatch.traffic.meter import MAX_WINDOW_FLOWS
from wardwatch.traffic.records import Records, join
from wardwatch_models.settings import ALERTING

FLAGGED = 0.5  # the likelihood from which a row is part of an incident
MAX_AGE = 4 * MAX_WINDOW_FLOWS  # flows after which a contact can no longer be claimed
_NEVER = np.iinfo(np.int64).max

VERDICT = np.dtype(
    [
        ("time", "i8"),
        ("age", "i8"),  # windows for which the device had been watched
        ("family", "i8"),  # index into FAMILIES
        ("probabilities", "f4", len(CLASSES)),
        ("values", "f4", WIDTH),
        ("usual", "f4", len(SUM_PLACES)),
    ]
)

_MEMBERSHIP = np.array([[name in family.techniques for family in FAMILIES] for name in CLASSES])
# Where rows are equally sure of the same packets: a crowd's flood explains its members' probes, and what one
# source does explains the flood that its victim sees.
_PRECEDENCE = np.array([{"ddos": 0, "dos": 2}.get(name, 1) for name in CLASSES[1:]])
_LOOKBACK = np.array([max((f.lookback for f in FAMILIES if f.trait & traits), default=0) for traits in range(256)])


@dataclass(frozen=True)
class Findings:
    """Flagged rows in order, and their contacts. `owners` gives each contact's row."""

    verdicts: Records
    contacts: Records
    owners: np.ndarray[Any, Any]

    def __len__(self) -> int:
        return len(self.contacts)


def _next_rows(family: Family, rows: Records, contacts: Records) -> tuple[Records, Records]:
    """The contacts that `rows` can claim, and for each the first row of its device at or after it."""
    keys, ranks = np.unique(rows["key"], return_inverse=True)
    contact_keys = contacts[f"{family.judged}_key"].copy()
    contact_ranks = np.searchsorted(keys, contact_keys).clip(max=len(keys) - 1)
    related = np.flatnonzero((keys[contact_ranks] == contact_keys) & (contacts["traits"] & family.trait != 0))
    serials = contacts["serial"][related]
    places = ranks << 46 | rows["serial"]  # A row's serial number is that of the first flow after it.
    order = np.argsort(places)
    found = order[
        np.searchsorted(places[order], contact_ranks[related] << 46 | serials, "right").clip(max=len(rows) - 1)
    ]
    waited = rows["serial"][found] - serials
    fits = (ranks[found] == contact_ranks[related]) & (waited > 0) & (waited <= MAX_AGE)
    fits &= rows["clock"][found] - contacts["clock"][related] <= family.lookback
    return related[fits], found[fits]


class Trail:
    """Each contact goes to the first flagged row that can claim it, so none is counted twice."""

    def __init__(self) -> None:
        self._parts: list[Records] = []
        self._kept = 0

    @property
    def contacts(self) -> Records:
        if len(self._parts) != 1:
            self._parts = [join(self._parts, CONTACT)]
        return self._parts[0]

    def add(self, contacts: Records) -> None:
        if len(contacts):
            self._parts.append(join([contacts], CONTACT))

    def claim(self, candidates: Candidates, probabilities: np.ndarray[Any, Any], clock: Any) -> Findings:
        """`clock` is the tracker's, and tells which contacts no later row can claim."""
        flagged = np.flatnonzero(1 - probabilities[:, 0] >= FLAGGED)
        families = (probabilities[flagged, :, None] * _MEMBERSHIP).sum(1).argmax(1)
        precedence = _PRECEDENCE[probabilities[flagged, 1:].argmax(1)]
        order = np.lexsort((precedence, 1 - probabilities[flagged, 0] < ALERTING, candidates.rows["serial"][flagged]))
        flagged = flagged[order]
        rows, verdicts = candidates.rows[flagged], np.zeros(len(flagged), VERDICT)
        verdicts["probabilities"], verdicts["values"] = probabilities[flagged], candidates.values[flagged, -1]
        verdicts["family"] = families[order]
        for name in ("time", "age", "usual"):
            verdicts[name] = rows[name]
        if not len(flagged) and sum(map(len, self._parts)) + 64 * len(self._parts) <= 2 * self._kept + 4096:
            return Findings(verdicts, np.zeros(0, CONTACT), flagged)

        contacts = self.contacts
        owners = np.full(len(contacts), _NEVER)
        for number in np.unique(verdicts["family"]):
            own = np.flatnonzero(verdicts["family"] == number)
            claimable, found = _next_rows(FAMILIES[number], rows[own], contacts)
            owners[claimable] = np.minimum(owners[claimable], own[found])
        claimed = owners != _NEVER
        current = clock["now"] - contacts["clock"] <= _LOOKBACK[contacts["traits"]]
        self._parts = [contacts.compress(~claimed & current & (clock["serial"] - contacts["serial"] <= MAX_AGE))]
        self._kept = len(self._parts[0])
        return Findings(verdicts, contacts.compress(claimed), owners[claimed])
