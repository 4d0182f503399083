import json
import random
import re
import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.console.consoles import ON_BOTH_DATABASES, incident
from tests.outside.traffic import scanned, ward
from wardwatch.console import history, queue
from wardwatch.incident import Severity
from wardwatch.ledger.proofs import check_proof
from wardwatch.runtime import revisions
from wardwatch.runtime.tables import incident_parties, incidents, now
from wardwatch.v1 import incidents_pb2

pytestmark = ON_BOTH_DATABASES
START = datetime(2026, 3, 1, tzinfo=UTC)
STANDINGS = [("new", None), ("acknowledged", None), ("closed", "true_positive"), ("closed", "false_positive")]


def stamp(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def found(visitor, **wanted):
    return [one["id"] for one in visitor.api("GET", "/incidents", params=wanted)["incidents"]]


@pytest.fixture(scope="module")
def crowd(console):
    chance, site, everyone = random.Random(3), console.site(), []
    for _ in range(60):
        status, verdict = chance.choice(STANDINGS)
        fields = {
            "id": chance.randbytes(8).hex(),
            "severity": chance.choice(list(Severity)),
            "category": chance.choice(["recon", "dos"]),
            "first_seen": stamp(START + timedelta(hours=chance.randrange(20))),  # Many share a time.
            "sources": [{"ip": chance.choice(["10.0.0.1", "10.0.0.11"]), "mac": None}],
            "targets": [{"ip": chance.choice(["10.0.0.2", "10.0.0.22"]), "mac": None}],
            "summary": chance.choice(["Pump flooded", "pump at 100%", "Größe"]),
            "status": status,
            "verdict": verdict,
            "assignee": chance.choice([None, "day", "night"]),
        }
        site.report(**fields)
        everyone.append(fields)
    return site, everyone


def matches(one, wanted):
    addresses = [one["sources"][0]["ip"], one["targets"][0]["ip"]]
    began = datetime.fromisoformat(one["first_seen"])
    return (
        all(t in addresses if t[:3] == "10." else t.casefold() in one["summary"].casefold() for t in wanted.q.split())
        and (
            wanted.status in ("all", one["status"], one["verdict"]) or (wanted.status == "open" and not one["verdict"])
        )
        and one["severity"].rank >= wanted.min_severity.rank
        and wanted.category in ("", one["category"])
        and wanted.assignee in ("", one["assignee"] or "-")
        and (wanted.since or START) <= began < (wanted.until or now())
    )


MOMENTS = st.none() | st.integers(0, 20).map(lambda hours: START + timedelta(hours=hours))


@given(
    wanted=st.builds(
        queue.Wanted,
        q=st.sampled_from(["", "", "PUMP", "%", "_", "GRÖSSE", "10.0.0.1", "10.0.0.1 10.0.0.2", "pump 10.0.0.22"]),
        status=st.sampled_from(["all", "all", *queue.STATES]),
        min_severity=st.sampled_from(Severity),
        category=st.sampled_from(["", "dos"]),
        assignee=st.sampled_from(["", "", "-", "day"]),
        since=MOMENTS,
        until=MOMENTS,
        sort=st.sampled_from(["newest", "severity"]),
        page_size=st.sampled_from([3, 7]),
    ),
    searched=st.sampled_from([4, 1000]),
)
def test_paging_gives_exactly_what_a_plain_filter_gives(console, crowd, wanted, searched):
    (site, everyone), listed, token = crowd, [], None
    with pytest.MonkeyPatch.context() as patch, console.database.read() as connection:
        patch.setattr(queue, "SEARCHED", searched)
        patch.setattr(queue, "SEARCHED_OF_PARTY", searched)
        while token != "":
            page = queue.find(connection, site.name, queue.Wanted(**vars(wanted) | {"page_token": token or ""}))
            listed, token = listed + page["incidents"], page["next_page_token"]
    by_severity = wanted.sort == "severity" and not wanted.q
    expected = [one for one in everyone if matches(one, wanted)]
    expected.sort(key=lambda one: (one["severity"].rank * by_severity, one["first_seen"], one["id"]), reverse=True)
    assert [one["id"] for one in listed] == [one["id"] for one in expected]


def test_a_search_that_stops_early_says_where(crowd, monkeypatch):
    monkeypatch.setattr(queue, "SEARCHED", 10)
    text = crowd[0].viewer.get("/incidents?status=all&q=nowhere").text
    assert all(part in text for part in ("No incident matches so far", "gone back to 2026-03-01", "Search older"))


def test_the_api_gives_the_incidents_of_scan(site):
    site.sensor.send_flows("ward", [ward()], ordered=True)
    listed = {one["id"]: one for one in site.viewer.api("GET", "/incidents")["incidents"]}
    expected = {one.id: json.loads(json.dumps(one.as_json())) for one in scanned(site.name)}
    assert {id: {name: listed[id][name] for name in one} for id, one in expected.items()} == expected
    assert listed.keys() == expected.keys()


def test_addresses_and_macs_are_found_however_they_are_written(site):
    one = site.report(sources=[{"ip": "fd00::a", "mac": "02:00:00:00:0a:0b"}])
    site.report(targets=[{"ip": "10.0.0.200", "mac": None}])
    for text in (
        "FD00:0::A",
        "02-00-00-00-0A-0B",
        "0200.0000.0a0b",
        " 10[.]0[.]0[.]20 ",
        "::ffff:10.0.0.20",
        one.upper(),
    ):
        assert found(site.viewer, q=text) == [one], text


def test_a_shift_on_one_incident_makes_a_timeline_and_a_proof(site):
    one, analyst = site.report(), site.analyst
    steps = [{"status": "acknowledged"}, {"assignee": analyst.name}, {"comment": " Rang\r\nthe ward "}]
    for step in (*steps, {"status": "acknowledged"}, {"verdict": "false_positive"}):
        latest = analyst.api("PATCH", f"/incidents/{one}", step)
    assert (latest["status"], latest["verdict"], latest["revision"]) == ("closed", "false_positive", 5)
    assert (found(analyst, status="open"), found(analyst, q="rang", assignee=analyst.name)) == ([], [one])
    site.report(id=one, packets=900)
    assert analyst.api("GET", f"/incidents/{one}")["verdict"] == "false_positive"
    site.report(id=one, packets=9000, severity="high")
    assert found(analyst, status="new") == [one]
    assert [(event["by"], event["text"]) for event in analyst.api("GET", f"/incidents/{one}/timeline")] == [
        ("icu", "raised it as medium"),
        (analyst.name, "acknowledged it"),
        (analyst.name, f"assigned it to {analyst.name}"),
        (analyst.name, "Rang\nthe ward"),
        (analyst.name, "closed it as a false alarm"),
        ("icu", "changed its severity from medium to high"),
        ("icu", "reopened it, since it grew more severe"),
    ]
    proven = check_proof(site.viewer.get(f"/api/incidents/{one}/proof").text)
    assert (proven.incident["packets"], proven.incident["comments"][0]["by"]) == (9000, analyst.name)


def test_in_a_long_history_a_person_is_not_named_for_a_sensors_change(site, monkeypatch):
    monkeypatch.setattr(history, "READ", 4)
    one = site.report()
    site.report(id=one, severity="high")
    site.analyst.api("PATCH", f"/incidents/{one}", {"status": "acknowledged"})
    for packets in range(5):
        site.report(id=one, severity="high", packets=packets)
    events = site.analyst.api("GET", f"/incidents/{one}/timeline")
    told = [(event["by"], event["kind"]) for event in events]
    assert told == [("icu", "opened"), ("icu", "grew"), (site.analyst.name, "acknowledged")]


def test_no_block_is_prepared_for_an_address_that_is_probably_forged(site):
    crowd = [{"ip": f"203.0.113.{number}", "mac": "02:00:00:00:00:01"} for number in range(20)]
    kinds = {}, {"category": "spoofing"}, {"category": "ddos", "sources": crowd, "source_count": 900}
    pages = [site.analyst.get(f"/incidents/{site.report(**kind)}").text for kind in kinds]
    filled = [re.findall(r'name="source" type="text" value="(.*?)"', page) for page in pages]
    assert filled == [["10.0.0.66", "10.0.0.66"], ["", "02:00:00:00:00:66"], ["", ""]]  # to block, and to allow
    assert "The next 15 of 900" in pages[2] and "02:00:00:00:00:01" in pages[2]


def test_a_bad_change_names_its_field_and_changes_nothing(site):
    one = site.report()
    for field, change in (
        ("verdict", {"status": "closed"}),
        ("verdict", {"status": "new", "verdict": "true_positive"}),
        ("assignee", {"assignee": site.viewer.name}),
        ("assignee", {"assignee": site.console.site().analyst.name}),
        ("comment", {"status": "acknowledged", "comment": "  "}),
        ("comment", {"comment": "a\0b"}),
        ("severity", {"severity": "low"}),
    ):
        assert site.analyst.api("PATCH", f"/incidents/{one}", change, status=400)["detail"].startswith(field)
    assert site.analyst.api("GET", f"/incidents/{one}")["revision"] == 1


def test_comments_made_at_once_are_all_kept(site):
    one, analyst = site.report(), site.analyst
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda text: analyst.api("PATCH", f"/incidents/{one}", {"comment": text}), "abcdefgh"))
    assert sorted(note["text"] for note in analyst.api("GET", f"/incidents/{one}")["comments"]) == list("abcdefgh")


def test_a_certificate_triages_only_under_its_own_name(site):
    stub = site.client.stub(incidents_pb2.DESCRIPTOR.services_by_name["IncidentService"])
    reply = stub.TriageIncident(incidents_pb2.TriageIncidentRequest(id=site.report(), comment="Seen", by="another"))
    assert [(note.by, note.text) for note in reply.incident.comments] == [("tester", "Seen")]


def test_the_summary_counts_what_is_stored_after_changes_and_erasure(console, site):
    ids = [site.report(first_seen=stamp(now() - timedelta(days, hours=1 if days else 0))) for days in (0, 3, 3, 10, 50)]
    site.report(id=ids[1], first_seen=stamp(now() - timedelta(2)), category="dos", severity="critical")
    site.analyst.api("PATCH", f"/incidents/{ids[0]}", {"verdict": "true_positive"})
    summary = site.viewer.api("GET", "/summary?days=7")
    assert (summary["incidents"], summary["period_before"], len(summary["by_day"])) == (3, 1, 7)
    assert (summary["by_category"], summary["by_state"]) == ({"recon": 2, "dos": 1}, {"new": 2, "true_positive": 1})
    assert summary["by_severity"] == {"critical": 1, "high": 0, "medium": 2, "low": 0}
    site.events()
    with console.database.write() as connection:
        connection.execute(incidents.update().filter_by(site=site.name).values(updated_at=START))
        assert revisions.erase(connection, START + timedelta(1)) == 5
        assert +queue.tally(connection, site.name) == Counter()
        assert connection.execute(incident_parties.select().filter_by(site=site.name)).all() == []


def test_incidents_of_an_earlier_release_become_searchable(console, site, monkeypatch):
    one = secrets.token_hex(8)
    with console.database.write() as connection:
        with monkeypatch.context() as patch:
            patch.setattr(revisions.incident_index, "update", lambda *_: None)
            patch.setattr(revisions.incident_index, "words", lambda _: None)
            revisions.revise(connection, incident(site.name, id=one), "icu")
        assert [row["id"] for row in queue.find(connection, site.name, queue.Wanted())["incidents"]] == [one]
        assert (revisions.index_older(connection), revisions.index_older(connection)) == (1, 0)
        assert queue.tally(connection, site.name).total() == 1
    assert found(site.viewer, q="10.0.0.66") == found(site.viewer, q="scanned") == [one]
