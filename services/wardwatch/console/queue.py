"""Finding and counting a site's incidents, in a time that does not grow with their number.

Each state and severity is a lane of an index, in time order, so a page is a merge of the heads of a few lanes. A
search has to read rows, so it reads at most `SEARCHED` of them at a time, and says where it stopped.
"""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from ipaddress import ip_address
from typing import Any, NamedTuple

import sqlalchemy as sa

from wardwatch.incident import Severity
from wardwatch.runtime.errors import NotFoundError
from wardwatch.runtime.revisions import CURRENT
from wardwatch.runtime.tables import incident_counts, incident_parties, incidents
from wardwatch.runtime.triage import OPEN, UNTOUCHED, VERDICTS
from wardwatch_models.errors import InputError

SEARCHED = 25_000
SEARCHED_OF_PARTY = 2000  # These lie scattered, so each may be a read from the disk.
NOBODY = "-"
STATES = {"open": OPEN, "closed": VERDICTS, "all": (*OPEN, *VERDICTS)} | {one: (one,) for one in (*OPEN, *VERDICTS)}
_KEY = (incidents.c.severity, incidents.c.first_seen, incidents.c.id)


@dataclass(frozen=True)
class Wanted:
    q: str = ""
    status: str = "all"
    min_severity: Severity = Severity.LOW
    category: str = ""
    assignee: str = ""
    since: datetime | None = None
    until: datetime | None = None
    sort: str = "newest"
    page_size: int = 50
    page_token: str = ""


class Place(NamedTuple):
    """Where a page ended."""

    severity: int
    first_seen: datetime
    id: str

    def token(self) -> str:
        return f"{self.severity} {self.first_seen.isoformat()} {self.id}".encode().hex()


def _place(token: str) -> Place:
    with suppress(ValueError):
        if found := re.fullmatch(r"([0-3]) (\S+\+00:00) ([\w.-]+)", bytes.fromhex(token).decode()):
            return Place(int(found[1]), datetime.fromisoformat(found[2]), found[3])
    raise InputError("page_token: not a token that this list gave")


def _content(row: Any) -> dict[str, Any]:
    return UNTOUCHED | {"upload": None} | json.loads(row.body) | {"revision": row.revision}


def one(connection: sa.Connection, site: str, incident: str) -> dict[str, Any]:
    row = connection.execute(CURRENT.where(incidents.c.site == site, incidents.c.id == incident)).first()
    if row is None:
        raise NotFoundError(f"{site} has no incident {incident}")
    return _content(row)


def several(connection: sa.Connection, site: str, ids: list[str]) -> list[dict[str, Any]]:
    """In the order given, without those that are gone."""
    rows = {row.id: row for row in connection.execute(CURRENT.where(incidents.c.site == site, incidents.c.id.in_(ids)))}
    return [_content(rows[incident]) for incident in ids if incident in rows]


def tally(connection: sa.Connection, site: str, states: tuple[str, ...] = STATES["all"]) -> Counter[tuple[str, int]]:
    """By state and severity."""
    counts = incident_counts.c
    query = sa.select(counts.state, counts.severity, sa.func.sum(counts.incidents)).filter_by(site=site)
    rows = connection.execute(query.where(counts.state.in_(states)).group_by(counts.state, counts.severity))
    return Counter({(state, severity): int(count) for state, severity, count in rows})


def _party(text: str) -> str | None:
    """A whole address or MAC, as incidents spell it."""
    if re.fullmatch(r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}|([0-9a-f]{4}\.){2}[0-9a-f]{4}", text):
        return bytes.fromhex(re.sub("[:.-]", "", text)).hex(":")
    try:
        address = ip_address(text.replace("[.]", "."))
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)


def _before(table: sa.Table, place: Place | None) -> Any:
    return sa.tuple_(table.c.first_seen, table.c.id) < (place.first_seen, place.id) if place else sa.true()


def _span(table: sa.Table, site: str, wanted: Wanted) -> list[Any]:
    since, until, began = wanted.since, wanted.until, table.c.first_seen
    return [table.c.site == site, *([began >= since] if since else []), *([began < until] if until else [])]


def _conditions(wanted: Wanted) -> list[Any]:
    conditions = [incidents.c.category == wanted.category] if wanted.category else []
    if wanted.assignee:
        conditions.append(incidents.c.assignee == (None if wanted.assignee == NOBODY else wanted.assignee))
    return conditions


def _from_lanes(connection: sa.Connection, site: str, wanted: Wanted, after: Place | None, *more: Any) -> list[Place]:
    by_severity, lanes = wanted.sort == "severity", []
    chosen = sa.select(*_KEY).where(*_span(incidents, site, wanted), *_conditions(wanted), *more)
    if wanted.assignee == NOBODY:  # PostgreSQL does not see that IS NULL leaves the rest of an index in order.
        chosen = chosen.order_by(incidents.c.assignee.desc())
    chosen = chosen.order_by(incidents.c.first_seen.desc(), incidents.c.id.desc()).limit(wanted.page_size + 1)
    for severity in range(wanted.min_severity.rank, after.severity + 1 if after and by_severity else len(Severity)):
        start = None if by_severity and after and severity < after.severity else after
        lane = chosen.where(incidents.c.severity == severity, _before(incidents, start))
        lanes += [sa.select(lane.where(incidents.c.state == state).subquery()) for state in STATES[wanted.status]]
    places = [Place(*row) for row in connection.execute(sa.union_all(*lanes))] if lanes else []
    return sorted(places, key=lambda place: place if by_severity else place[1:], reverse=True)


def _from_window(
    connection: sa.Connection, site: str, wanted: Wanted, after: Place | None, party: str | None, words: list[Any]
) -> tuple[list[Place], Place | None]:
    """Matches among the next incidents in time, and the last one looked at if there are more."""
    source, most = (incident_parties, SEARCHED_OF_PARTY) if party else (incidents, SEARCHED)
    key = source.c.first_seen, source.c.id
    listed = sa.select(*key).where(*_span(source, site, wanted), _before(source, after))
    listed = (listed.where(source.c.party == party) if party else listed).order_by(*(part.desc() for part in key))
    edge = connection.execute(listed.offset(most - 1).limit(2)).all()
    conditions = [incidents.c.state.in_(STATES[wanted.status]), incidents.c.severity >= wanted.min_severity.rank]
    # Neither a plain condition nor a join, for which a database might leave this index and sort all that match.
    matches: Any = sa.case((sa.and_(*conditions, *_conditions(wanted), *words), 1), else_=0)
    if party:
        matches = sa.select(matches).where(incidents.c.site == site, incidents.c.id == source.c.id).scalar_subquery()
    found = listed.where(matches == 1, sa.tuple_(*key) >= tuple(edge[0]) if edge else sa.true())
    places = [Place(0, *row) for row in connection.execute(found.limit(wanted.page_size + 1))]
    return places, Place(0, *edge[0]) if len(edge) > 1 else None


def find(connection: sa.Connection, site: str, wanted: Wanted) -> dict[str, Any]:
    """A search always gives the newest first. `searched_to` is set if it stopped before its page was full."""
    after, edge = _place(wanted.page_token) if wanted.page_token else None, None
    terms = wanted.q.casefold().split()
    parties = [party for party in map(_party, terms) if party]
    padded = " " + incidents.c.words + " "
    words = [padded.contains(f" {party} ", autoescape=True) for party in parties[1:]]
    words += [incidents.c.words.contains(term, autoescape=True) for term in terms if not _party(term)]
    if not terms:
        places = _from_lanes(connection, site, wanted, after)
    elif len(terms) == 1 and re.fullmatch("[0-9a-f]{16}", terms[0]):
        named = sa.select(*_KEY).filter_by(site=site, id=terms[0])
        places = [Place(*row) for row in connection.execute(named)]
    elif not parties and _count(connection, site, wanted) <= SEARCHED:
        places = _from_lanes(connection, site, replace(wanted, sort="newest"), after, *words)
    else:
        places, edge = _from_window(connection, site, wanted, after, next(iter(parties), None), words)
    shown, is_full = places[: wanted.page_size], len(places) > wanted.page_size
    following = shown[-1] if is_full else edge
    return {
        "incidents": several(connection, site, [place.id for place in shown]),
        "next_page_token": following.token() if following else "",
        "searched_to": edge.first_seen if edge and not is_full else None,
    }


def _count(connection: sa.Connection, site: str, wanted: Wanted) -> int:
    counts = tally(connection, site, STATES[wanted.status])
    return sum(count for (_, severity), count in counts.items() if severity >= wanted.min_severity.rank)
