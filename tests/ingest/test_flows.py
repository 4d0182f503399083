import dataclasses
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadtest.traffic import flood
from tests.outside.traffic import Call, cut, scanned, ward
from tests.outside.waiting import until
from wardwatch.client.uplink import API
from wardwatch.ingest.tables import streams
from wardwatch.runtime import outbox
from wardwatch.runtime.errors import AbortedError, PreconditionError
from wardwatch.runtime.flow_columns import to_columns
from wardwatch.runtime.identity import Role
from wardwatch.runtime.tables import now
from wardwatch.traffic.records import FLOW, blank
from wardwatch.v1 import flows_pb2 as pb

VICTIM, START = 10 << 24 | 20, 1_700_000_000


def events(services):
    with services.host.runtime.database.read() as connection:
        return outbox.head(connection)


@settings(max_examples=3)
@given(cuts=st.lists(st.floats(0, 1), max_size=12))
def test_the_incidents_are_those_of_scan_however_the_flows_are_cut(services, cuts):
    client = services.client()
    client.send_flows("ward", np.split(ward(), sorted(int(at * len(ward())) for at in cuts)), ordered=True)
    assert list(client.incidents()) == scanned(client.site)


def test_sending_again_changes_nothing_even_under_another_name(services, admin):
    admin.send_flows("ward", cut(ward(), 5), ordered=True)
    before = events(services)
    admin.send_flows("ward", cut(ward(), 5), ordered=True)
    services.client(admin.site, Role.SENSOR, "second").send_flows("other", cut(ward(), 7), ordered=True)
    assert events(services) == before
    assert list(admin.incidents()) == scanned(admin.site)


def test_a_sensor_that_saw_only_the_end_of_an_attack_does_not_double_it(services, admin):
    flows = flood(VICTIM, START, START + 8)
    services.client(admin.site, Role.SENSOR, "late").send_flows("ward", [flows[len(flows) // 2 :]], ordered=True)
    [partial], [whole] = admin.incidents(), scanned(admin.site, flows)
    admin.send_flows("ward", [flows], ordered=True)
    assert partial.id != whole.id
    assert list(admin.incidents()) == [dataclasses.replace(whole, id=partial.id)]


def test_the_same_attack_on_another_day_is_another_incident(admin):
    for day in range(2):
        admin.send_flows(f"day {day}", [flood(VICTIM, START + day * 86_400, START + day * 86_400 + 4)])
    assert len(list(admin.incidents())) == 2


def test_a_new_holder_fences_the_old_one_and_replays_without_new_revisions(services, admin):
    batches, first = cut(ward(), 12), Call(admin)
    for sequence, flows in enumerate(batches[:9], 1):
        status = first.send(sequence, flows)
        if sequence == 3:
            first.checkpoint()
    assert (status.stored, status.checkpoint) == (9, 3)
    before, second = events(services), Call(admin)
    assert second.opened.checkpoint == 3
    with pytest.raises(AbortedError, match="taken this stream over"):
        first.checkpoint()
    for sequence, flows in enumerate(batches[:9], 1):
        second.send(sequence, flows)
    assert events(services) == before
    assert second.send_rest(batches, 9).finished
    assert list(admin.incidents()) == scanned(admin.site)


def test_baselines_survive_a_restart_and_the_loss_of_a_spool(services, admin):
    batches, call = cut(ward(), 6), Call(admin, epoch="old")
    for sequence, flows in enumerate(batches[:3], 1):
        call.send(sequence, flows)
    services.stop()
    services.start()
    call = Call(services.client(admin.site), epoch="new")
    assert call.opened.checkpoint == 0
    call.send_rest(batches[3:])
    assert list(services.client(admin.site).incidents()) == scanned(admin.site)


def test_a_database_that_is_behind_the_spool_takes_what_is_left(admin):
    call = Call(admin, oldest=40)
    assert call.send(40, ward()[:10]).stored == 40
    call.close()


def test_a_quiet_link_closes_its_window(admin):
    call, flows = Call(admin), flood(VICTIM, START, START + 4)
    call.send(1, flows, complete_before={"seconds": START + 3})
    assert list(admin.incidents()) != scanned(admin.site, flows)
    call.send(2, flows[:0], complete_before={"seconds": START + 4})
    assert list(admin.incidents()) == scanned(admin.site, flows)
    call.close()


def test_a_batch_in_any_order_is_sorted(admin):
    _, firsts = np.unique(ward()["time"], return_index=True)
    flows = ward()[firsts][:60_000]
    admin.send_flows("log", [np.random.default_rng(0).permutation(flows)])
    assert list(admin.incidents()) == scanned(admin.site, flows)


def test_a_finished_stream_takes_no_more(admin):
    Call(admin).send_rest([ward()[:10]])
    call = Call(admin)
    assert call.opened.finished
    with pytest.raises(PreconditionError, match="ended with batch 1"):
        call.send(2, ward()[:10])


def test_a_stalled_service_stops_reading_and_then_catches_up(services, admin):
    columns, taken = to_columns(blank(FLOW, 10_000)), []

    def heedless():
        yield pb.SendFlowsRequest(open={"stream": "fast"})
        stalled.wait()
        for sequence in range(1, 41):
            taken.append(sequence)
            yield pb.SendFlowsRequest(batch={"sequence": sequence, "columns": columns})
            yield pb.SendFlowsRequest(poll={"checkpoint": sequence == 1})

    stalled = threading.Event()
    responses = admin.stub(API).SendFlows(heedless())
    next(responses)
    with services.host.runtime.database.write() as connection:
        connection.execute(streams.update().values(heard_at=now()))
        stalled.set()
        until(lambda: taken)
        time.sleep(1)
        assert len(taken) < 10
    assert {response.stored for response in responses} == set(range(1, 41))
