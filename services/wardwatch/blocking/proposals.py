"""From an incident's suspects to proposals, and to blocks where no person is needed."""

from datetime import datetime
from typing import Any

from wardwatch.blocking.register import ACTIVE, EXPIRED, LIFTED, PROPOSED, REJECTED, WITHDRAWN, Register, scope_of
from wardwatch.firewall.scope import Scope
from wardwatch.runtime.tables import now


def consider(register: Register, incident: dict[str, Any], scope: Scope, proven: bool, protected: bool) -> None:
    """Called whenever the incident changes, also in a replay and by a second sensor, so it repeats nothing."""
    policy, last_seen = register.policy, datetime.fromisoformat(incident["last_seen"])
    earlier = register.where(incident=incident["id"], source=scope.source)
    if policy.exemption(scope.source) or any(row.state in (LIFTED, REJECTED) for row in earlier):
        return
    if any(row.state == EXPIRED and row.ended_at >= last_seen and scope_of(row).covers(scope) for row in earlier):
        return
    if any(scope_of(row).covers(scope) for row in register.where(source=scope.source, state=ACTIVE)):
        return
    note = policy.need_of_person(protected, proven, last_seen, now()) or policy.obstacle(register.count(ACTIVE))
    facts = {"note": note, "proven": proven, "protected": protected}
    waiting = next((row for row in earlier if row.state == PROPOSED and not row.proposed_by), None)
    # A proposal only widens, or one that wavers would be withdrawn under its reader every second.
    if waiting and not (scope_of(waiting).covers(scope) if note else scope_of(waiting) == scope):
        register.end(waiting, WITHDRAWN, "the attack has changed, and another proposal takes this one's place")
        waiting = None
    if waiting is None:
        reason = incident["summary"]
        waiting = register.propose(scope, incident["id"], None, reason=reason, seconds=policy.seconds, **facts)
    elif any(getattr(waiting, name) != value for name, value in facts.items()):
        register.amend(waiting, **facts)
    if not note:
        register.start(waiting, None, policy.seconds)
