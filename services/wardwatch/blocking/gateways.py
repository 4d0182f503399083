"""Keeps each gateway in step with its site's active blocks."""

import math
import time
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from wardwatch.blocking.register import ACTIVE, Register, scope_of, version_of
from wardwatch.blocking.tables import gateways
from wardwatch.runtime.access import Call, Places, allow
from wardwatch.runtime.database import Database, insert
from wardwatch.runtime.errors import ExhaustedError
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.runtime.tables import now
from wardwatch.v1 import blocks_pb2 as pb
from wardwatch_models.errors import InputError

WAIT_SECONDS = 10
LOOK_SECONDS = 0.1  # between looks at the database, which is all that replicas share
HEARD = timedelta(seconds=30)
MAX_WAITING = 64  # calls on one replica
MAX_GATEWAYS = 200  # of one site
_UNKNOWN = -1  # the version of a gateway that has applied none


def listed(connection: sa.Connection, site: str) -> list[Any]:
    return list(connection.execute(gateways.select().filter_by(site=site).order_by(gateways.c.name)))


def has_applied(gateway: Any, version: int) -> bool:
    return gateway.version >= version and not gateway.problem and now() - gateway.heard_at < HEARD


def _note(connection: sa.Connection, site: str, name: str, request: pb.SyncBlocksRequest) -> None:
    if request.version >= 1 << 63:
        raise InputError("version: not one that this service gave")
    problem = "".join(filter(str.isprintable, request.problem[:300]))
    facts = {"version": request.version if request.HasField("version") else _UNKNOWN, "problem": problem}
    fresh = insert(connection, gateways).values(site=site, name=name, heard_at=now(), **facts)
    connection.execute(fresh.on_conflict_do_update(index_elements=["site", "name"], set_=facts | {"heard_at": now()}))
    if len(listed(connection, site)) > MAX_GATEWAYS:
        raise ExhaustedError(f"host: a site has at most {MAX_GATEWAYS} gateways")


def _in_force(connection: sa.Connection, site: str) -> list[pb.ActiveBlock]:
    rows, moment = Register(connection, site, changing=False).where(state=ACTIVE), now()
    left = (min(math.ceil((row.expires_at - moment).total_seconds()), row.seconds) for row in rows)
    return [pb.ActiveBlock(scope=scope_of(r).message(), seconds=s) for r, s in zip(rows, left, strict=True) if s > 0]


class Gateways:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._places = Places(MAX_WAITING, "gateways")

    @allow(Role.SENSOR, Role.ADMIN)
    def SyncBlocks(self, request: pb.SyncBlocksRequest, call: Call) -> pb.SyncBlocksResponse:
        site, name = call.site(), f"{call.caller.name}@{checked_name('host', request.host)}"
        end = time.monotonic() + WAIT_SECONDS * request.HasField("version")
        with self._places:
            with self._database.write() as connection:
                _note(connection, site, name, request)
            while True:
                with self._database.read() as connection:
                    # The version is read first: blocks that are newer than it only bring a second answer.
                    version = version_of(connection, site)
                    if version != request.version or time.monotonic() >= end or call.stopping.is_set():
                        return pb.SyncBlocksResponse(version=version, blocks=_in_force(connection, site))
                call.stopping.wait(LOOK_SECONDS)
                call.check()
