import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.traffic.logs.samples import read
from wardwatch.traffic.flow_table import REQUIRED, from_frame, to_frame, write_flows
from wardwatch.traffic.records import ARP, DETAILS, FLOW, IPV4_PREFIX, TCP, UNKNOWN, App, blank
from wardwatch_models.errors import InputError


def random_flows(seed, count=20):
    random, flows = np.random.default_rng(seed), blank(FLOW, count)
    for name in FLOW.names:
        flows[name] = random.integers(UNKNOWN if name in DETAILS else 0, 2 if FLOW[name].kind == "b" else 200, count)
    flows["time"] = random.integers(0, 1 << 61, count)
    flows["src_hi"], flows["src_lo"] = 0, flows["src_lo"] + IPV4_PREFIX
    flows["dst_hi"] = random.integers(0, 1 << 64, count, np.uint64)
    flows["src_mac"][::2], flows["protocol"][:2] = UNKNOWN, (TCP, ARP)
    flows["app"], flows["duration"] = random.choice(list(App), count), random.random(count)
    return flows


@settings(max_examples=10)
@given(st.integers(0, 1 << 32))
def test_flows_survive_the_frame(seed):
    assert from_frame(to_frame(random_flows(seed))).tolist() == random_flows(seed).tolist()


def test_the_table_has_names_for_protocols_and_null_for_the_unknown():
    flows = blank(FLOW, 3)
    flows["protocol"] = TCP, ARP, 253
    frame = to_frame(flows)
    assert frame["protocol"].to_list() == ["tcp", "arp", "253"]
    assert frame.select("src_mac", "app", "syns", "src_packets").row(0) == (None, None, None, 0)
    assert frame.schema["time"] == pl.Datetime("ns", "UTC")


def test_exported_files_read_back_exactly(tmp_path):
    batches = [random_flows(1), random_flows(2)]
    assert write_flows(batches, tmp_path / "f.csv") == write_flows(batches, tmp_path / "f.parquet") == 40
    assert read((tmp_path / "f.csv").read_bytes())[0].tolist() == np.concatenate(batches).tolist()
    assert from_frame(pl.read_parquet(tmp_path / "f.parquet")).tolist() == np.concatenate(batches).tolist()


def test_no_flows_still_give_a_header(tmp_path):
    write_flows([], tmp_path / "f.csv")
    assert pl.read_csv(tmp_path / "f.csv").columns == to_frame(blank(FLOW, 0)).columns


def test_only_the_required_columns_are_needed():
    flows = from_frame(to_frame(random_flows(3)).select(REQUIRED))
    assert flows["opened"].all()
    assert set(flows["syns"]) == {UNKNOWN}
    with pytest.raises(InputError, match="lacks the columns dst_ip"):
        from_frame(to_frame(flows).drop("dst_ip"))


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("src_ip", "10.0.0.256"), ("src_ip", None), ("dst_port", 65536), ("src_packets", -1), ("src_packets", 1 << 31),
        ("src_bytes", 1.5), ("src_bytes", 1e30), ("duration", float("nan")), ("syns", "many"), ("protocol", "smoke"),
        ("src_mac", "02:00"), ("time", "noon"),
        ("time", "2107-01-01T00:00:00Z"), ("duration", 1e20),
        ("time", 5), ("opened", 2), ("dst_bytes", [1]), ("dst_ip", [1]),
    ],
)  # fmt: skip
def test_a_bad_value_is_refused_by_name(column, value):
    with pytest.raises(InputError, match=column):
        from_frame(to_frame(random_flows(4, 2)).with_columns(pl.Series(column, [value] * 2)))
