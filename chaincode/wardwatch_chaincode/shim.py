"""Speaks Fabric's chaincode protocol on one stream from a peer.

Everything sent goes through one queue, each transaction has at most one request outstanding, a peer's error fails the
transaction, and every transaction ends in a COMPLETED message that carries its event.
"""

import bisect
import logging
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue

import grpc
from fabric_protos.common.common_pb2 import ChannelHeader, Header, SignatureHeader
from fabric_protos.ledger.queryresult.kv_query_result_pb2 import KV
from fabric_protos.msp.identities_pb2 import SerializedIdentity
from fabric_protos.peer import chaincode_shim_pb2 as protocol
from fabric_protos.peer.chaincode_pb2 import ChaincodeID, ChaincodeInput
from fabric_protos.peer.chaincode_shim_pb2 import ChaincodeMessage
from fabric_protos.peer.proposal_pb2 import Proposal
from fabric_protos.peer.proposal_response_pb2 import Response
from google.protobuf.message import Message

from wardwatch_chaincode.contract import invoke
from wardwatch_chaincode.transaction import RefusedError, Status, Transaction

log = logging.getLogger(__name__)

OK, FAILED = 200, 500
WORKERS = 16  # Further transactions wait their turn; the peer bounds how many it sends.
PEER_TIMEOUT = 30.0  # Seconds: the peer's default limit for a whole transaction.
# The client chooses a transaction's time and Fabric does not check it, so an ended agreement could be backdated.
MAX_CLOCK_SKEW = 300  # Seconds.


class PeerError(Exception):
    """The peer refused a read or a write, or went away."""


class PeerState:
    """The state as one transaction sees it through the peer."""

    def __init__(self, opening: ChaincodeMessage, outgoing: "SimpleQueue[ChaincodeMessage | None]") -> None:
        self._address = {"txid": opening.txid, "channel_id": opening.channel_id}
        self._outgoing = outgoing
        self.replies: SimpleQueue[ChaincodeMessage] = SimpleQueue()

    def get(self, key: str) -> bytes | None:
        return self._ask(ChaincodeMessage.GET_STATE, protocol.GetState(key=key)) or None

    def put(self, key: str, value: bytes) -> None:
        self._ask(ChaincodeMessage.PUT_STATE, protocol.PutState(key=key, value=value))

    def get_many(self, keys: Sequence[str]) -> dict[str, bytes]:
        """Fabric 2.5 has no multiple get, but a range query returns 100 keys in one round trip. Gaps are skipped."""
        found: dict[str, bytes] = {}
        wanted, done = set(keys), 0
        while done < len(keys):
            query = protocol.GetStateByRange(startKey=keys[done], endKey=keys[-1] + "\0")
            pairs, page = self._page(ChaincodeMessage.GET_STATE_BY_RANGE, query)
            found.update(pair for pair in pairs if pair[0] in wanted)
            if not page.has_more:
                break
            # Never leave a query open: a 2.5 peer then closes it twice at once, and can crash.
            self._ask(ChaincodeMessage.QUERY_STATE_CLOSE, protocol.QueryStateClose(id=page.id))
            done = bisect.bisect_right(keys, pairs[-1][0])
        return found

    def between(self, start: str, end: str) -> list[tuple[str, bytes]]:
        query = protocol.GetStateByRange(startKey=start, endKey=end)
        pairs, page = self._page(ChaincodeMessage.GET_STATE_BY_RANGE, query)
        while page.has_more:
            more, page = self._page(ChaincodeMessage.QUERY_STATE_NEXT, protocol.QueryStateNext(id=page.id))
            pairs += more
        return pairs

    def _page(self, kind: int, query: Message) -> tuple[list[tuple[str, bytes]], protocol.QueryResponse]:
        page = protocol.QueryResponse.FromString(self._ask(kind, query))
        rows = (KV.FromString(result.resultBytes) for result in page.results)
        return [(row.key, row.value) for row in rows], page

    def _ask(self, kind: int, request: Message) -> bytes:
        self._outgoing.put(ChaincodeMessage(type=kind, payload=request.SerializeToString(), **self._address))
        try:
            reply = self.replies.get(timeout=PEER_TIMEOUT)
        except Empty:
            raise PeerError("the peer did not answer") from None
        if reply.type != ChaincodeMessage.RESPONSE:
            raise PeerError(reply.payload.decode(errors="replace"))
        return bytes(reply.payload)


class Session:
    """One peer's connection."""

    def __init__(self, package_id: str) -> None:
        self._package_id = package_id
        self._outgoing: SimpleQueue[ChaincodeMessage | None] = SimpleQueue()
        self._running: dict[tuple[str, str], PeerState] = {}

    def run(self, incoming: Iterator[ChaincodeMessage]) -> Iterator[ChaincodeMessage]:
        name = ChaincodeID(name=self._package_id).SerializeToString()
        self._outgoing.put(ChaincodeMessage(type=ChaincodeMessage.REGISTER, payload=name))
        threading.Thread(target=self._receive, args=(incoming,), daemon=True).start()
        while (message := self._outgoing.get()) is not None:
            yield message

    def _receive(self, incoming: Iterator[ChaincodeMessage]) -> None:
        workers = ThreadPoolExecutor(WORKERS)
        with suppress(grpc.RpcError):  # The peer stopped. It dials again when it next needs the chaincode.
            for message in incoming:
                address = message.channel_id, message.txid
                if message.type in (ChaincodeMessage.TRANSACTION, ChaincodeMessage.INIT):
                    self._running[address] = PeerState(message, self._outgoing)
                    workers.submit(self._complete, message, self._running[address])
                elif message.type == ChaincodeMessage.KEEPALIVE:
                    self._outgoing.put(message)
                elif state := self._running.get(address):
                    state.replies.put(message)
        for state in list(self._running.values()):
            state.replies.put(ChaincodeMessage(type=ChaincodeMessage.ERROR, payload=b"the peer went away"))
        workers.shutdown(wait=False, cancel_futures=True)
        self._outgoing.put(None)

    def _complete(self, opening: ChaincodeMessage, state: PeerState) -> None:
        completed = ChaincodeMessage(type=ChaincodeMessage.COMPLETED, txid=opening.txid, channel_id=opening.channel_id)
        try:
            transaction, result = _execute(opening, state)
        except RefusedError as refusal:
            response = Response(status=refusal.status, message=str(refusal))
        except Exception as error:
            log.exception("transaction %s failed", opening.txid)
            response = Response(status=FAILED, message=f"{type(error).__name__}: {error}")
        else:
            response = Response(status=OK, payload=result)
            if transaction.event:
                completed.chaincode_event.event_name, completed.chaincode_event.payload = transaction.event
        completed.payload = response.SerializeToString()
        self._running.pop((opening.channel_id, opening.txid), None)
        self._outgoing.put(completed)


def _execute(opening: ChaincodeMessage, state: PeerState) -> tuple[Transaction, bytes]:
    arguments = ChaincodeInput.FromString(opening.payload).args
    if len(arguments) != 2:
        raise RefusedError(Status.INVALID, "a call is a function's name and one JSON object")
    header = Header.FromString(Proposal.FromString(opening.proposal.proposal_bytes).header)
    creator = SerializedIdentity.FromString(SignatureHeader.FromString(header.signature_header).creator)
    seconds = ChannelHeader.FromString(header.channel_header).timestamp.seconds
    if abs(seconds - time.time()) > MAX_CLOCK_SKEW:
        raise PeerError(f"the transaction's time is more than {MAX_CLOCK_SKEW} s from this endorser's clock")
    transaction = Transaction(state, opening.txid, creator.mspid, seconds)
    result = invoke(transaction, arguments[0].decode(errors="replace"), arguments[1])
    for key, value in transaction.writes.items():
        state.put(key, value)
    return transaction, result
