"""Reading and changing a site's allowlist, which the likelihood service applies."""

from collections.abc import Iterator
from datetime import UTC

import sqlalchemy as sa

from wardwatch.likelihood import allowances
from wardwatch.likelihood.allowlist import MAX_ENTRIES, Allowance
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.acting import acting
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import ExhaustedError
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.v1 import allowlist_pb2 as pb
from wardwatch_models.errors import InputError


def _entry(message: pb.Allowance) -> Allowance:
    try:
        expires = message.expires.ToDatetime(UTC) if message.HasField("expires") else None
    except (ValueError, OverflowError):
        raise InputError("expires: not a valid time") from None
    return Allowance.checked(message.source, message.target, message.categories, message.reason, expires)


def _messages(connection: sa.Connection, site: str) -> Iterator[pb.Allowance]:
    counts = allowances.counts(connection, site)
    for row in allowances.listed(connection, site):
        entry = allowances.entry_of(row)
        message = pb.Allowance(added_by=row.added_by, added_at=row.added_at, expired=entry.has_expired(), **vars(entry))
        if count := counts.get(row.id):
            message.suppressed_incidents, message.suppressed_packets = count.incidents, int(min(count.packets, 2**63))
            message.last_suppressed.FromDatetime(count.latest)
        yield message


class Allowances:
    def __init__(self, database: Database) -> None:
        self._database = database

    @allow(Role.READER, Role.ADMIN, Role.SERVICE)
    def ListAllowances(self, request: pb.ListAllowancesRequest, call: Call) -> pb.ListAllowancesResponse:
        with self._database.read() as connection:
            return pb.ListAllowancesResponse(allowances=_messages(connection, call.site(request.site)))

    @allow(Role.ADMIN, Role.SERVICE)
    def AddAllowances(self, request: pb.AddAllowancesRequest, call: Call) -> pb.AddAllowancesResponse:
        site = call.site(request.site)
        if len(request.allowances) > MAX_ENTRIES:
            raise ExhaustedError(f"allowances: a site has at most {MAX_ENTRIES:,}")
        entries = list(map(_entry, request.allowances))
        with self._database.write() as connection:
            added = allowances.add(connection, site, entries, acting(call, request.by))
            stored = {message.id: message for message in _messages(connection, site)}
        return pb.AddAllowancesResponse(allowances=map(stored.__getitem__, added))

    @allow(Role.ADMIN, Role.SERVICE)
    def RemoveAllowance(self, request: pb.RemoveAllowanceRequest, call: Call) -> pb.RemoveAllowanceResponse:
        site = call.site(request.site)
        with self._database.write() as connection:
            allowances.remove(connection, site, checked_name("id", request.id), acting(call, request.by))
        return pb.RemoveAllowanceResponse()
