from functools import partial

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.traffic.packets import EPOCH, dialogue, flows_of, pcap, same
from wardwatch.traffic.ordering import BLOCK, in_order, merge
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, join
from wardwatch.traffic.timeline import read_flows


def records(times):
    return np.array(times, np.int64).view([("time", "i8")])


def times_of(batches):
    return [time for batch in batches for time in batch["time"].tolist()]


def test_records_within_the_lateness_are_sorted():
    times = np.arange(6 * BLOCK)
    arrival = np.argsort(times + np.random.default_rng(0).integers(0, BLOCK, len(times)), kind="stable")
    assert times_of(in_order(np.array_split(records(arrival), 17), BLOCK)) == times.tolist()


def test_a_clock_that_runs_backwards_loses_nothing_and_holds_little():
    handed_in = 0

    def backwards():
        nonlocal handed_in
        for batch in np.split(records(np.arange(8 * BLOCK)[::-1].copy()), 8):
            handed_in += len(batch)
            yield batch

    handed_on = 0
    for batch in in_order(backwards(), BLOCK):
        assert handed_in - handed_on <= 2 * BLOCK
        handed_on += len(batch)
    assert handed_on == 8 * BLOCK


@given(st.lists(st.lists(st.integers(0, 50), min_size=1, max_size=20).map(sorted), max_size=5), st.integers(1, 4))
def test_merged_streams_are_one_timeline(streams, pieces):
    sources = [(times[0], partial(iter, np.array_split(records(times), pieces))) for times in streams]
    assert times_of(merge(sources)) == sorted(time for times in streams for time in times)


def test_files_in_any_order_equal_the_capture_that_they_were_cut_from(tmp_path):
    frames = dialogue(*[(True, b"question"), (False, b"answer")] * 10)
    times = EPOCH + np.arange(len(frames)) / 4
    parts = {"late": range(12, 23), "early one way": range(0, 12, 2), "early other way": range(1, 12, 2)}
    for name, numbers in parts.items():
        (tmp_path / name).write_bytes(pcap([frames[n] for n in numbers], times[numbers]))
    stats = ReadStats()
    flows = join(list(read_flows([tmp_path / name for name in [*parts, "late"]], stats)), FLOW)
    assert same(flows, flows_of(frames, times))
    assert stats.records_read == 23
