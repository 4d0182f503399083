from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.outside.installation import Embedded
from tests.outside.traffic import cut, scanned, ward
from tests.outside.waiting import until
from wardwatch.client.spool import Spool
from wardwatch.client.uplink import Uplink
from wardwatch.ingest import session


@pytest.fixture
def services(tmp_path):
    with Embedded(tmp_path, checkpoint_seconds=3600, stream_seconds=0.3) as services:
        yield services


def test_a_full_spool_holds_the_reader_back_until_the_services_return(services, tmp_path, caplog):
    client, batches = services.client(), cut(ward(), 30)
    services.stop()
    judged = session.FLOWS._value.get()
    with (
        closing(Spool(tmp_path / "spool.db", ward().nbytes // 5)) as spool,
        Uplink(client, "ward", spool, ordered=True) as uplink,
        ThreadPoolExecutor() as pool,
    ):
        reading = pool.submit(lambda: [uplink.send(flows) for flows in batches])
        until(lambda: "the spool is full" in caplog.text)
        assert 0 < spool.size <= spool.limit
        assert not reading.done()
        services.start()
        reading.result(120)
        uplink.send(ward()[:0], last=True)
        assert uplink.drain()
        assert spool.size == 0
    assert list(client.incidents()) == scanned(client.site)
    assert session.FLOWS._value.get() - judged == len(ward())


def test_a_sensor_that_restarts_sends_what_it_had_spooled(services, tmp_path):
    client, batches = services.client(), cut(ward(), 9)
    for run in range(3):
        with closing(Spool(tmp_path / "spool.db")) as spool, Uplink(client, "ward", spool, ordered=True) as uplink:
            for flows in batches[3 * run : 3 * run + 3]:
                uplink.send(flows, last=flows is batches[-1])
            if run != 1:
                assert uplink.drain()
        if run < 2:
            (services.start if run else services.stop)()
    assert list(client.incidents()) == scanned(client.site)


def test_a_spool_restored_from_a_copy_does_not_have_new_flows_taken_for_repeats(services, tmp_path):
    client, batches, path = services.client(), cut(ward(), 6), tmp_path / "spool.db"
    Spool(path).close()
    copy = path.read_bytes()
    for part in (batches[:5], batches[5:]):
        path.write_bytes(copy)
        with closing(Spool(path)) as spool, Uplink(client, "ward", spool, ordered=True) as uplink:
            for flows in part:
                uplink.send(flows, last=flows is batches[-1])
            assert uplink.drain()
    assert list(client.incidents()) == scanned(client.site)
