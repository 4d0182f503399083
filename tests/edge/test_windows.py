from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from wardwatch.client.spool import Spool
from wardwatch.client.uplink import Uplink
from wardwatch.edge.windows import MAX_WINDOWS, Windows
from wardwatch.runtime.flow_columns import from_columns
from wardwatch.traffic.records import FLOW, SECOND, blank


@given(st.lists(st.booleans(), min_size=1, max_size=20))
def test_each_second_is_spooled_at_once_and_a_batch_that_has_left_never_changes(reads):
    with closing(Spool()) as spool:
        windows, left = Windows(Uplink(None, "ward", spool, ordered=True)), []
        for second, is_read in enumerate(reads):
            flows = blank(FLOW, 1)
            flows["time"] = second * SECOND
            windows.send(flows, (second + 1) * SECOND, dropped=1)
            if is_read and (batch := spool.get(len(left) + 1)):
                left.append(batch)
        batches = [spool.get(sequence) for sequence in range(1, spool.newest + 1)]
        assert batches[: len(left)] == left
        times = [time for batch in batches for time in from_columns(batch.columns)["time"]]
        assert times == [second * SECOND for second in range(len(reads))]
        assert sum(batch.dropped_packets for batch in batches) == batches[-1].complete_before.seconds == len(reads)
        assert any(reads) or len(batches) == -(-len(reads) // MAX_WINDOWS)
        spool.release(spool.newest)
        assert spool.size == 0
