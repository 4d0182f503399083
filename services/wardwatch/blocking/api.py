"""What people ask of blocking."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from wardwatch.blocking import gateways
from wardwatch.blocking.policy import checked_seconds
from wardwatch.blocking.register import ACTIVE, PROPOSED, STATES, Register, scope_of, version_of
from wardwatch.blocking.tables import blocks
from wardwatch.blocking.upkeep import Protected
from wardwatch.firewall.rules import additions
from wardwatch.firewall.scope import Scope
from wardwatch.reasons import checked_reason
from wardwatch.runtime import revisions
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.acting import acting
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import NotFoundError, PreconditionError
from wardwatch.runtime.identity import Role, checked_name
from wardwatch.runtime.paging import page
from wardwatch.v1 import blocks_pb2 as pb
from wardwatch_models.errors import InputError

READERS, WRITERS = (Role.READER, Role.ADMIN, Role.SERVICE), (Role.ADMIN, Role.SERVICE)
_STORED = [field.name for field in pb.Block.DESCRIPTOR.fields if field.name in blocks.c and field.name != "scope"]


def _messages(connection: sa.Connection, site: str, rows: Sequence[Any]) -> Iterator[pb.Block]:
    known = gateways.listed(connection, site)
    for row in rows:
        scope = scope_of(row)
        yield pb.Block(
            scope=scope.message(),
            description=str(scope),
            rule="\n".join(additions([(scope, row.seconds)])),
            gateways=[one.name for one in known if row.state == ACTIVE and gateways.has_applied(one, row.version)],
            **{name: getattr(row, name) for name in _STORED},
        )


def _approver(call: Call, by: str) -> str:
    """A certificate is no person. The console vouches for its logins; any other caller's claim names the caller too."""
    if not by:
        raise InputError("by: name the person who answers for this block")
    return checked_name("by", by) + ("" if call.caller.role is Role.SERVICE else f" via {call.caller.name}")


def _before(token: str) -> Any:
    if not 0 <= int(token) < 1 << 63:
        raise ValueError
    return blocks.c.position < int(token)


class Blocks:
    def __init__(self, database: Database, protected: Protected) -> None:
        self._database, self._protected = database, protected

    @contextmanager
    def _changing(self, site: str) -> Iterator[Register]:
        with self._database.write() as connection:
            yield Register(connection, site)

    def _block(self, site: str, id: str) -> pb.Block:
        with self._database.read() as connection:
            [block] = _messages(connection, site, [Register(connection, site, changing=False).get(id)])
        return block

    @allow(*READERS)
    def ListBlocks(self, request: pb.ListBlocksRequest, call: Call) -> pb.ListBlocksResponse:
        site = call.site(request.site)
        if not set(request.states) <= set(STATES):
            raise InputError(f"states: each is one of {', '.join(STATES)}")
        query = blocks.select().filter_by(site=site).order_by(blocks.c.position.desc())
        if request.states:
            query = query.where(blocks.c.state.in_(set(request.states)))
        if request.incident:
            query = query.filter_by(incident=checked_name("incident", request.incident))
        with self._database.read() as connection:
            rows, token = page(connection, query, request, _before, lambda row: str(row.position))
            return pb.ListBlocksResponse(blocks=_messages(connection, site, rows), next_page_token=token)

    @allow(*READERS)
    def GetBlock(self, request: pb.GetBlockRequest, call: Call) -> pb.GetBlockResponse:
        return pb.GetBlockResponse(block=self._block(call.site(request.site), request.id))

    @allow(*WRITERS)
    def ProposeBlock(self, request: pb.ProposeBlockRequest, call: Call) -> pb.ProposeBlockResponse:
        site, scope, reason = call.site(request.site), Scope.of(request.scope), checked_reason(request.reason)
        facts = {"reason": reason, "protected": bool(self._protected(site, [scope.source])), "proven": False}
        with self._database.write() as connection:
            register, incident = Register(connection, site), request.incident
            if incident and revisions.current(connection, site, checked_name("incident", incident)) is None:
                raise NotFoundError(f"incident: there is no incident {incident}")
            if refusal := register.policy.exemption(scope.source):
                raise PreconditionError(refusal)
            seconds = checked_seconds(request.seconds or register.policy.seconds)
            by = acting(call, request.by)
            row = register.propose(scope, incident, by, note="it was proposed by hand", seconds=seconds, **facts)
        return pb.ProposeBlockResponse(block=self._block(site, row.id))

    @allow(*WRITERS)
    def ApproveBlock(self, request: pb.ApproveBlockRequest, call: Call) -> pb.ApproveBlockResponse:
        site = call.site(request.site)
        by, proposal = _approver(call, request.by), self._block(site, request.id)
        protected = proposal.protected or bool(self._protected(site, [proposal.scope.source]))
        with self._changing(site) as register:
            row = register.get(request.id)
            register.start(row, by, checked_seconds(request.seconds or row.seconds))
            register.amend(row, protected=protected)
        return pb.ApproveBlockResponse(block=self._block(site, request.id))

    @allow(*WRITERS)
    def UndoBlock(self, request: pb.UndoBlockRequest, call: Call) -> pb.UndoBlockResponse:
        site = call.site(request.site)
        with self._changing(site) as register:
            register.undo(register.get(request.id), acting(call, request.by))
        return pb.UndoBlockResponse(block=self._block(site, request.id))

    @allow(*WRITERS)
    def LiftAllBlocks(self, request: pb.LiftAllBlocksRequest, call: Call) -> pb.LiftAllBlocksResponse:
        with self._changing(call.site(request.site)) as register:
            return pb.LiftAllBlocksResponse(lifted=register.lift_all(acting(call, request.by)))

    @allow(*READERS)
    def GetBlockPolicy(self, request: pb.GetBlockPolicyRequest, call: Call) -> pb.GetBlockPolicyResponse:
        site = call.site(request.site)
        with self._database.read() as connection:
            register, version = Register(connection, site, changing=False), version_of(connection, site)
            counts = {state: register.count(state) for state in (ACTIVE, PROPOSED)}
            reply = pb.GetBlockPolicyResponse(policy=register.policy.message(), **counts)  # type: ignore[arg-type]
            for row in gateways.listed(connection, site):
                in_step = gateways.has_applied(row, version)
                reply.gateways.add(name=row.name, heard_at=row.heard_at, problem=row.problem, in_step=in_step)
        return reply

    @allow(*WRITERS)
    def UpdateBlockPolicy(self, request: pb.UpdateBlockPolicyRequest, call: Call) -> pb.UpdateBlockPolicyResponse:
        with self._changing(call.site(request.site)) as register:
            lifted = register.adopt(register.policy.changed(request), acting(call, request.by))
            return pb.UpdateBlockPolicyResponse(policy=register.policy.message(), lifted=lifted)
