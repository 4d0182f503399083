"""The stated limits of the API: the most is taken, and one more gets a clear refusal."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tests.blocking.calls import GATEWAYS, Blocking
from tests.outside.attacks import port_scan
from tests.outside.bundles import table_bundle, twin
from tests.outside.installation import Embedded
from tests.outside.traffic import Call
from tests.outside.waiting import until
from wardwatch.blocking import gateways
from wardwatch.ingest import leases
from wardwatch.ingest.incidents import MAX_WATCHES
from wardwatch.ingest.records import MAX_RECORDS
from wardwatch.runtime.errors import ExhaustedError, RefusalError
from wardwatch.runtime.flow_columns import MAX_FLOWS
from wardwatch.runtime.paging import MAX_PAGE
from wardwatch.traffic.records import FLOW, blank
from wardwatch.v1 import blocks_pb2, incidents_pb2
from wardwatch.v1 import flows_pb2 as pb
from wardwatch_models import Bundle, archive
from wardwatch_models.bundle import DETECTOR

INCIDENTS = incidents_pb2.DESCRIPTOR.services_by_name["IncidentService"]
MESSAGE = 16 << 20


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("home")) as services:
        yield services


def flows(admin, count):
    call = Call(admin, f"stream {count}")
    assert call.send_rest([blank(FLOW, count)]).finished


def name(admin, length):
    Call(admin, "x" * length).close()


def page(admin, size):
    admin.stub(INCIDENTS).ListIncidents(incidents_pb2.ListIncidentsRequest(page_size=size))


def records(admin, count):
    admin.promote(admin.push_bundle(table_bundle().content).model)
    columns = {column: [50] * count for column in ("pulse", "load", "jitter", "rate")} | {"flags": ["e"] * count}
    assert len(admin.score(columns)) == count


def message(admin, size):
    request = pb.SendFlowsRequest(batch={"sequence": 1, "traceparent": "x" * (size - 12)})
    assert request.ByteSize() == size
    call = Call(admin, f"stream {size}")
    assert call.ask(batch=request.batch).stored == 1
    call.close()


@pytest.mark.parametrize(
    ("attempt", "most", "cause"),
    [
        (flows, MAX_FLOWS, "65,537 flows"),
        (name, leases.MAX_NAME, "1 to 200"),
        (page, MAX_PAGE, "at most 1,000"),
        (records, MAX_RECORDS, "10,001 records"),
        (message, MESSAGE, "larger than max"),
    ],
)
def test_each_size_at_and_past_its_limit(admin, attempt, most, cause):
    attempt(admin, most)
    with pytest.raises(RefusalError, match=cause):
        attempt(admin, most + 1)


@pytest.mark.slow
@pytest.mark.parametrize(("over", "cause"), [(0, "another kind of file"), (1, "a bundle may have 256 MiB")])
def test_an_upload_at_and_past_a_bundles_limit(admin, over, cause):
    with pytest.raises(RefusalError, match=cause):
        admin.push_bundle(bytes(archive.MAX_BYTES + over))


def test_a_bundle_whose_graph_has_no_bound_is_not_even_stored(admin):
    members = archive.unpack(twin("loop").content)
    looping = Bundle(archive.pack(members | {DETECTOR: members[DETECTOR].replace(b"Relu", b"Loop")}))
    with pytest.raises(RefusalError, match="the operator 'Loop'"):
        admin.push_bundle(looping.content)
    assert len(admin.bundles()) == 1


def test_a_sensors_unfinished_streams_at_and_past_the_limit(admin, monkeypatch):
    monkeypatch.setattr(leases, "MAX_UNFINISHED", 3)
    for length in (1, 2, 3, 3):
        name(admin, length)
    with pytest.raises(ExhaustedError, match="3 unfinished streams"):
        name(admin, 4)


def sync(client, host, **fields):
    return client.stub(GATEWAYS).SyncBlocks(blocks_pb2.SyncBlocksRequest(host=host, **fields), timeout=300)


def test_a_sites_gateways_at_and_past_the_limit(admin):
    for number in range(gateways.MAX_GATEWAYS):
        sync(admin, f"host-{number}")
    with pytest.raises(ExhaustedError, match="at most 200 gateways"):
        sync(admin, "one-more")
    assert len(Blocking(admin).standing().gateways) == gateways.MAX_GATEWAYS


def test_waiting_gateways_and_watches_at_and_past_their_limits_leave_room_for_other_calls(admin, monkeypatch):
    monkeypatch.setattr(gateways, "WAIT_SECONDS", 300)
    site = Blocking(admin, mode="approve")
    admin.send_flows("attack", [port_scan()])
    with ThreadPoolExecutor(gateways.MAX_WAITING) as pool, ExitStack() as stack:
        waiting = [pool.submit(sync, admin, f"host-{n}", version=0) for n in range(gateways.MAX_WAITING)]
        stack.callback(site.block, "192.0.2.1")
        until(lambda: len(site.standing().gateways) == gateways.MAX_WAITING)
        with pytest.raises(ExhaustedError, match="limit of 64 gateways"):
            sync(admin, "one-more")

        def watch():
            next(
                stack.enter_context(
                    closing(admin.stub(INCIDENTS).WatchIncidents(incidents_pb2.WatchIncidentsRequest()))
                )
            )

        for _ in range(MAX_WATCHES):
            watch()
        with pytest.raises(ExhaustedError, match="limit of 100 watches"):
            watch()
    assert {len(call.result().blocks) for call in waiting} == {1}
