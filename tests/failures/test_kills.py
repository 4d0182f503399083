"""SIGKILL in mid-write leaves the old content or the new."""

import random
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tests.outside.installation import Installation, Process, environment
from tests.outside.traffic import cut, scanned, ward
from tests.outside.waiting import until
from wardwatch.client.spool import Spool
from wardwatch.client.uplink import Uplink

SPOOLING = """
import pathlib, sys
from wardwatch.client.spool import Spool
from wardwatch.v1.flows_pb2 import FlowBatch
spool = Spool(pathlib.Path(sys.argv[1]))
while True:
    spool.append([FlowBatch(traceparent="x" * 200_000) for _ in range(3)], str(spool.newest + 3))
    print(spool.newest, flush=True)
    spool.release(spool.newest - 6)
"""


WRITING = """
import itertools, pathlib, sys
from wardwatch.traffic.flow_table import write_flows
from wardwatch.traffic.records import FLOW, blank
write_flows(itertools.repeat(blank(FLOW, 10)), pathlib.Path(sys.argv[1]))
"""


def test_a_killed_writer_leaves_the_old_output(tmp_path):
    (path := tmp_path / "flows.csv").write_text("last week's")
    with subprocess.Popen([sys.executable, "-c", WRITING, path]) as writer:
        try:
            until(lambda: any(draft.stat().st_size for draft in tmp_path.glob(".*.part")))
        finally:
            writer.kill()
    assert path.read_text() == "last week's"


def test_a_killed_spool_holds_every_batch_that_it_confirmed_and_its_place(tmp_path):
    rng, path = random.Random(1), tmp_path / "spool.db"
    for _ in range(4):
        with subprocess.Popen([sys.executable, "-c", SPOOLING, path], stdout=subprocess.PIPE) as writer:
            first = writer.stdout.readline()
            time.sleep(rng.uniform(0, 0.05))
            writer.kill()
            confirmed = int([first, *writer.stdout][-1])
        with closing(Spool(path)) as spool:
            assert spool.newest == int(spool.position) and spool.newest in (confirmed, confirmed + 3)
            assert {len(spool.get(n).traceparent) for n in range(spool.oldest, spool.newest + 1)} == {200_000}


@pytest.mark.slow
def test_services_killed_while_storing_lose_no_incident_ledger_record_or_alert(wardwatch, tmp_path):
    findings = tmp_path / "findings"
    up = Process(tmp_path / "home", "up", outputs__log__url=findings.as_uri(), ledger_anchor_seconds=0.01)
    with Installation(up.home, up.address) as services, closing(Spool(tmp_path / "spool.db")) as spool:
        services.callback(up.kill)
        up.start()
        up.wait_until_ready()
        client, batches = services.client("local"), cut(ward(), 90)
        with Uplink(client, "ward", spool, ordered=True) as uplink:
            for number, flows in enumerate(batches, 1):
                uplink.send(flows, last=number == len(batches))
                if number in (35, 70):
                    until(lambda: uplink.status.stored > spool.newest - 12, 300)
                    up.kill()
                    up.start()
            assert uplink.drain(300)
        assert list(client.incidents()) == scanned("local")
        wardwatch("ledger", "verify", env=environment(up.home))
        alerting = [incident.id for incident in client.incidents("medium")]
        until(lambda: findings.exists() and all(id in findings.read_text() for id in alerting))
