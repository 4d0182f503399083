"""Fabric's blocks as ledger entries."""

import base64
import hashlib
import json
from typing import Any, NamedTuple

from fabric_protos.common import common_pb2 as common
from fabric_protos.ledger.rwset.kvrwset.kv_rwset_pb2 import KVRWSet
from fabric_protos.ledger.rwset.rwset_pb2 import TxReadWriteSet
from fabric_protos.msp.identities_pb2 import SerializedIdentity
from fabric_protos.peer.chaincode_event_pb2 import ChaincodeEvent
from fabric_protos.peer.chaincode_pb2 import ChaincodeInvocationSpec
from fabric_protos.peer.proposal_pb2 import ChaincodeAction, ChaincodeProposalPayload
from fabric_protos.peer.proposal_response_pb2 import ProposalResponsePayload
from fabric_protos.peer.transaction_pb2 import VALID, ChaincodeActionPayload, Transaction
from google.protobuf.message import DecodeError

from wardwatch.ledger.entry import ENTRY_FORMAT, Entry
from wardwatch_chaincode.fields import canonical


class Endorsed(NamedTuple):
    """The contents of an endorser transaction."""

    call: ChaincodeInvocationSpec
    action: ChaincodeAction
    endorsers: list[bytes]

    @classmethod
    def inside(cls, payload: common.Payload) -> "Endorsed":
        body = ChaincodeActionPayload.FromString(Transaction.FromString(payload.data).actions[0].payload)
        proposal = ChaincodeProposalPayload.FromString(body.chaincode_proposal_payload)
        response = ProposalResponsePayload.FromString(body.action.proposal_response_payload)
        call, action = (
            ChaincodeInvocationSpec.FromString(proposal.input),
            ChaincodeAction.FromString(response.extension),
        )
        return cls(call, action, [endorsement.endorser for endorsement in body.action.endorsements])

    def organisations(self) -> list[str]:
        return sorted({SerializedIdentity.FromString(endorser).mspid for endorser in self.endorsers})

    def writes_anything(self) -> bool:
        return any(
            KVRWSet.FromString(part.rwset).writes for part in TxReadWriteSet.FromString(self.action.results).ns_rwset
        )


def header_bytes(header: common.BlockHeader) -> bytes:
    """The DER sequence that Fabric hashes and signs. Hashes are 32 bytes, so every length fits in one byte."""
    number = header.number.to_bytes(header.number.bit_length() // 8 + 1)
    fields = (2, number), (4, header.previous_hash), (4, header.data_hash)
    body = b"".join(bytes([tag, len(value)]) + value for tag, value in fields)
    return bytes([0x30, len(body)]) + body


def payload_of(envelope: bytes) -> common.Payload:
    return common.Payload.FromString(common.Envelope.FromString(envelope).payload)


def signatures_of(block: common.Block) -> common.Metadata:
    return common.Metadata.FromString(block.metadata.metadata[common.SIGNATURES])


def last_configuration(block: common.Block) -> int:
    """The number of the newest configuration block up to and including this one."""
    return int(common.OrdererBlockMetadata.FromString(signatures_of(block).value).last_config.index)


def signer_of(signature_header: bytes) -> SerializedIdentity:
    return SerializedIdentity.FromString(common.SignatureHeader.FromString(signature_header).creator)


def entry_of(block: common.Block) -> Entry:
    codes = block.metadata.metadata[common.TRANSACTIONS_FILTER] or bytes(len(block.data.data))
    decoded = (_transaction(envelope, code) for envelope, code in zip(block.data.data, codes, strict=True))
    return {
        "format": ENTRY_FORMAT,
        "backend": "fabric",
        "index": block.header.number,
        "previous": block.header.previous_hash.hex() or None,
        "hash": hashlib.sha256(header_bytes(block.header)).hexdigest(),
        "transactions": [transaction for transaction in decoded if transaction],
        "block": base64.b64encode(block.SerializeToString()).decode(),
    }


def _transaction(envelope: bytes, code: int) -> dict[str, Any] | None:
    """None for all but calls of chaincode. Any member can have anything ordered, so a block may hold nonsense."""
    try:
        payload = payload_of(envelope)
        header = common.ChannelHeader.FromString(payload.header.channel_header)
        if header.type != common.ENDORSER_TRANSACTION:
            return None
        call, action, _ = Endorsed.inside(payload)
        function, *arguments = call.chaincode_spec.input.args
        event = ChaincodeEvent.FromString(action.events)
        return {
            "id": header.tx_id,
            "time": header.timestamp.seconds,
            "organisation": signer_of(payload.header.signature_header).mspid,
            "chaincode": action.chaincode_id.name,
            "function": function.decode(),
            "arguments": _json_or_none(arguments[0]) if arguments else None,
            "event": {"name": event.event_name, "payload": _json_or_none(event.payload)} if event.event_name else None,
            "valid": code == VALID,
        }
    except (DecodeError, IndexError, ValueError):
        return None


def _json_or_none(text: bytes) -> Any:
    try:
        value = json.loads(text)
        canonical(value)  # Refuses NaN and infinity, which an export could not hold.
    except (RecursionError, ValueError):
        return None
    return value
