import hashlib
from contextlib import closing

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

pytest.importorskip("fabric_protos")

from fabric_protos.common.common_pb2 import Header, SignatureHeader
from fabric_protos.peer.proposal_pb2 import Proposal

from tests.ledger.stand_ins import ScriptedGateway, identity_files
from wardwatch.ledger.fabric import backend as fabric
from wardwatch.runtime.errors import DeniedError, UnavailableError
from wardwatch_models.errors import InputError


@pytest.fixture
def peer(tmp_path):
    peer = ScriptedGateway(tmp_path)
    with closing(fabric.FabricBackend(peer.settings)) as peer.backend:
        yield peer
    peer.server.stop(None).wait()


def test_requests_carry_low_s_signatures_and_the_transaction_id_that_fabric_expects(peer):
    for _ in range(10):
        assert peer.backend.submit("AnchorBatch", {}) == {"transaction": peer.transaction}
    key = x509.load_pem_x509_certificate(peer.settings.fabric_certificate.read_bytes()).public_key()
    for endorse, submit in zip(peer.proposals, peer.submitted, strict=True):
        proposal, envelope = endorse.proposed_transaction, submit.prepared_transaction
        for body, signature in ((proposal.proposal_bytes, proposal.signature), (envelope.payload, envelope.signature)):
            key.verify(signature, body, ec.ECDSA(hashes.SHA256()))
            assert decode_dss_signature(signature)[1] <= key.curve.group_order // 2
        signer = SignatureHeader.FromString(
            Header.FromString(Proposal.FromString(proposal.proposal_bytes).header).signature_header
        )
        assert submit.transaction_id == hashlib.sha256(signer.nonce + signer.creator).hexdigest()


def test_conflicts_and_a_lagging_endorser_are_retried_as_new_transactions(peer):
    peer.failures = [("Org2", fabric.DISAGREEMENT), ("Org2", "chaincode response 404, no such round")]
    peer.codes = ["MVCC_READ_CONFLICT", "PHANTOM_READ_CONFLICT"]
    peer.backend.submit("AnchorBatch", {})
    assert (len({proposal.transaction_id for proposal in peer.proposals}), len(peer.submitted)) == (5, 3)


def test_the_last_endorsers_are_asked_again_until_they_are_away_or_no_longer_enough(peer):
    peer.backend.submit("AnchorBatch", {})
    peer.failures = [("Org2", "connection refused")]
    peer.backend.submit("AnchorBatch", {})
    peer.codes = ["ENDORSEMENT_POLICY_FAILURE"]
    peer.backend.submit("AnchorBatch", {})
    both = ["Org1", "Org2"]
    assert [proposal.endorsing_organizations for proposal in peer.proposals] == [[], both, [], both, []]


def test_retrying_has_an_end(peer, monkeypatch):
    monkeypatch.setattr(fabric, "RETRY_SECONDS", 0.1)
    peer.codes = 1000 * ["MVCC_READ_CONFLICT"]
    with pytest.raises(UnavailableError, match="MVCC_READ_CONFLICT"):
        peer.backend.submit("AnchorBatch", {})


def test_a_transaction_that_was_ordered_but_is_invalid_is_no_success(peer):
    peer.codes = ["ENDORSEMENT_POLICY_FAILURE"]
    with pytest.raises(UnavailableError, match="ENDORSEMENT_POLICY_FAILURE"):
        peer.backend.submit("AnchorBatch", {})


def test_a_refusal_by_our_own_lagging_peer_is_not_final(peer, monkeypatch):
    for lag in (60, 0):  # First with no other endorser known, then with one that did not refuse.
        monkeypatch.setattr(fabric, "LAG_SECONDS", lag)
        peer.failures = [("Org1", "chaincode response 404, no such round")]
        assert peer.backend.submit("AnchorBatch", {})


def test_the_contracts_refusal_is_told_apart_from_an_outage(peer, monkeypatch):
    monkeypatch.setattr(fabric, "LAG_SECONDS", 0)
    peer.failures = [("Org1", "chaincode response 403, only Org2 can"), ("Org2", "connection refused")]
    with pytest.raises(DeniedError, match=r"^only Org2 can$"):
        peer.backend.submit("AnchorBatch", {})
    with pytest.raises(UnavailableError, match=r"endorse failed.*Org2: connection refused"):
        peer.backend.submit("AnchorBatch", {})
    assert not peer.submitted


def test_a_peer_with_another_certificate_is_not_spoken_to(peer, tmp_path):
    other = peer.settings.model_copy(update={"fabric_tls_authority": identity_files(tmp_path, "other")[0]})
    with closing(fabric.FabricBackend(other)) as backend, pytest.raises(UnavailableError):
        backend.submit("AnchorBatch", {})
    assert not peer.proposals


def test_credentials_that_cannot_work_are_refused_at_the_start(peer, tmp_path):
    certificate, key = identity_files(tmp_path, "other")
    for change, cause in (
        ({"fabric_key": key}, "is not the ECDSA key of"),
        ({"fabric_key": certificate}, "must be a PEM certificate and"),
        ({"fabric_tls_key": key}, "set both"),
    ):
        with pytest.raises(InputError, match=cause):
            fabric.FabricBackend(peer.settings.model_copy(update=change))
