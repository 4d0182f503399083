"""The allowlist of the running services."""

import json

import pytest

from tests.blocking.calls import Blocking
from tests.outside.attacks import INSIDER, OUTSIDER, guessing, port_scan
from tests.outside.installation import environment
from tests.outside.traffic import Call, cut, scanned, ward
from wardwatch.likelihood.allowlist import MAX_ENTRIES, Allowance, Allowlist
from wardwatch.runtime.errors import ExhaustedError, NotFoundError, RefusalError
from wardwatch.runtime.tables import outbox
from wardwatch.scanning import scan
from wardwatch.traffic.model import TrafficModel
from wardwatch.v1 import allowlist_pb2 as pb

API = pb.DESCRIPTOR.services_by_name["AllowlistService"]


def add(client, *sources, reason="a test"):
    entries = [pb.Allowance(source=source, reason=reason) for source in sources]
    return client.stub(API).AddAllowances(pb.AddAllowancesRequest(allowances=entries)).allowances


def listed(client):
    return list(client.stub(API).ListAllowances(pb.ListAllowancesRequest()).allowances)


def remove(client, entry):
    client.stub(API).RemoveAllowance(pb.RemoveAllowanceRequest(id=entry.id))


def test_the_services_suppress_what_scan_does_and_a_replay_counts_nothing_twice(admin):
    source = next(incident.sources[0].ip for incident in scanned(admin.site) if incident.category == "recon")
    add(admin, source)
    suppressed, allowlist = [], Allowlist([Allowance(source, "", (), "a test", id="1")])
    expected = scan([ward()], TrafficModel.load(), admin.site, allowlist, suppressed.append)
    for stream in ("first", "again"):
        admin.send_flows(stream, cut(ward(), 9), ordered=True)
        [entry] = listed(admin)
        assert entry.suppressed_incidents == len(suppressed) > 0
        assert entry.suppressed_packets == sum(case.packets for case in suppressed)
        assert list(admin.incidents()) == expected


def test_an_allowed_source_is_not_blocked_and_alerts_again_once_removed(admin):
    site, [entry], call = Blocking(admin, mode="enforce"), add(admin, OUTSIDER), Call(admin)
    parts = cut(guessing(sessions=240), 2)
    call.send(1, parts[0])
    assert (list(admin.incidents()), site.listed()) == ([], [])
    remove(admin, entry)
    call.send_rest(parts, 1)
    assert ([incident.category for incident in admin.incidents()], site.in_force()) == (["brute_force"], [OUTSIDER])


def test_an_entry_is_for_its_own_site_only(services, admin):
    [entry], other = add(admin, INSIDER), services.client()
    other.send_flows("ward", [port_scan()], ordered=True)
    assert (len(list(other.incidents())), listed(other)) == (1, [])
    with pytest.raises(NotFoundError):
        remove(other, entry)


def test_changes_are_all_or_none_keep_counts_and_are_recorded_without_addresses(services, admin):
    with pytest.raises(RefusalError, match="nonsense"):
        add(admin, OUTSIDER, "nonsense")
    [first] = add(admin, INSIDER)
    admin.send_flows("ward", [port_scan()], ordered=True)
    assert add(admin, INSIDER)[0].id == first.id
    [second] = add(admin, f"{INSIDER}/32", reason="a\x1b[2J better\0\nreason")
    assert listed(admin) == [second]
    assert (second.reason, second.suppressed_packets, second.added_by) == ("a[2J better reason", 300, "tester")
    with services.host.runtime.database.read() as connection:
        events = [
            row.payload for row in connection.execute(outbox.select().filter_by(site=admin.site).order_by("position"))
        ]
    assert [event["change"] for event in events] == ["added", "removed", "added"]
    assert INSIDER not in json.dumps(events)


@pytest.mark.slow
def test_a_site_at_and_past_the_limit(admin):
    assert len(add(admin, *(f"fd00::{number:x}" for number in range(1, MAX_ENTRIES)), INSIDER)) == MAX_ENTRIES
    with pytest.raises(ExhaustedError, match="at most 5,000"):
        add(admin, OUTSIDER)
    admin.send_flows("ward", [port_scan()], ordered=True)
    assert list(admin.incidents()) == []


@pytest.mark.parametrize("services", ["sqlite"], indirect=True)
def test_the_commands(wardwatch, admin, tmp_path):
    def allowlist(*arguments, **options):
        variables = environment(tmp_path, credentials=admin.credentials.folder)
        return wardwatch("allowlist", *arguments, env=variables, cwd=tmp_path, **options).stdout

    id = allowlist("add", INSIDER, "--category", "recon", "--reason", "The scanner").strip()
    [entry] = listed(admin)
    assert round((entry.expires.seconds - entry.added_at.seconds) / 86_400) == 90
    allowlist("export", "list.csv")
    allowlist("remove", id)
    assert listed(admin) == []
    assert "The scanner" in allowlist("import", "list.csv")
    assert listed(admin)[0].expires == entry.expires
