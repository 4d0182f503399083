"""Each site's bundles, and which of them serve."""

import re
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from wardwatch.runtime import outbox
from wardwatch.runtime.database import Database, insert
from wardwatch.runtime.errors import ExhaustedError, NotFoundError, PreconditionError
from wardwatch.runtime.identity import EVERY_SITE
from wardwatch.runtime.tables import bundles, now, promotions
from wardwatch_models.bundle import Bundle
from wardwatch_models.errors import InputError
from wardwatch_models.scoring import check_graph

TRAFFIC, RECORDS = "traffic", "records"  # slots
MAX_BUNDLES = 200  # per site
LOADED = 32  # bundles kept in memory; the one used longest ago makes way
_FACTS = [column for column in bundles.c if column.name != "content"]


def stack(connection: sa.Connection, site: str, slot: str) -> list[Any]:
    """A slot's two latest promotions, the serving one first."""
    query = promotions.select().filter_by(site=site, slot=slot).order_by(promotions.c.position.desc()).limit(2)
    return list(connection.execute(query))


def serving(connection: sa.Connection, site: str) -> dict[str, str]:
    """Bundle ids by slot."""
    query = sa.select(promotions.c.slot, promotions.c.digest).filter_by(site=site).order_by(promotions.c.position)
    return {row.slot: row.digest for row in connection.execute(query)}


def listed(connection: sa.Connection, site: str, shipped: str) -> list[Any]:
    mine = (bundles.c.site == site) | ((bundles.c.site == EVERY_SITE) & (bundles.c.digest == shipped))
    rows = connection.execute(sa.select(*_FACTS).where(mine).order_by(bundles.c.pushed_at))
    return list({row.digest: row for row in rows}.values())


def find(connection: sa.Connection, site: str, shipped: str, start: str) -> Any:
    if not (digits := re.fullmatch(r"(?:sha256:)?([0-9a-f]{4,64})", start.strip().lower())):
        raise InputError("model: give at least the first 4 digits of a bundle's SHA-256")
    matches = [row for row in listed(connection, site, shipped) if row.digest.startswith(f"sha256:{digits[1]}")]
    if not matches:
        raise NotFoundError(f"model: site {site} has no bundle {digits[1]}")
    if len(matches) > 1:
        raise InputError(f"model: {len(matches)} bundles begin with {digits[1]}")
    return matches[0]


def _bounded(bundle: Bundle) -> Bundle:
    """One site's graph runs beside every other's, and Triton would take any."""
    with bundle.reading():
        check_graph(bundle.onnx, bundle.schema)
    return bundle


def store(connection: sa.Connection, site: str, slot: str, bundle: Bundle, by: str) -> None:
    _bounded(bundle)
    held = dict(connection.execute(sa.select(bundles.c.digest, bundles.c.slot).filter_by(site=site)).all())
    if bundle.id in held:
        if held[bundle.id] != slot:
            raise PreconditionError(f"slot: this bundle is already stored in the slot {held[bundle.id]}")
        return
    if len(held) >= MAX_BUNDLES and site != EVERY_SITE:
        _make_room(connection, site)
    facts = {"slot": slot, "method": bundle.method, "pushed_by": by, "pushed_at": now(), "content": bundle.content}
    connection.execute(
        insert(connection, bundles).values(site=site, digest=bundle.id, **facts).on_conflict_do_nothing()
    )


def _make_room(connection: sa.Connection, site: str) -> None:
    """Drops the oldest bundle that neither serves nor is one rollback away."""
    outbox.lock(connection)
    needed = {row.digest for slot in serving(connection, site) for row in stack(connection, site, slot)}
    spare = [row.digest for row in listed(connection, site, "") if row.digest not in needed]
    if not spare:
        raise ExhaustedError(f"site {site} holds {MAX_BUNDLES} bundles, all in use")
    for table in (promotions, bundles):
        connection.execute(table.delete().filter_by(site=site, digest=spare[0]))


def announce(connection: sa.Connection, site: str, slot: str, model: str, by: str, rollback: bool) -> int:
    previous = serving(connection, site).get(slot)
    event = {"slot": slot, "model": model, "previous": previous, "rollback": rollback, "by": by}
    return outbox.publish(connection, outbox.MODEL_PROMOTED, site, event)


def promote(connection: sa.Connection, site: str, slot: str, model: str, by: str) -> None:
    outbox.lock(connection)
    if serving(connection, site).get(slot) != model:
        position = announce(connection, site, slot, model, by, rollback=False)
        connection.execute(promotions.insert().values(site=site, slot=slot, position=position, digest=model))


def roll_back(connection: sa.Connection, top: Any, model: str, by: str) -> None:
    """Removes the promotion `top`, which leaves `model` serving."""
    outbox.lock(connection)
    if stack(connection, top.site, top.slot)[:1] != [top]:
        raise PreconditionError(f"slot: someone has just changed {top.slot}")
    announce(connection, top.site, top.slot, model, by, rollback=True)
    connection.execute(promotions.delete().filter_by(site=top.site, slot=top.slot, position=top.position))


class Shelf:
    """Loaded bundles. Every request between services names its bundle, so a swap never splits a batch."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._parsed = lru_cache(LOADED)(self._parse)
        self._owned = lru_cache(4096)(self._require)

    def get(self, site: str, model: str) -> Bundle:
        self._owned(site, model)
        return self._parsed(model)

    def _require(self, site: str, model: str) -> None:
        query = sa.select(bundles.c.site).where(bundles.c.site.in_((site, EVERY_SITE)), bundles.c.digest == model)
        with self._database.read() as connection:
            if connection.scalar(query) is None:
                raise NotFoundError(f"model: site {site} has no such bundle")

    def _parse(self, model: str) -> Bundle:
        with self._database.read() as connection:
            content = connection.scalar(sa.select(bundles.c.content).filter_by(digest=model).limit(1))
        bundle = Bundle(content or b"", model)
        if bundle.id != model:
            raise PreconditionError(f"model: the stored copy of {model} has been changed")
        return _bounded(bundle)
