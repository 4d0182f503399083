"""`ledger package` and `ledger chaincode`, against a scripted peer over real mutual TLS."""

import hashlib
import json
import stat
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import grpc
import pytest

pytest.importorskip("fabric_protos")

from tests.chaincode.peer import Peer, connection_in
from tests.ledger.gateways import MODEL, TERMS, signed, site_key
from tests.outside.waiting import free_port
from wardwatch.ledger.fabric.package import PACKAGE, SERVICE, write_package


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("chaincode"), f"127.0.0.1:{free_port()}"
    write_package(folder, address, timedelta(days=1))
    command = [sys.executable, "-m", "wardwatch", "ledger", "chaincode", folder / SERVICE, "--listen", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any(line.startswith("serving") for line in server.stderr)
            yield folder / PACKAGE
        finally:
            server.terminate()
            server.communicate(timeout=60)
    assert server.returncode == 0


@pytest.fixture
def peer(package):
    with closing(Peer(connection_in(package))) as peer:
        assert peer.register() == f"wardwatch:{hashlib.sha256(package.read_bytes()).hexdigest()}"
        yield peer


def federation(name):
    return "SetFederation", {"federation": name, "members": []}


def test_transactions_at_once_each_get_their_own_answers_and_event(peer):
    names = [f"f{number}" for number in range(60)]
    done = peer.run(*map(federation, names), caller="Org2")
    assert [(response.status, json.loads(event.payload)["federation"]) for response, event in done] == [
        (200, name) for name in names
    ]
    assert {json.loads(value)["coordinator"] for value in peer.state.values()} == {"Org2"}


def test_reads_span_pages_skip_gaps_and_leave_no_query_open(peer):
    sites, round_ = [f"site{number}" for number in range(30)], {"federation": "f", "round": 1}
    keys = [{"site": site, "public_key": site_key(site).public_key.hex()} for site in sites]
    for call in (
        federation("f"),
        ("RegisterSites", {"organisation": "Org1", "sites": keys}),
        ("SignAgreement", {"organisation": "Org1", "federation": "f", "sites": sites, "terms": TERMS, "until": 2**40}),
        ("OpenRound", round_ | {"model": MODEL, "sites": 5000}),
    ):
        peer.run(call)
    updates = [signed("Org1", "f", 1, site) for site in ("absent", *sites[::3])]
    [(submitted, _)] = peer.run(("UpdateSubmission", round_ | {"updates": updates}))
    assert json.loads(submitted.payload) == {"refused": [[0, "unknown_site"]]}
    [(read, event)] = peer.run(("GetRound", round_))
    assert {update["site"] for update in json.loads(read.payload)["updates"]} == set(sites[::3])
    assert not event.event_name


def test_a_write_that_the_peer_refuses_fails_the_transaction(peer):
    peer.refuse_writes = True
    [(response, event)] = peer.run(federation("f"))
    assert (response.status, event.event_name) == (500, "")
    assert "the disk is full" in response.message


def test_refusals_carry_their_status_and_write_nothing(peer):
    done = peer.run(("GetFederation", {"federation": "absent"}), ("SetFederation",), federation("a b"))
    assert ([response.status for response, _ in done], peer.state) == ([404, 400, 400], {})


@pytest.mark.parametrize("skew", [-3600, 3600])
def test_a_transaction_cannot_be_backdated_or_postdated(peer, skew):
    [(response, _)] = peer.run(federation("f"), skew=skew)
    assert (response.status, peer.state) == (500, {})
    assert "clock" in response.message


def test_only_the_holder_of_this_package_may_connect(package, tmp_path):
    write_package(tmp_path, "127.0.0.1:1", timedelta(days=1))
    for source in (connection_in(tmp_path / PACKAGE), {}):
        caller = {name: source.get(name) for name in ("client_key", "client_cert")}
        with closing(Peer(connection_in(package) | caller)) as stranger, pytest.raises(grpc.RpcError):
            stranger.register()
    assert {stat.S_IMODE(file.stat().st_mode) for file in (package, package.parent / SERVICE / "tls.key")} == {0o600}
