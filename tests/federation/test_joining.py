"""`federate create` and `federate join`, as processes."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import polars as pl
import pytest

from tests.federation.tables import table
from tests.outside.installation import COMMAND, Installation, environment
from tests.outside.waiting import free_port, until
from wardwatch.runtime.host import Host
from wardwatch.runtime.identity import Role
from wardwatch.runtime.settings import Settings
from wardwatch.traffic.simulator import captures
from wardwatch_models import Bundle, Plan, train

pytestmark = pytest.mark.slow
SITES = "site-a", "site-b"
INVITED = "--site", SITES[0], "--site", SITES[1]


@pytest.fixture
def sites(tmp_path):
    """The environments of an admin of one site, and of the federated client of another."""
    address = f"127.0.0.1:{free_port()}"
    settings = Settings(home=tmp_path / "hub", listen=address, probe_listen="127.0.0.1:0", shutdown_seconds=0.5)
    with Host(settings, ["ledger", "aggregator"]) as host, Installation(settings.home, address) as installation:
        until(host.ready.is_set, 120)
        yield [
            environment(tmp_path / site, credentials=installation.credentials(site, role).folder, OMP_NUM_THREADS=1)
            for site, role in zip(SITES, (Role.ADMIN, Role.SITE), strict=True)
        ]


def join_all(sites, folder, name, suffix, *options):
    with ExitStack() as stack:
        running = []
        for site, variables in zip(SITES, sites, strict=True):
            command = "federate", "join", name, f"{site}.{suffix}", "--out", f"{site}.bundle", "--json", *options
            pipes = {"stdout": subprocess.PIPE, "stderr": stack.enter_context((folder / f"{site}.log").open("w"))}
            running.append(
                stack.enter_context(subprocess.Popen([*COMMAND, *command], env=variables, cwd=folder, **pipes))
            )
            stack.callback(running[-1].kill)
        until(lambda: any(each.poll() for each in running) or all(each.poll() == 0 for each in running), 900)
        assert [each.poll() for each in running] == [0, 0], [(folder / f"{site}.log").read_text() for site in SITES]
        return [json.loads(each.stdout.read()) for each in running]


def test_a_private_federation_on_a_public_set_replaces_only_a_model_that_is_worse(sites, tmp_path, wardwatch):
    for seed, name in enumerate((*SITES, "public")):
        table(seed, 1500).write_csv(tmp_path / f"{name}.csv")
    options = "--method", "elm", "--set", "units=100", "--set", "trees=15", "--rounds", 2
    private = "--epsilon", 4, "--public", tmp_path / "public.csv", "--label", "label"
    wardwatch("federate", "create", "private", *INVITED, *options, *private, env=sites[0])
    stricter = "federate", "join", "private", "site-b.csv", "--out", "site-b.bundle", "--epsilon", 1
    assert "epsilon of 4" in wardwatch(*stricter, env=sites[1], cwd=tmp_path, status=2).stderr

    muddled = table(5, 300).with_columns(pl.col("label").shuffle(0))
    worse = train(muddled, "label", plan=Plan("elm", test_share=0, changes={"units": 20, "trees": 3}))
    worse.save(tmp_path / "site-a.bundle")
    first, second = join_all(sites, tmp_path, "private", "csv", "--label", "label", "--epsilon", "4")
    assert first["current_macro_f1"] < 0.7 < 0.85 < first["macro_f1"]
    assert Bundle.load(tmp_path / "site-a.bundle").id == first["bundle"]
    assert Bundle.load(tmp_path / "site-a.bundle.previous").id == worse.id
    assert (second["adopted"], second["current_macro_f1"]) == (True, None)


def test_sites_federate_on_their_captures_and_the_bundle_finds_a_scan(sites, tmp_path, wardwatch):
    for seed, site in enumerate(SITES):
        captures.simulate(8, 3, ["none"], seed).write(tmp_path / f"{site}.pcap", 128)
    captures.simulate(8, 3, ["port_scan"], 9).write(tmp_path / "scan.pcap", 128)
    wardwatch("federate", "create", "wards", *INVITED, "--traffic", "--rounds", 2, "--set", "trees=30", env=sites[0])
    for result, site in zip(join_all(sites, tmp_path, "wards", "pcap", "--scenes", "200"), SITES, strict=True):
        assert result["macro_f1"] > 0.5
        assert result["adopted"] == (result["macro_f1"] >= result["current_macro_f1"])
        assert Path(result["file"]).name == f"{site}.bundle" + ("" if result["adopted"] else ".declined")
        assert (tmp_path / f"{site}.bundle").exists() == result["adopted"]
    found = wardwatch("scan", "scan.pcap", "--model", result["file"], "--format", "jsonl", cwd=tmp_path).stdout
    assert "recon" in {json.loads(line)["category"] for line in found.splitlines()}


def test_a_federation_is_stopped_and_a_lost_key_revoked(sites, wardwatch):
    wardwatch("federate", "create", "brief", *INVITED, env=sites[0])
    wardwatch("federate", "stop", "brief", env=sites[0])
    until(lambda: "stopped before any training" in wardwatch("federate", "status", env=sites[1]).stdout)
    assert "has no key" in wardwatch("federate", "revoke-key", env=sites[0]).stdout
