"""Alerts do not wait for the ledger, and the ledger catches up exactly once.

Attack flows go into ingest all through an outage, and each is timed until its incident can be read back. On Fabric a
part is killed for a minute. The embedded ledger has only its gateway to lose, and CI can spare two seconds.
"""

import json
import secrets
import statistics
import time
from contextlib import ExitStack, closing

import pytest

from tests.outside.installation import Embedded, Process, environment
from tests.outside.waiting import until
from tests.outside.zeek import HEADER, probes
from wardwatch.ledger.proofs import anchors_in
from wardwatch.ledger.trail import waiting
from wardwatch.runtime import outbox
from wardwatch.runtime.database import Database
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.timeline import read_flows

OUTAGES = [
    ("embedded", "gateway", 2),
    *(("fabric", part, 60) for part in ("orderer", "Org1 peer", "Org2 peer", "gateway")),
]


def alert_delays(pipeline, flows, seconds):
    delays, end = [], time.monotonic() + seconds
    while not delays or time.monotonic() < end:
        client, started = pipeline.client(), time.monotonic()
        client.send_flows("scan", flows, ordered=True)
        assert [incident.category for incident in client.incidents()] == ["recon"]
        delays.append(time.monotonic() - started)
        time.sleep(0.25)
    return delays


@pytest.mark.parametrize(("backend", "part", "seconds"), OUTAGES)
def test_an_outage_delays_no_alert_and_loses_no_record(request, tmp_path, wardwatch, capsys, backend, part, seconds):
    settings = {"ledger_trail": f"outage-{secrets.token_hex(4)}"}
    network = request.getfixturevalue("network") if backend == "fabric" else None
    settings |= network.environment("Org1") if network else {}
    (tmp_path / "conn.log").write_text(HEADER + probes(range(1, 400)))
    flows, home = list(read_flows([tmp_path / "conn.log"], ReadStats())), tmp_path / "home"
    gateway = Process(home, "serve", "ledger", **settings)
    victim = gateway if part == "gateway" else network.processes[part]
    with ExitStack() as stack:
        gateway.start()
        stack.callback(gateway.kill)
        pipeline = stack.enter_context(Embedded(home))
        database = stack.enter_context(closing(Database(pipeline.settings.database())))
        gateway.wait_until_ready()

        def progress():
            with database.read() as connection:
                return outbox.head(connection), waiting(connection)

        before = alert_delays(pipeline, flows, seconds / 10)
        victim.kill()
        try:
            during = alert_delays(pipeline, flows, seconds)
            held = progress()[1]
        finally:
            victim.start()
        restarted = time.monotonic()
        until(lambda: progress()[1] == 0, 240)
        recovery, (published, _) = time.monotonic() - restarted, progress()

    assert held >= len(during) - 1, "the outage must really have stopped the ledger"
    variables = environment(home, **settings)
    assert f" {published:,} audited events" in wardwatch("ledger", "verify", env=variables).stdout
    wardwatch("ledger", "export", tmp_path / "ledger.jsonl", env=variables)
    entries = map(json.loads, (tmp_path / "ledger.jsonl").read_text().splitlines())
    anchors = [anchor for entry in entries for _, anchor in anchors_in(entry)]
    assert sum(anchor["count"] for anchor in anchors if anchor["trail"] == settings["ledger_trail"]) == published
    if network:
        network.wait_until_working()
        with capsys.disabled():
            print(
                f"\n{part} down {seconds} s: alert in {statistics.median(before):.3f} s before, "
                f"{statistics.median(during):.3f} s during (median of {len(during)}, slowest {max(during):.3f} s); "
                f"all {published} records on the ledger once, {recovery:.0f} s after the restart"
            )
        assert max(during) < seconds / 10
