"""The ledger on a Fabric channel."""

import json
import random
import re
import time
from collections.abc import Iterator
from typing import Any

import grpc
from cryptography.hazmat.primitives import hashes
from fabric_protos.common.common_pb2 import Block, Payload
from fabric_protos.common.ledger_pb2 import BlockchainInfo
from prometheus_client import Counter

from wardwatch.ledger.backend import ERROR_OF_STATUS
from wardwatch.ledger.chain import Chain
from wardwatch.ledger.entry import Entry
from wardwatch.ledger.fabric import blocks
from wardwatch.ledger.fabric.gateway import Gateway, GatewayError
from wardwatch.ledger.fabric.identity import Identity, load_pair
from wardwatch.ledger.settings import FabricSettings
from wardwatch.runtime.errors import UnavailableError
from wardwatch_chaincode.fields import canonical
from wardwatch_chaincode.transaction import Status
from wardwatch_models.errors import InputError

RETRY_SECONDS = 20.0  # How long a call keeps trying against conflicting writes or an endorser that lags.
CONFLICTS = ("MVCC_READ_CONFLICT", "PHANTOM_READ_CONFLICT")
REFUSAL = re.compile(rf"chaincode response ({'|'.join(str(status.value) for status in Status)}), (.*)", re.DOTALL)
DISAGREEMENT = "ProposalResponsePayloads do not match"
OPTIONS = (
    ("grpc.max_receive_message_length", 100 << 20),  # The peer's own limit; a block can be that large.
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.enable_http_proxy", 0),
)
RETRIES = Counter("wardwatch_ledger_retries", "Transactions made again after a conflict or a lagging endorser")


def _connect(settings: FabricSettings) -> tuple[grpc.Channel, bytes]:
    """Also returns the hash of the client's TLS certificate, if it has one."""
    key = certificate = None
    tls_hash = b""
    if settings.fabric_tls_key and settings.fabric_tls_certificate:
        key, certificate = settings.fabric_tls_key.read_bytes(), settings.fabric_tls_certificate.read_bytes()
        tls_hash = load_pair(settings.fabric_tls_certificate, settings.fabric_tls_key)[0].fingerprint(hashes.SHA256())
    elif settings.fabric_tls_key or settings.fabric_tls_certificate:
        raise InputError("set both WARDWATCH_FABRIC_TLS_CERTIFICATE and WARDWATCH_FABRIC_TLS_KEY, or neither")
    credentials = grpc.ssl_channel_credentials(settings.fabric_tls_authority.read_bytes(), key, certificate)
    name = [("grpc.ssl_target_name_override", settings.fabric_server_name)] if settings.fabric_server_name else []
    return grpc.secure_channel(settings.fabric_peer, credentials, [*OPTIONS, *name]), tls_hash


class FabricBackend:
    name = "fabric"

    def __init__(self, settings: FabricSettings) -> None:
        self.organisation, self.chaincode = settings.fabric_msp_id, settings.fabric_chaincode
        self._channel, self._id = settings.fabric_channel.encode(), ""
        identity = Identity(settings.fabric_msp_id, settings.fabric_certificate, settings.fabric_key)
        self._connection, tls_hash = _connect(settings)
        self._gateway = Gateway(self._connection, identity, settings.fabric_channel, tls_hash)

    def open(self) -> str:
        self._id = self._id or blocks.entry_of(self._block(0))["hash"]
        return self._id

    def submit(self, function: str, arguments: dict[str, Any]) -> Any:
        deadline, pause = time.monotonic() + RETRY_SECONDS, 0.05
        while True:
            proposal = self._gateway.propose(self.chaincode, function.encode(), canonical(arguments))
            try:
                envelope = self._gateway.endorse(proposal)
            except GatewayError as error:
                self._raise_own_refusal(error)
                # Another organisation's peer that is a block behind answers differently, or refuses.
                if not any(DISAGREEMENT in said or REFUSAL.search(said) for _, said in error.details):
                    raise
                problem = str(error)
            else:
                endorsed = blocks.Endorsed.inside(Payload.FromString(envelope.payload))
                code = self._gateway.commit(proposal, envelope) if endorsed.writes_anything() else "VALID"
                if code == "VALID":
                    return json.loads(endorsed.action.response.payload)
                problem = f"Fabric: transaction {proposal.transaction} is invalid: {code}"
                if code not in CONFLICTS:
                    raise UnavailableError(problem)
            if time.monotonic() > deadline:
                raise UnavailableError(problem)
            RETRIES.inc()
            time.sleep(random.uniform(0, pause))
            pause = min(2 * pause, 1.0)

    def evaluate(self, function: str, arguments: dict[str, Any]) -> Any:
        proposal = self._gateway.propose(self.chaincode, function.encode(), canonical(arguments))
        try:
            return json.loads(self._gateway.evaluate(proposal))
        except GatewayError as error:
            self._raise_own_refusal(error)
            raise

    def height(self) -> int:
        return int(BlockchainInfo.FromString(self._query("GetChainInfo")).height)

    def lines(self, start: int, stop: int) -> Iterator[str]:
        return (canonical(blocks.entry_of(block)).decode() for block in self._gateway.blocks(start, stop))

    def audit(self, chain: Chain) -> Iterator[Entry]:
        return map(chain.append, self.lines(0, self.height()))

    def evidence(self, transaction: str) -> list[Entry]:
        chain = [Block.FromString(self._query("GetBlockByTxID", transaction))]
        while number := chain[-1].header.number:
            chain.append(self._block(blocks.last_configuration(self._block(number - 1))))
        return [blocks.entry_of(block) for block in reversed(chain)]

    def close(self) -> None:
        self._connection.close()

    def _block(self, number: int) -> Block:
        return Block.FromString(self._query("GetBlockByNumber", str(number)))

    def _query(self, function: str, *arguments: str) -> bytes:
        """Asks the peer's system chaincode for queries about the chain."""
        proposal = self._gateway.propose("qscc", function.encode(), self._channel, *map(str.encode, arguments))
        return self._gateway.evaluate(proposal)

    def _raise_own_refusal(self, error: GatewayError) -> None:
        for organisation, said in error.details:
            if organisation == self.organisation and (refusal := REFUSAL.search(said)):
                raise ERROR_OF_STATUS[Status(int(refusal[1]))](refusal[2]) from None
