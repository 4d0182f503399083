from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from itertools import islice

import pytest

from tests.outside.traffic import scanned, ward
from wardwatch.incident import Severity
from wardwatch.ingest import upkeep
from wardwatch.ingest.tables import checkpoints, streams, views
from wardwatch.knowledge import inventory
from wardwatch.runtime import revisions
from wardwatch.runtime.errors import NotFoundError, RefusalError
from wardwatch.runtime.tables import now
from wardwatch.v1 import incidents_pb2 as pb

API = pb.DESCRIPTOR.services_by_name["IncidentService"]


@pytest.fixture
def stored(admin):
    admin.send_flows("ward", [ward()], ordered=True)
    return list(admin.incidents())


def edit(services, incident, **changes):
    with services.host.runtime.database.write() as connection:
        revisions.revise(connection, incident.as_json() | changes, "analyst")


def test_pages_skip_and_repeat_nothing_even_between_equal_times(services, admin, stored):
    for number in range(5):
        edit(services, stored[0], id=f"copy{number}")
    ids, request = [], pb.ListIncidentsRequest(page_size=2)
    while not ids or request.page_token:
        reply = admin.stub(API).ListIncidents(request)
        ids += [incident.id for incident in reply.incidents]
        request.page_token = reply.next_page_token
    assert ids == [incident.id for incident in admin.incidents()]
    assert len(set(ids)) == len(stored) + 5


def test_lists_filter_by_severity_and_time(services, admin, stored):
    edit(services, stored[0], severity="critical")
    assert [incident.id for incident in admin.incidents(Severity.CRITICAL)] == [stored[0].id]
    latest = max(incident.last_seen for incident in stored)
    assert {incident.last_seen for incident in admin.incidents(since=latest)} == {latest}
    assert list(admin.incidents(since=latest + timedelta(seconds=1))) == []


def test_a_watch_resumes_from_its_cursor_across_a_restart(services, admin, stored):
    with closing(admin.watch()) as watch, ThreadPoolExecutor() as pool:
        seen = list(islice(watch, len(stored)))
        assert {incident.id for _, incident in seen} == {incident.id for incident in stored}
        waiting = pool.submit(next, watch)
        services.stop()
        services.start()
        edit(services, stored[0], summary="changed")
        assert waiting.result(60)[1].summary == "changed"
    with closing(admin.watch(seen[-1][0])) as watch:
        assert next(watch)[1].summary == "changed"


@pytest.mark.parametrize(
    "request_",
    [
        {"page_size": 1001},
        {"page_token": "zz"},
        {"page_token": "00"},
        {"min_severity": "dire"},
        {"since": {"seconds": 2**60}},
    ],
)
def test_a_bad_list_request_names_its_field(admin, request_):
    with pytest.raises(RefusalError, match=f"^{next(iter(request_))}:"):
        admin.stub(API).ListIncidents(pb.ListIncidentsRequest(**request_))


def test_a_cursor_from_another_database_is_refused(admin):
    with pytest.raises(RefusalError, match=r"^cursor:"):
        next(admin.watch(2**63))


def test_a_critical_target_raises_the_severity(admin):
    flood = max(scanned(admin.site), key=lambda incident: incident.packets)
    admin.set_criticality(flood.targets[0].ip, "critical")
    admin.send_flows("ward", [ward()], ordered=True)
    assert admin.incident(flood.id).severity.rank == flood.severity.rank + 1


def test_retention_leaves_tombstones_and_rated_devices_only(services, admin, stored):
    database = services.host.runtime.database
    admin.set_criticality("10.9.9.9", "high")
    upkeep.retain(database, days=1)
    assert list(admin.incidents()) == stored
    upkeep.retain(database, days=0)
    with pytest.raises(NotFoundError):
        admin.incident(stored[0].id)
    with database.write() as connection:
        inventory.forget(connection, now())
        assert {revision.body for revision in revisions.history(connection)} == {None}
        assert [connection.execute(table.select()).all() for table in (streams, checkpoints, views)] == [[], [], []]
    assert [device.ip for device in admin.devices()] == ["10.9.9.9"]
