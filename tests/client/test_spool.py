import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wardwatch.client.spool import Spool
from wardwatch.v1.flows_pb2 import FlowBatch
from wardwatch_models.errors import InputError


def batch(size):
    return FlowBatch(columns=[{"name": "time", "values": bytes(size)}])


@settings(max_examples=25)
@given(steps=st.lists(st.tuples(st.sampled_from(["append", "release", "reopen"]), st.integers(0, 6)), max_size=12))
def test_it_holds_exactly_what_no_checkpoint_covers_across_restarts(tmp_path_factory, steps):
    path, held, newest = tmp_path_factory.mktemp("spool") / "s.db", {}, 0
    spool = Spool(path)
    epoch = spool.epoch
    for step, number in steps:
        if step == "append":
            newest += 1
            spool.append([held.setdefault(newest, batch(100 * number))], position=str(newest))
        elif step == "release":
            spool.release(number)
            held = {sequence: kept for sequence, kept in held.items() if sequence > number}
        else:
            spool.close()
            spool = Spool(path)
        assert [spool.get(n) for n in range(1, newest + 2)] == [held.get(n) for n in range(1, newest + 2)]
        assert (spool.epoch, spool.oldest, spool.position) == (epoch, min(held, default=newest + 1), str(newest or ""))
        assert bool(spool.size) == bool(held)
    spool.close()


def test_the_disk_in_use_stays_near_the_limit(tmp_path):
    limit = 8 << 20
    with closing(Spool(tmp_path / "s.db", limit)) as spool:
        for _ in range(150):
            if not spool.fits([batch(200_000)]):
                spool.release(spool.newest - 3)
            spool.append([batch(200_000)])
            assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 1.05 * limit + (5 << 20)


def test_two_sensors_cannot_share_a_spool(tmp_path):
    with closing(Spool(tmp_path / "s.db")), pytest.raises(InputError, match="another sensor"):
        Spool(tmp_path / "s.db")


def test_a_spool_from_a_later_release_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "s.db")) as file:
        file.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="later release"):
        Spool(tmp_path / "s.db")
