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
from wardwatch.runtime.errors import RefusalError, UnavailableError
from wardwatch_chaincode.fields import canonical
from wardwatch_chaincode.transaction import Status
from wardwatch_models.errors import InputError

RETRY_SECONDS = 20.0  # How long a call keeps trying against conflicting writes or an endorser that lags.
LAG_SECONDS = 1.0  # How long a refusal is doubted when only our own peer was asked.
CONFLICTS = ("MVCC_READ_CONFLICT", "PHANTOM_READ_CONFLICT")
REFUSAL = re.compile(rf"chaincode response ({'|'.join(str(status.value) for status in Status)}), (.*)", re.DOTALL)
DISAGREEMENT = "ProposalResponsePayloads do not match"
OPTIONS = (
    ("grpc.max_receive_message_length", 100 << 20),  # The peer's own limit; a block can be that large.
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.enable_http_proxy", 0),
)
RETRIES = Counter("wardwatch_ledger_retries", "Transactions made again after a conflict or a lagging endorser")


class _TryAgainError(Exception):
    """The transaction had no effect, and a new one may well succeed."""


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
        self._endorsers: list[str] = []
        identity = Identity(settings.fabric_msp_id, settings.fabric_certificate, settings.fabric_key)
        self._connection, tls_hash = _connect(settings)
        self._gateway = Gateway(self._connection, identity, settings.fabric_channel, tls_hash)

    def open(self) -> str:
        self._id = self._id or blocks.entry_of(self._block(0))["hash"]
        return self._id

    def submit(self, function: str, arguments: dict[str, Any]) -> Any:
        started, pause = time.monotonic(), 0.05
        while True:
            try:
                return self._attempt(function.encode(), canonical(arguments), time.monotonic() < started + LAG_SECONDS)
            except _TryAgainError as error:
                if time.monotonic() > started + RETRY_SECONDS:
                    raise UnavailableError(str(error)) from None
            RETRIES.inc()
            time.sleep(random.uniform(0, pause))
            pause = min(2 * pause, 1.0)

    def evaluate(self, function: str, arguments: dict[str, Any]) -> Any:
        proposal = self._gateway.propose(self.chaincode, function.encode(), canonical(arguments))
        try:
            return json.loads(self._gateway.evaluate(proposal))
        except GatewayError as error:
            raise self._own_refusal(error) or error from None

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

    def _attempt(self, function: bytes, arguments: bytes, early: bool) -> Any:
        """Asks the organisations that were enough last time, which is faster. If that fails the peer chooses anew."""
        proposal, chosen = self._gateway.propose(self.chaincode, function, arguments), self._endorsers
        try:
            envelope = self._gateway.endorse(proposal, chosen)
        except GatewayError as error:
            if refusal := self._own_refusal(error):
                # Our peer may be a block behind: it is if another endorsed, and with no other to ask, time will tell.
                doubted = set(chosen) - dict(error.details).keys() if len(chosen) > 1 else early
                raise _TryAgainError(str(error)) if doubted else refusal from None
            self._endorsers = []
            # Another organisation's peer that is a block behind answers differently, or refuses.
            if chosen or any(DISAGREEMENT in said or REFUSAL.search(said) for _, said in error.details):
                raise _TryAgainError(str(error)) from None
            raise
        endorsed = blocks.Endorsed.inside(Payload.FromString(envelope.payload))
        code = self._gateway.commit(proposal, envelope) if endorsed.writes_anything() else "VALID"
        if code == "VALID":
            # A call that writes nothing is not validated, so our own peer must always be among those who answer.
            self._endorsers = sorted({self.organisation, *endorsed.organisations()})
            return json.loads(endorsed.action.response.payload)
        problem = f"Fabric: transaction {proposal.transaction} is invalid: {code}"
        if code in CONFLICTS:
            raise _TryAgainError(problem)
        self._endorsers = []
        raise _TryAgainError(problem) if chosen else UnavailableError(problem)

    def _block(self, number: int) -> Block:
        return Block.FromString(self._query("GetBlockByNumber", str(number)))

    def _query(self, function: str, *arguments: str) -> bytes:
        """Asks the peer's system chaincode for queries about the chain."""
        proposal = self._gateway.propose("qscc", function.encode(), self._channel, *map(str.encode, arguments))
        return self._gateway.evaluate(proposal)

    def _own_refusal(self, error: GatewayError) -> RefusalError | None:
        for organisation, said in error.details:
            if organisation == self.organisation and (refusal := REFUSAL.search(said)):
                return ERROR_OF_STATUS[Status(int(refusal[1]))](refusal[2])
        return None
