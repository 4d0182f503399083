"""How far a site's devices stand from the ordinary traffic on which its bundle was trained."""

from datetime import timedelta
from typing import Any

import numpy as np
import sqlalchemy as sa

from wardwatch.knowledge.tables import drift
from wardwatch.runtime.database import insert
from wardwatch.runtime.tables import now
from wardwatch_models import Bundle
from wardwatch_models.errors import InputError

DAYS = 30


def note(connection: sa.Connection, site: str, bundle: Bundle, content: bytes) -> None:
    """Adds behaviour rows to today's counts."""
    features = bundle.graph.features
    if len(content) % (4 * len(features)):
        raise InputError(f"rows: each takes {4 * len(features)} bytes")
    rows = np.frombuffer(content, "<f4").reshape(-1, len(features))
    low, high = np.array([(facts.low, facts.high) for facts in features], np.float32).T
    key = {"site": site, "model": bundle.id, "day": now().date()}
    blank = insert(connection, drift).values(**key, rows=0, outside=[0] * len(features))
    connection.execute(blank.on_conflict_do_nothing())
    held = connection.execute(drift.select().filter_by(**key).with_for_update()).one()
    outside = ((rows < low) | (rows > high)).sum(axis=0) + held.outside
    connection.execute(drift.update().filter_by(**key).values(rows=held.rows + len(rows), outside=outside.tolist()))


def days(connection: sa.Connection, site: str, model: str) -> list[Any]:
    latest = drift.select().filter_by(site=site, model=model).order_by(drift.c.day.desc()).limit(DAYS)
    return list(connection.execute(latest))[::-1]


def forget(connection: sa.Connection) -> None:
    connection.execute(drift.delete().where(drift.c.day < now().date() - timedelta(DAYS)))
