"""Real processes, as hospitals would run them. With TEST_FABRIC set, one run is on real Fabric."""

import json
import os
import subprocess
from contextlib import ExitStack

import pytest

from tests.federation.tables import CLASSES, table
from tests.ledger.network.network import Network
from tests.outside.installation import COMMAND, Installation, Process, environment
from tests.outside.waiting import until
from wardwatch.federation.site import API
from wardwatch.runtime.errors import UnavailableError
from wardwatch.v1 import aggregator_pb2, ledger_pb2
from wardwatch_models import Bundle

pytestmark = pytest.mark.slow

HELD = {"site-a": CLASSES, "site-b": CLASSES[:2], "site-c": CLASSES[::2]}


class Hospital:
    def __init__(self, folder, name, installation, aggregator):
        self.home, self.client = folder / name, installation.client(name)
        self.home.mkdir()
        table(ord(name[-1]), classes=HELD[name]).write_csv(self.home / "rows.csv")
        given = {"credentials": self.client.credentials.folder, "peers__aggregator": aggregator, "OMP_NUM_THREADS": 1}
        self.variables, self.process = environment(self.home, **given), None
        installation.callback(self.kill)

    def join(self):
        options = "--label", "label", "--out", "shared.bundle", "--promote", "--json"
        with (self.home / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*COMMAND, "federate", "join", "trial", "rows.csv", *options],
                env=self.variables,
                cwd=self.home,
                stdout=subprocess.PIPE,
                stderr=log,
            )

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.communicate()

    def result(self):
        printed = self.process.communicate(timeout=600)[0]
        assert self.process.returncode == 0, (self.home / "log").read_text()
        return json.loads(printed)


@pytest.fixture(params=["embedded", "fabric"])
def ledger_settings(request, tmp_path):
    if request.param == "embedded":
        yield {}
        return
    if not os.environ.get("TEST_FABRIC"):
        pytest.skip("needs real Fabric: run `make test-fabric`")
    (tmp_path / "fabric").mkdir()
    with Network(tmp_path / "fabric") as network:
        yield network.environment("Org1")


def test_three_sites_finish_despite_kills_and_the_bundle_serves(ledger_settings, tmp_path, wardwatch):
    up = Process(tmp_path / "hub", "up", console_listen="127.0.0.1:0", **ledger_settings)
    aggregator = Process(tmp_path / "hub", "serve", "aggregator", peers__ledger=up.address)
    with ExitStack() as stack:
        for process in (up, aggregator):
            process.start()
            stack.callback(process.kill)
            process.wait_until_ready()
        installation = stack.enter_context(Installation(up.home, up.address))
        a, b, c = hospitals = [Hospital(tmp_path, name, installation, aggregator.address) for name in HELD]
        invited = [word for name in HELD for word in ("--site", name)]
        wardwatch("federate", "create", "trial", *invited, "--rounds", 6, "--deadline", 600, env=a.variables)

        def rounds():
            for hospital in hospitals:
                assert hospital.process.poll() in (None, 0, -9), (hospital.home / "log").read_text()
            try:
                return a.client.stub(API).ListRounds(aggregator_pb2.ListRoundsRequest(federation="trial")).rounds
            except UnavailableError:
                return []

        for hospital in hospitals:
            hospital.join()
        until(lambda: len(rounds()) >= 5, 300)
        c.kill()
        until(lambda: (seen := rounds()) and seen[-1].received == 2 and not seen[-1].closed, 300)
        for process in (aggregator, up):  # in mid-round, with two of three updates stored
            process.kill()
        for process in (aggregator, up):
            process.start()
        c.join()
        up.wait_until_ready()
        results = [hospital.result() for hospital in hospitals]

        assert len({result["shared_model"] for result in results}) == 1
        assert all(result["promoted"] for result in results)
        ledger = a.client.stub(ledger_pb2.DESCRIPTOR.services_by_name["LedgerService"])
        for closed in rounds():
            recorded = ledger.GetRound(ledger_pb2.GetRoundRequest(federation="trial", round=closed.number))
            assert (recorded.closed, recorded.model) == (True, closed.model)
            assert sorted(update.site for update in recorded.updates) == list(HELD)
            assert sum(update.aggregated for update in recorded.updates) == closed.aggregated
        assert recorded.model == results[0]["shared_model"]

        # site-b has never seen a scan.
        fresh = table(7, 300)
        served = b.client.score(fresh.drop("label").to_dict(as_series=False))
        assert (fresh["label"].to_numpy() == [each.label for each in served]).mean() > 0.9
        assert [each.model for each in b.client.bundles() if each.serving and each.slot == "records"] == [
            Bundle.load(b.home / "shared.bundle").id
        ]
        listed = json.loads(wardwatch("federate", "status", "--format", "jsonl", env=c.variables).stdout)
        assert (listed["state"], listed["trained"]) == ("finished", 6)
        assert "moments" in wardwatch("federate", "status", "trial", env=c.variables).stdout
        wardwatch("ledger", "verify", env=a.variables)
