import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.outside.installation import Embedded
from tests.outside.traffic import Call, ward
from wardwatch.client.uplink import API
from wardwatch.runtime.errors import ExhaustedError, RefusalError
from wardwatch.runtime.flow_columns import _RANGES, MAX_FLOWS, WIRE, to_columns
from wardwatch.traffic.records import FLOW, blank
from wardwatch.v1 import flows_pb2 as pb

ROW = {"time": {"seconds": 1_700_000_000}, "src_ip": "10.0.0.1", "dst_ip": "10.0.0.2", "protocol": 6, "src_packets": 1}


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("home")) as services:
        yield services


def columns(count=2, **changes):
    given = {column.name: column.values for column in to_columns(blank(FLOW, count))} | changes
    return [{"name": name, "values": values} for name, values in given.items() if values is not None]


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ({"sequence": 0}, "batch.sequence: expected 1, not 0"),
        ({"sequence": 3}, "batch.sequence: expected 1, not 3"),
        ({"columns": columns(payload=b"")}, "batch.columns: 'payload' is not a flow column"),
        ({"columns": columns() * 2}, "batch.columns: 'time' is there twice"),
        ({"columns": columns(dst_port=None)}, "batch.columns: dst_port missing"),
        ({"columns": columns(dst_port=b"abc")}, "batch.columns: dst_port takes 2 bytes"),
        ({"columns": columns(dst_port=b"ab")}, "batch.columns: dst_port has 1 values and time has 2"),
        ({"columns": columns(duration=np.float32([0, np.nan]).tobytes())}, "the duration of flow 2"),
        ({"columns": columns(time=np.int64([-1, 0]).tobytes())}, "the time of flow 1"),
        ({"columns": columns(MAX_FLOWS + 1)}, "batch.columns: 65,537 flows"),
        ({"columns": columns(), "flows": [ROW]}, "either flows or columns"),
        ({"flows": [ROW, ROW | {"src_ip": "pump-3"}]}, "batch.flows: flow 2 has an unusable src_ip"),
        ({"flows": [ROW | {"dst_port": 70_000}]}, "dst_port"),
        ({"flows": [ROW | {"src_mac": "zz"}]}, "src_mac"),
        ({"flows": [ROW, ROW | {"src_bytes": 2**64 - 1}]}, "src_bytes"),
        ({"flows": [ROW | {"time": None}]}, "batch.flows: flow 1 has no time"),
        ({"flows": [ROW | {"time": {"seconds": 2**60}}]}, "batch.flows.time"),
        ({"complete_before": {"seconds": -5}}, "batch.complete_before"),
    ],
)
def test_a_bad_batch_is_an_invalid_argument_that_names_its_field(admin, batch, message):
    with pytest.raises(RefusalError, match=message) as refusal:
        Call(admin).ask(batch={"sequence": 1} | batch)
    assert refusal.type is RefusalError


@pytest.mark.parametrize("stream", ["", "x" * 201, "nul\0"])
def test_a_stream_needs_a_printable_name(admin, stream):
    with pytest.raises(RefusalError, match=r"open\.stream"):
        Call(admin, stream)


def test_a_stream_begins_with_open(admin):
    with pytest.raises(RefusalError, match="open: a stream begins with it"):
        list(admin.stub(API).SendFlows(iter([pb.SendFlowsRequest(poll={})])))


def test_a_message_past_the_limit_is_resource_exhausted(admin):
    request = pb.SendFlowsRequest(batch={"columns": [{"name": "time", "values": bytes(17 << 20)}]})
    with pytest.raises(ExhaustedError, match="larger than max"):
        admin.score({"note": ["x" * (17 << 20)]})
    with pytest.raises(ExhaustedError, match="larger than max"):
        Call(admin).ask(batch=request.batch)


def test_flows_may_come_as_rows(admin):
    talk = ROW | {"dst_packets": 1, "established": True, "src_mac": "00:09:fb:01:02:03"}
    call = Call(admin)
    assert call.ask(batch={"sequence": 1, "flows": [talk], "last": True}).finished
    call.close()
    assert [(device.ip, device.mac) for device in admin.devices()] == [("10.0.0.1", talk["src_mac"]), ("10.0.0.2", "")]


@given(seed=st.integers(0, 2**32), names=st.sets(st.sampled_from(sorted(WIRE)), max_size=6))
def test_any_values_within_their_ranges_are_judged(services, seed, names):
    random, start = np.random.default_rng(seed), seed % (len(ward()) - 500)
    flows = ward()[start : start + 500].copy()
    for name in sorted(names):
        low, high = _RANGES.get(name) or (0, np.iinfo(WIRE[name]).max)
        flows[name] = random.choice(np.array([low, high, high // 2, 1], WIRE[name]), len(flows))
    assert Call(services.client()).send_rest([flows]).finished


def test_streams_past_the_limit_are_told_to_come_back(tmp_path):
    with Embedded(tmp_path, max_streams=1) as services:
        call = Call(services.client())
        with pytest.raises(ExhaustedError, match="limit of 1 streams"):
            Call(services.client())
        call.close()
