"""The safety rules, through the services and on both databases."""

import json
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.blocking.calls import Blocking
from tests.outside.attacks import INSIDER, OUTSIDER, guessing, port_scan, syn_flood, together
from tests.outside.traffic import Call, cut, ward
from tests.outside.waiting import until
from tests.traffic.packets import SERVER
from wardwatch.blocking import policy, register, upkeep
from wardwatch.blocking.tables import blocks
from wardwatch.runtime.errors import NotFoundError, PreconditionError, RefusalError
from wardwatch.runtime.revisions import digest_of
from wardwatch.runtime.tables import now, outbox
from wardwatch.traffic.addresses import ip_halves
from wardwatch.v1 import incidents_pb2, inventory_pb2

INVENTORY = inventory_pb2.DESCRIPTOR.services_by_name["InventoryService"]
INCIDENTS = incidents_pb2.DESCRIPTOR.services_by_name["IncidentService"]


def attack(client, flows):
    client.send_flows(secrets.token_hex(4), cut(flows, 4), ordered=True)
    assert any(incident.severity != "low" for incident in client.incidents()), "the attack was not even found"


def set_protected(client, ip, protected):
    request = inventory_pb2.UpdateDevicesRequest(changes=[{"ip": ip, "protected": protected}])
    client.stub(INVENTORY).UpdateDevices(request)


def test_by_default_a_block_is_only_proposed_and_cannot_be_approved(admin):
    site = Blocking(admin)
    attack(admin, guessing())
    [block] = site.listed()
    assert (block.state, block.note, block.proven) == ("proposed", "blocking is in observe mode", True)
    assert block.description == f"TCP from {OUTSIDER} to port 22 on {SERVER}"
    assert block.rule.endswith(f"{{ {OUTSIDER} . {SERVER} . tcp . 22 timeout 3600s }}")
    with pytest.raises(PreconditionError, match="observe"):
        site.approve(block)
    assert site.in_force() == []


def test_approve_mode_waits_for_a_named_person(admin):
    site = Blocking(admin, mode="approve")
    attack(admin, guessing())
    [block] = site.listed()
    with pytest.raises(RefusalError, match="name the person"):
        site.approve(block, by="")
    assert site.in_force() == []
    assert site.approve(block).approved_by == "analyst via tester"
    assert site.in_force() == [OUTSIDER]


def test_enforce_mode_blocks_a_proven_outsider_in_the_incidents_own_transaction(admin):
    site, call = Blocking(admin, mode="enforce"), Call(admin)
    for sequence, flows in enumerate(cut(guessing(), 30), 1):
        call.send(sequence, flows)
        is_alerting = any(incident.severity != "low" for incident in admin.incidents())
        assert site.in_force() == [OUTSIDER] * is_alerting
    call.close()
    [block] = site.listed()
    assert (block.state, block.approved_by, block.incident) == ("active", "", next(admin.incidents()).id)


@pytest.mark.parametrize("mode", policy.MODES)
def test_no_mode_blocks_a_protected_device_without_an_approver(admin, mode):
    site = Blocking(admin, mode=mode)
    attack(admin, guessing(INSIDER))
    [block] = site.listed()
    assert (block.state, block.proven, block.note) == ("proposed", True, "the source is a protected device")
    assert site.in_force() == []


def test_a_device_on_a_public_range_that_nobody_listed_is_protected(admin):
    site, flows = Blocking(admin, mode="enforce"), guessing("198.51.100.7")
    flows["dst_lo"] = ip_halves("198.51.7.20")[1]
    attack(admin, flows)
    assert [(block.state, block.protected) for block in site.listed()] == [("proposed", True)]


def test_a_device_is_blocked_only_while_it_is_marked_unprotected(admin):
    site = Blocking(admin, mode="enforce")
    set_protected(admin, INSIDER, False)
    attack(admin, guessing(INSIDER))
    assert site.in_force() == [INSIDER]
    set_protected(admin, INSIDER, True)
    [block] = until(lambda: site.listed("lifted"))
    assert (block.note, site.in_force()) == ("the source is now protected", [])


@pytest.mark.parametrize("forged", [syn_flood, port_scan])
def test_nothing_is_blocked_automatically_on_packets_that_could_be_forged(admin, forged):
    site = Blocking(admin, mode="enforce")
    attack(admin, forged(OUTSIDER))
    assert {block.note for block in site.listed("proposed")} == {"the source address could be forged"}
    assert site.in_force() == []


def test_a_crowd_and_a_forger_of_arp_get_no_proposal(admin):
    site = Blocking(admin, mode="enforce", evidence_seconds=0)
    attack(admin, ward())
    category = {incident.id: incident.category for incident in admin.incidents()}
    proposed = {category[block.incident] for block in site.listed()}
    assert {"ddos", "spoofing"} <= set(category.values()) - proposed
    assert "recon" in proposed


@pytest.mark.parametrize("hours", [-24, 24])
def test_an_old_capture_or_a_wrong_clock_blocks_nothing(admin, hours):
    site = Blocking(admin, mode="enforce")
    attack(admin, guessing(end=int(time.time()) + 3600 * hours))
    [block] = site.listed()
    assert block.state == "proposed" and "a clock is wrong" in block.note


def test_nobody_can_block_a_source_on_the_never_block_list(admin):
    site = Blocking(admin, mode="enforce")
    active, waiting = site.block(OUTSIDER), site.propose(OUTSIDER)
    assert site.policy(add_never_block=[{"network": "203.0.113.0/24", "reason": "the broker"}]).lifted == 1
    assert (site.get(active).state, site.get(waiting).state) == ("lifted", "withdrawn")
    for spelling in (OUTSIDER, f"::ffff:{OUTSIDER}"):
        with pytest.raises(PreconditionError, match="never-block list: the broker"):
            site.propose(spelling)
    attack(admin, guessing())
    assert site.listed("proposed", "active") == []


def test_the_cap_holds_against_racing_approvers_and_against_wardwatch(admin):
    site = Blocking(admin, mode="enforce", max_active=3)
    with ThreadPoolExecutor(8) as pool:
        attempts = [pool.submit(site.approve, one) for one in [site.propose(f"192.0.2.{n}") for n in range(8)]]
    assert sum(isinstance(attempt.exception(), PreconditionError) for attempt in attempts) == 5
    attack(admin, guessing())
    assert site.listed()[0].note == "the site has its limit of 3 active blocks"
    with pytest.raises(PreconditionError, match="lift some first"):
        site.policy(max_active=2)
    assert (len(site.in_force()), site.standing().policy.max_active) == (3, 3)


def test_one_switch_lifts_everything_and_keeps_it_lifted(admin):
    site = Blocking(admin, mode="enforce")
    site.block(INSIDER)
    attack(admin, guessing())
    assert site.lift_all() == 2
    attack(admin, guessing("203.0.113.77"))
    assert (site.in_force(), site.standing().policy.mode) == ([], "observe")


def test_leaving_enforce_mode_keeps_only_what_people_approved(admin):
    site = Blocking(admin, mode="enforce")
    site.block(INSIDER)
    attack(admin, guessing())
    assert (site.policy(mode="approve").lifted, site.in_force()) == (1, [INSIDER])


def test_an_undone_block_does_not_come_back_while_its_attack_goes_on(admin):
    site, call, (early, late) = Blocking(admin, mode="enforce"), Call(admin), cut(guessing(sessions=240), 2)
    call.send(1, early)
    assert site.undo(*site.listed("active")).state == "lifted"
    call.send_rest([early, late], 1)
    assert [block.state for block in site.listed()] == ["lifted"]


def test_a_false_verdict_lifts_an_automatic_block(admin):
    site = Blocking(admin, mode="enforce")
    attack(admin, guessing())
    [block] = site.listed("active")
    admin.stub(INCIDENTS).TriageIncident(
        incidents_pb2.TriageIncidentRequest(id=block.incident, verdict="false_positive")
    )
    until(lambda: site.get(block).note == "its incident was closed as false")
    assert site.in_force() == []


def test_a_second_sensor_neither_doubles_a_block_nor_renews_an_expired_one(admin):
    site, flows = Blocking(admin, mode="enforce", seconds=1), guessing(end=int(time.time()) - 5)
    attack(admin, flows)
    until(lambda: site.listed("expired"))
    attack(admin, flows)
    assert [block.state for block in site.listed()] == ["expired"]


def test_an_attack_that_outlasts_its_block_is_blocked_again(admin):
    site, call = Blocking(admin, mode="enforce", seconds=1, evidence_seconds=0), Call(admin)
    parts = [guessing(end=int(time.time()) + ahead) for ahead in (-5, 600)]
    call.send(1, parts[0])
    until(lambda: site.listed("expired"))
    call.send_rest(parts, 1)
    assert len(site.listed("active", "expired")) == 2


def test_a_spreading_attack_has_one_proposal_that_widens(admin):
    site, call, start = Blocking(admin), Call(admin), int(time.time()) - 60
    parts = [port_scan(target=f"10.0.0.{20 + n}", end=start + 4 * n) for n in range(7)]
    call.send_rest([together(*parts[:2]), *parts[2:]])
    assert [block.description for block in site.listed("proposed")] == [f"Everything from {INSIDER} to any address"]
    assert site.listed()[-1].description.endswith("to 10.0.0.20 and 10.0.0.21")


def test_every_change_is_recorded_without_an_address(services, admin):
    site = Blocking(admin, mode="approve", add_never_block=[{"network": "10.0.0.1", "reason": "the router"}])
    site.undo(site.block(OUTSIDER))
    with services.host.runtime.database.read() as connection:
        events = connection.execute(outbox.select().filter_by(site=admin.site).order_by("position")).all()
        row = connection.execute(blocks.select().filter_by(site=admin.site)).one()
    assert [(event.payload.get("state"), event.payload["by"]) for event in events] == [
        (None, "tester"),
        ("proposed", "tester"),
        ("active", "analyst via tester"),
        ("lifted", "tester"),
    ]
    assert {event.payload["digest"] for event in events[1:]} == {digest_of(row.salt, row.scope)}
    assert not any(ip in json.dumps([event.payload for event in events]) for ip in (OUTSIDER, "10.0.0.1"))


def test_one_site_cannot_see_or_touch_anothers_blocks(services, admin):
    block, other = Blocking(admin, mode="approve").block(OUTSIDER), Blocking(services.client(), mode="approve")
    assert (other.listed(), other.in_force(), other.lift_all()) == ([], [], 0)
    for call in (other.get, other.approve, other.undo):
        with pytest.raises(NotFoundError):
            call(block)
    assert Blocking(admin).in_force() == [OUTSIDER]


@pytest.mark.parametrize(
    ("field", "most"),
    [("seconds", policy.MAX_SECONDS), ("max_active", policy.MAX_ACTIVE), ("add_never_block", policy.MAX_NEVER)],
)
def test_the_policy_at_and_past_its_limits(admin, field, most):
    def value(size):
        return [{"network": f"fd00::{n:x}", "reason": "x"} for n in range(size)] if "never" in field else size

    site = Blocking(admin, **{field: value(most)})
    with pytest.raises(RefusalError, match=field.removeprefix("add_")):
        site.policy(**{field: value(most + 1)})


def test_past_the_limit_of_proposals_the_oldest_is_withdrawn(admin, monkeypatch):
    monkeypatch.setattr(register, "MAX_PROPOSED", 2)
    site = Blocking(admin)
    proposals = [site.propose(f"192.0.2.{n}") for n in range(3)]
    assert [site.get(one).state for one in proposals] == ["withdrawn", "proposed", "proposed"]


def test_stale_proposals_and_blocks_from_a_wrong_clock_end(services, admin):
    site, database = Blocking(admin, mode="approve"), services.host.runtime.database
    stale, future, sound = site.propose("192.0.2.1"), site.block("192.0.2.2"), site.block("192.0.2.3")
    year = now() + timedelta(365)
    with database.write() as connection:
        connection.execute(blocks.update().filter_by(id=stale.id).values(proposed_at=now() - timedelta(hours=25)))
        connection.execute(blocks.update().filter_by(id=future.id).values(started_at=year, expires_at=year))
    upkeep.expire(database)
    assert [site.get(one).state for one in (stale, future, sound)] == ["expired", "expired", "active"]
    assert "clock has stepped back" in site.get(future).note
