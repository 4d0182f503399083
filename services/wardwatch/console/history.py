"""An incident's revisions, told as a timeline."""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from wardwatch.runtime.tables import revisions
from wardwatch.runtime.triage import PERSON, UNTOUCHED

READ = 200  # of people's revisions, and of the latest of all: a flood makes one every second
VERDICT_WORDS = {"true_positive": "a true attack", "false_positive": "a false alarm"}


def _changes(old: dict[str, Any], new: dict[str, Any], by_person: bool) -> Iterator[tuple[str, str]]:
    if new["category"] != old["category"]:
        yield "grew", f"reclassified it as {new['category'].replace('_', ' ')}"
    if new["severity"] != old["severity"]:
        yield "grew", f"changed its severity from {old['severity']} to {new['severity']}"
    if new["assignee"] != old["assignee"]:
        yield "assigned", f"assigned it to {new['assignee']}" if new["assignee"] else "took away its assignee"
    if new["verdict"] and new["verdict"] != old["verdict"]:
        yield "closed", f"closed it as {VERDICT_WORDS[new['verdict']]}"
    elif new["status"] != old["status"]:
        if old["status"] == "closed":
            yield "reopened", "reopened it" if by_person else "reopened it, since it grew more severe"
        else:
            yield new["status"], "acknowledged it" if new["status"] == "acknowledged" else "marked it as new"
    for comment in new["comments"][len(old["comments"]) :]:
        yield "comment", comment["text"]


def timeline(connection: sa.Connection, site: str, incident: str) -> list[dict[str, Any]]:
    """Oldest first. Revisions in which only the counts grew are left out."""
    kept = revisions.select().filter_by(site=site, incident=incident).where(revisions.c.body.is_not(None))
    latest = kept.order_by(revisions.c.number.desc()).limit(READ)
    parts = (
        kept.order_by(revisions.c.number).limit(READ // 4),
        latest,
        latest.where(revisions.c.author.startswith(PERSON)),
    )
    rows = {row.number: row for part in parts for row in connection.execute(part)}
    events: list[dict[str, Any]] = []
    old, sensor = None, ""
    for _, row in sorted(rows.items()):
        new, by = UNTOUCHED | json.loads(row.body), row.author.removeprefix(PERSON)
        by_person = row.author.startswith(PERSON)
        sensor = sensor if by_person else by
        opening = "found it in an uploaded file, as" if new.get("upload") else "raised it as"
        for kind, text in _changes(old, new, by_person) if old else [("opened", f"{opening} {new['severity']}")]:
            # What grew in a revision that was not read is no doing of the person who came next.
            author = (sensor or by) if kind == "grew" else by
            events.append({"revision": row.number, "at": row.created_at, "by": author, "kind": kind, "text": text})
        old = new
    return events
