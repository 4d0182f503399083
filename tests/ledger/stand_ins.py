"""A scripted Gateway on loopback, for the answers that a real peer gives only by chance, and for CI, which has none."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import grpc
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from fabric_protos.common.common_pb2 import Block, Envelope
from fabric_protos.gateway import gateway_pb2 as api
from fabric_protos.gateway import gateway_pb2_grpc
from google.rpc.status_pb2 import Status

from tests.ledger.exports import sample
from wardwatch.ledger.settings import FabricSettings
from wardwatch.runtime.certificates import certificate_pem, key_pem, new_key


def identity_files(folder, unit="client"):
    key, name = new_key(), x509.Name.from_rfc4514_string(f"CN=test,OU={unit}")
    start = datetime.now(UTC) - timedelta(hours=1)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, start, start + timedelta(days=1))
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("peer.test")]), critical=False)
    (folder / f"{unit}.crt").write_bytes(certificate_pem(draft.sign(key, hashes.SHA256())))
    (folder / f"{unit}.key").write_bytes(key_pem(key))
    return folder / f"{unit}.crt", folder / f"{unit}.key"


class ScriptedGateway(gateway_pb2_grpc.GatewayServicer):
    """Endorses with a real transaction from the sample. `failures` and `codes` are its next answers, in order."""

    def __init__(self, folder):
        self.failures, self.codes, self.proposals, self.submitted = [], [], [], []
        last = json.loads(sample("fabric.jsonl").splitlines()[-1])
        self.transaction = last["transactions"][0]["id"]
        self._payload = Envelope.FromString(Block.FromString(base64.b64decode(last["block"])).data.data[0]).payload
        authority, key = identity_files(folder, "peer")
        self.server = grpc.server(ThreadPoolExecutor(2))
        gateway_pb2_grpc.add_GatewayServicer_to_server(self, self.server)
        credentials = grpc.ssl_server_credentials([(key.read_bytes(), authority.read_bytes())])
        port = self.server.add_secure_port("127.0.0.1:0", credentials)
        self.server.start()
        certificate, key = identity_files(folder)
        given = {"peer": f"127.0.0.1:{port}", "msp_id": "Org1", "certificate": certificate, "key": key}
        given |= {"tls_authority": authority, "server_name": "peer.test"}
        self.settings = FabricSettings(**{f"fabric_{name}": value for name, value in given.items()})

    def Endorse(self, request, context):
        self.proposals.append(request)
        if self.failures:
            status, (organisation, message) = Status(), self.failures.pop(0)
            status.details.add().Pack(api.ErrorDetail(msp_id=organisation, message=message))
            context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
            context.abort(grpc.StatusCode.ABORTED, "see attached details")
        return api.EndorseResponse(prepared_transaction=Envelope(payload=self._payload))

    def Submit(self, request, context):
        self.submitted.append(request)
        return api.SubmitResponse()

    def CommitStatus(self, request, context):
        return api.CommitStatusResponse(result=self.codes.pop(0) if self.codes else "VALID")
