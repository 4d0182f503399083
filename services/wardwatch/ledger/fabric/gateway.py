"""A client of the Gateway and Deliver services of a Fabric peer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import grpc
from fabric_protos.common import common_pb2 as common
from fabric_protos.gateway import gateway_pb2 as api
from fabric_protos.gateway.gateway_pb2_grpc import GatewayStub
from fabric_protos.orderer import ab_pb2 as seek
from fabric_protos.peer import chaincode_pb2, proposal_pb2
from fabric_protos.peer.events_pb2_grpc import DeliverStub
from fabric_protos.peer.transaction_pb2 import TxValidationCode
from google.rpc.status_pb2 import Status

from wardwatch.ledger.fabric.identity import Identity
from wardwatch.runtime.errors import UnavailableError

TIMEOUTS = {"evaluate": 10.0, "endorse": 15.0, "submit": 10.0, "commit status": 20.0, "deliver": 60.0}  # Seconds.
BLOCKS_PER_CALL = 200


class GatewayError(UnavailableError):
    """A stage failed. `details` holds what each peer or orderer said, with its organisation."""

    def __init__(self, stage: str, message: str, details: list[tuple[str, str]]) -> None:
        super().__init__("; ".join([f"Fabric: {stage} failed: {message}", *(": ".join(item) for item in details)]))
        self.details = details


@dataclass(frozen=True)
class Proposal:
    transaction: str
    signed: proposal_pb2.SignedProposal


class Gateway:
    def __init__(self, connection: grpc.Channel, identity: Identity, channel: str, tls_hash: bytes = b"") -> None:
        """`tls_hash` is the SHA-256 of the client's TLS certificate, which a peer that asks for one checks."""
        self._gateway, self._deliver = GatewayStub(connection), DeliverStub(connection)
        self._identity, self._channel, self._tls_hash = identity, channel, tls_hash

    def propose(self, chaincode: str, *arguments: bytes) -> Proposal:
        name = chaincode_pb2.ChaincodeID(name=chaincode)
        extension = proposal_pb2.ChaincodeHeaderExtension(chaincode_id=name).SerializeToString()
        transaction, header = self._identity.header(
            common.ChannelHeader(type=common.ENDORSER_TRANSACTION, channel_id=self._channel, extension=extension)
        )
        spec = chaincode_pb2.ChaincodeSpec(chaincode_id=name, input=chaincode_pb2.ChaincodeInput(args=arguments))
        call = chaincode_pb2.ChaincodeInvocationSpec(chaincode_spec=spec).SerializeToString()
        payload = proposal_pb2.ChaincodeProposalPayload(input=call).SerializeToString()
        body = proposal_pb2.Proposal(header=header.SerializeToString(), payload=payload).SerializeToString()
        return Proposal(
            transaction, proposal_pb2.SignedProposal(proposal_bytes=body, signature=self._identity.sign(body))
        )

    def evaluate(self, proposal: Proposal) -> bytes:
        """Asks the client's own organisation, the only one whose word it has reason to take."""
        request = api.EvaluateRequest(
            proposed_transaction=proposal.signed, target_organizations=[self._identity.msp_id], **self._about(proposal)
        )
        with _stage("evaluate") as timeout:
            return bytes(self._gateway.Evaluate(request, timeout=timeout).result.payload)

    def endorse(self, proposal: Proposal, organisations: Sequence[str] = ()) -> common.Envelope:
        """Named organisations are asked at once. Otherwise the peer runs the call first, to find out whom to ask."""
        request = api.EndorseRequest(
            proposed_transaction=proposal.signed, endorsing_organizations=organisations, **self._about(proposal)
        )
        with _stage("endorse") as timeout:
            return self._gateway.Endorse(request, timeout=timeout).prepared_transaction

    def commit(self, proposal: Proposal, endorsed: common.Envelope) -> str:
        """Submits for ordering, waits for the block, and returns the validation code: only "VALID" took effect."""
        endorsed.signature = self._identity.sign(endorsed.payload)
        about = self._about(proposal)
        with _stage("submit") as timeout:
            self._gateway.Submit(api.SubmitRequest(prepared_transaction=endorsed, **about), timeout=timeout)
        question = api.CommitStatusRequest(identity=self._identity.creator, **about).SerializeToString()
        request = api.SignedCommitStatusRequest(request=question, signature=self._identity.sign(question))
        with _stage("commit status") as timeout:
            return str(TxValidationCode.Name(self._gateway.CommitStatus(request, timeout=timeout).result))

    def blocks(self, start: int, stop: int) -> Iterator[common.Block]:
        for first in range(start, stop, BLOCKS_PER_CALL):
            request = self._seek(first, min(first + BLOCKS_PER_CALL, stop) - 1)
            with _stage("deliver") as timeout:
                for reply in self._deliver.Deliver(iter([request]), timeout=timeout):
                    if reply.HasField("block"):
                        yield reply.block
                    elif reply.status != common.SUCCESS:
                        raise GatewayError("deliver", common.Status.Name(reply.status), [])

    def _seek(self, first: int, last: int) -> common.Envelope:
        start, stop = (seek.SeekPosition(specified=seek.SeekSpecified(number=number)) for number in (first, last))
        wanted = seek.SeekInfo(start=start, stop=stop, behavior=seek.SeekInfo.FAIL_IF_NOT_READY)
        _, header = self._identity.header(
            common.ChannelHeader(type=common.DELIVER_SEEK_INFO, channel_id=self._channel, tls_cert_hash=self._tls_hash)
        )
        payload = common.Payload(header=header, data=wanted.SerializeToString()).SerializeToString()
        return common.Envelope(payload=payload, signature=self._identity.sign(payload))

    def _about(self, proposal: Proposal) -> dict[str, str]:
        return {"transaction_id": proposal.transaction, "channel_id": self._channel}


@contextmanager
def _stage(name: str) -> Iterator[float]:
    try:
        yield TIMEOUTS[name]
    except grpc.RpcError as error:
        trailer = dict(error.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
        details = (api.ErrorDetail.FromString(detail.value) for detail in Status.FromString(trailer).details)
        raise GatewayError(name, error.details(), [(detail.msp_id, detail.message) for detail in details]) from None
