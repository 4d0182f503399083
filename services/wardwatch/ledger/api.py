"""LedgerService: the half that auditors use, joined to the half that federations use."""

import json
from collections.abc import Iterator
from datetime import datetime

from wardwatch.ledger.chain import Checkpoint
from wardwatch.ledger.consortium import Consortium
from wardwatch.ledger.entry import TamperingError, blaming
from wardwatch.ledger.federation_api import FederationApi
from wardwatch.ledger.proving import prove_event, prove_incident
from wardwatch.ledger.tables import records
from wardwatch.ledger.trail import Trail, waiting
from wardwatch.ledger.verification import verify
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.errors import DeniedError, PreconditionError
from wardwatch.runtime.identity import Role
from wardwatch.v1 import ledger_pb2 as api
from wardwatch_models.errors import InputError

DESCRIPTOR = api.DESCRIPTOR.services_by_name["LedgerService"]
PAGE = 1_000
LARGEST = 2**63 - 1  # The database's integers are signed.
AUDITORS = Role.ADMIN, Role.SERVICE


class LedgerApi(FederationApi):
    def __init__(self, trail: Trail) -> None:
        super().__init__(trail.backend, Consortium(trail.backend))
        self.trail = trail

    def close(self) -> None:
        self._consortium.close()
        self._backend.close()

    @allow(Role.SITE, Role.READER, *AUDITORS)
    def GetLedger(self, request: api.GetLedgerRequest, call: Call) -> api.GetLedgerResponse:
        backend = self._backend
        reply = api.GetLedgerResponse(backend=backend.name, organisation=backend.organisation, ledger=backend.open())
        reply.entries = backend.height()
        try:
            with blaming("the last entry"):
                [last] = backend.lines(reply.entries - 1, reply.entries)
                reply.checkpoint = str(Checkpoint(reply.entries - 1, json.loads(last)["hash"]))
        except TamperingError as error:
            raise PreconditionError(f"{error}: run `wardwatch ledger verify`") from None
        with self.trail.database.read() as connection:
            reply.waiting = waiting(connection)
        return reply

    @allow(*AUDITORS)
    def ReadEntries(self, request: api.ReadEntriesRequest, call: Call) -> Iterator[api.ReadEntriesResponse]:
        for line in self._backend.lines(min(request.start, LARGEST), self._backend.height()):
            call.check()
            yield api.ReadEntriesResponse(json=line)

    @allow(*AUDITORS)
    def ListEvents(self, request: api.ListEventsRequest, call: Call) -> api.ListEventsResponse:
        chosen = {"site": call.site(request.site)} | ({"topic": _text("topic", request.topic)} if request.topic else {})
        query = records.select().filter_by(**chosen).where(records.c.position > min(request.after, LARGEST))
        if request.before:
            query = query.where(records.c.position < min(request.before, LARGEST))
        if request.without_incidents:
            query = query.where(records.c.incident.is_(None))
        order = records.c.position.desc() if request.newest_first else records.c.position
        reply = api.ListEventsResponse()
        with self.trail.database.read() as connection:
            for row in connection.execute(query.order_by(order).limit(min(request.page_size or PAGE, PAGE))):
                record = json.loads(row.body)
                event = reply.events.add(position=row.position, topic=row.topic)
                event.payload_json = json.dumps(record["payload"])
                event.time.FromDatetime(datetime.fromisoformat(record["time"]))
        return reply

    @allow(Role.READER, *AUDITORS)
    def GetProof(self, request: api.GetProofRequest, call: Call) -> api.GetProofResponse:
        site = call.site(request.site)
        if request.incident:
            incident, revision = _text("incident", request.incident), min(request.revision, 2**31 - 1)
            return api.GetProofResponse(json=prove_incident(self.trail, site, incident, revision))
        if not request.event:
            raise InputError("subject: name an incident or an event")
        if call.caller.role is Role.READER:
            raise DeniedError("event: this needs the role admin or service, not reader")
        return api.GetProofResponse(json=prove_event(self.trail, site, min(request.event, LARGEST)))

    @allow(*AUDITORS)
    def Verify(self, request: api.VerifyRequest, call: Call) -> api.VerifyResponse:
        checkpoint = Checkpoint.parse(request.checkpoint) if request.checkpoint else None
        try:
            verified = verify(self.trail, checkpoint, None if call.caller.role is Role.SERVICE else call.caller.site)
        except TamperingError as error:
            return api.VerifyResponse(problem=str(error))
        counts = {name: getattr(verified, name) for name in ("records", "revisions", "waiting")}
        return api.VerifyResponse(ledger=verified.ledger, checkpoint=str(verified.head), **counts)


def _text(field: str, value: str) -> str:
    if "\0" in value:  # PostgreSQL's text cannot hold one.
        raise InputError(f"{field}: it holds a NUL character")
    return value
