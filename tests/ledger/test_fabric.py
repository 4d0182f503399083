"""What only a real network can show."""

import base64
import json
import secrets

import psutil
import pytest

from tests.ledger.incidents import raise_incidents
from tests.ledger.network.configuration import CHAINCODE, CHANNEL
from tests.outside.waiting import until
from wardwatch.ledger.entry import TamperingError
from wardwatch.ledger.proofs import check_proof
from wardwatch.ledger.proving import prove_incident
from wardwatch.ledger.verification import verify

pytestmark = pytest.mark.parametrize("trail", ["fabric"], indirect=True)


def invoke(network, function, arguments, *options):
    call = json.dumps({"Args": [function, json.dumps(arguments)]})
    command = "chaincode", "invoke", "-C", CHANNEL, "-n", CHAINCODE, "-c", call, "--waitForEvent"
    return network.peers["Org1"].peer(*command, *network.ordering_options(), *options, check=False)


def test_the_network_listens_on_loopback_only(network, trail):
    sockets = [found for child in psutil.Process().children() for found in child.net_connections("inet")]
    assert {found.laddr.ip.removeprefix("::ffff:") for found in sockets} == {"127.0.0.1"}


def test_the_checkpoint_is_the_block_hash_that_fabrics_own_command_shows(network, trail):
    shown = json.loads(network.peers["Org1"].peer("channel", "getinfo", "-c", CHANNEL).stdout.partition(":")[2])
    assert verify(trail).head == (shown["height"] - 1, base64.b64decode(shown["currentBlockHash"]).hex())


def test_a_write_counts_only_when_both_organisations_endorse_it(network, trail):
    anchor = {"organisation": "Org1", "trail": trail.name, "root": secrets.token_hex(32), "count": 1}
    assert "ENDORSEMENT_POLICY_FAILURE" in invoke(network, "AnchorBatch", anchor).stderr
    assert verify(trail).records == 0
    assert invoke(network, "AnchorBatch", anchor, *network.endorser_options()).returncode == 0
    with pytest.raises(TamperingError, match="the records that it anchors"):
        verify(trail)


def test_a_proof_carries_each_change_of_the_channels_configuration(network, trail, tmp_path):
    from fabric_protos.common import common_pb2 as common
    from fabric_protos.common.configtx_pb2 import ConfigUpdate, ConfigUpdateEnvelope
    from fabric_protos.peer.configuration_pb2 import AnchorPeers

    node, update, height = network.peers["Org1"], ConfigUpdate(channel_id=CHANNEL), trail.backend.height()
    update.read_set.groups["Application"].groups["Org1"].SetInParent()
    value = update.write_set.groups["Application"].groups["Org1"].values["AnchorPeers"]
    value.version, value.mod_policy = 1, "Admins"
    value.value = AnchorPeers(anchor_peers=[{"host": "127.0.0.1", "port": node.port}]).SerializeToString()
    header = {"channel_header": common.ChannelHeader(type=common.CONFIG_UPDATE, channel_id=CHANNEL).SerializeToString()}
    data = ConfigUpdateEnvelope(config_update=update.SerializeToString()).SerializeToString()
    envelope = common.Envelope(payload=common.Payload(header=header, data=data).SerializeToString())
    (tmp_path / "update").write_bytes(envelope.SerializeToString())
    node.peer("channel", "update", "-c", CHANNEL, "-f", tmp_path / "update", *network.ordering_options())
    until(lambda: trail.backend.height() > height)
    network.wait_until_working()

    raise_incidents(trail.database, "a")
    proof = json.loads(prove_incident(trail, "north", "a"))
    assert [entry["index"] for entry in proof["entries"][:-1]] == [0, height]
    assert verify(trail).records == 1
    del proof["entries"][1]
    with pytest.raises(TamperingError, match=f"entry {height}, is missing"):
        check_proof(json.dumps(proof))


def test_the_peer_finds_a_restarted_chaincode_server(network, trail):
    network.processes["Org2 chaincode"].kill()
    network.processes["Org2 chaincode"].start()
    network.wait_until_working()
    raise_incidents(trail.database, "a")
    trail.flush()
    assert verify(trail).records == 1
