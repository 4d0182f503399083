"""What analysts add to an incident: its status, its assignee, comments and a verdict."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import sqlalchemy as sa

from wardwatch.runtime import outbox, revisions
from wardwatch.runtime.errors import ExhaustedError, NotFoundError
from wardwatch.runtime.identity import checked_name
from wardwatch.runtime.tables import now
from wardwatch_models.errors import InputError

Status = Literal["new", "acknowledged", "closed"]
Verdict = Literal["true_positive", "false_positive"]
OPEN: tuple[str, ...] = ("new", "acknowledged")
VERDICTS: tuple[str, ...] = get_args(Verdict)
UNTOUCHED: dict[str, Any] = {"status": "new", "assignee": None, "verdict": None, "comments": []}
PERSON = "user:"  # before the author of an analyst's revision; no sensor's name has a colon
MAX_COMMENTS, LONGEST_COMMENT = 100, 2000  # Every later revision repeats them.


@dataclass(frozen=True)
class Triage:
    """None leaves a field as it is."""

    status: str | None = None
    verdict: str | None = None  # closes the incident
    assignee: str | None = None  # empty for nobody
    comment: str | None = None


def checked_verdict(verdict: str) -> str:
    if verdict not in VERDICTS:
        raise InputError(f"verdict: {' or '.join(VERDICTS)}")
    return verdict


def _standing(change: Triage, held: dict[str, Any]) -> dict[str, Any]:
    if change.status not in (None, *get_args(Status)):
        raise InputError(f"status: one of {', '.join(get_args(Status))}")
    if change.status in OPEN:
        if change.verdict is not None:
            raise InputError("verdict: only a closed incident has one")
        return {"status": change.status, "verdict": None}
    if change.verdict is not None:
        return {"status": "closed", "verdict": checked_verdict(change.verdict)}
    if change.status and not held["verdict"]:
        raise InputError(f"verdict: close an incident as {' or '.join(VERDICTS)}")
    return {}


def _commented(comments: list[Any], by: str, text: str) -> list[Any]:
    text = "\n".join(text.strip().splitlines())
    if not 0 < len(text) <= LONGEST_COMMENT or "\0" in text:
        raise InputError(f"comment: write 1 to {LONGEST_COMMENT:,} characters of text")
    if len(comments) >= MAX_COMMENTS:
        raise ExhaustedError(f"comment: an incident holds at most {MAX_COMMENTS}")
    return [*comments, {"by": by, "at": f"{now():%Y-%m-%dT%H:%M:%SZ}", "text": text}]


def triage(connection: sa.Connection, site: str, incident: str, by: str, change: Triage) -> None:
    """Stores the change, if it is one, as a revision, which the ledger then records."""
    outbox.lock(connection)
    content = revisions.current(connection, site, checked_name("id", incident))
    if content is None:
        raise NotFoundError(f"id: there is no incident {incident}")
    held = {name: content.get(name, default) for name, default in UNTOUCHED.items()}
    wanted = held | _standing(change, held)
    if change.assignee is not None:
        wanted["assignee"] = checked_name("assignee", change.assignee) if change.assignee else None
    if change.comment is not None:
        wanted["comments"] = _commented(held["comments"], by, change.comment)
    if wanted != held:
        revisions.revise(connection, {"site": site, "id": incident, **wanted}, PERSON + by)
