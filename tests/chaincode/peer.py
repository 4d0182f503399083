"""The peer's end of the chaincode protocol, over a dict. It dials what a package tells it to."""

import io
import json
import queue
import tarfile
import time

import grpc
from fabric_protos.common.common_pb2 import ChannelHeader, Header, SignatureHeader
from fabric_protos.ledger.queryresult.kv_query_result_pb2 import KV
from fabric_protos.msp.identities_pb2 import SerializedIdentity
from fabric_protos.peer import chaincode_shim_pb2 as protocol
from fabric_protos.peer.chaincode_pb2 import ChaincodeID, ChaincodeInput
from fabric_protos.peer.chaincode_shim_pb2 import ChaincodeMessage
from fabric_protos.peer.chaincode_shim_pb2_grpc import ChaincodeStub
from fabric_protos.peer.proposal_pb2 import Proposal
from fabric_protos.peer.proposal_response_pb2 import Response

PAGE = 3


def connection_in(package):
    with tarfile.open(package) as outer:
        code = io.BytesIO(outer.extractfile("code.tar.gz").read())
    with tarfile.open(fileobj=code) as inner:
        return json.load(inner.extractfile("connection.json"))


class Peer:
    def __init__(self, connection):
        pems = (connection[name] and connection[name].encode() for name in ("root_cert", "client_key", "client_cert"))
        self._channel = grpc.secure_channel(connection["address"], grpc.ssl_channel_credentials(*pems))
        self._outgoing = queue.SimpleQueue()
        self._incoming = ChaincodeStub(self._channel).Connect(iter(self._outgoing.get, None), timeout=120)
        self.state, self.queries, self.refuse_writes = {}, {}, False

    def register(self):
        name = ChaincodeID.FromString(next(self._incoming).payload).name
        for kind in (ChaincodeMessage.REGISTERED, ChaincodeMessage.READY):
            self._outgoing.put(ChaincodeMessage(type=kind))
        return name

    def close(self):
        self._outgoing.put(None)
        self._channel.close()

    def run(self, *calls, caller="Org1", skew=0):
        """Starts all the calls at once, and gives each one's response and event."""
        creator = SignatureHeader(creator=SerializedIdentity(mspid=caller).SerializeToString()).SerializeToString()
        when = ChannelHeader(timestamp={"seconds": int(time.time()) + skew}).SerializeToString()
        header = Header(channel_header=when, signature_header=creator).SerializeToString()
        proposal = {"proposal_bytes": Proposal(header=header).SerializeToString()}
        for number, (function, *arguments) in enumerate(calls):
            call = ChaincodeInput(args=[function.encode(), *(json.dumps(one).encode() for one in arguments)])
            opening = {"txid": str(number), "channel_id": "test", "payload": call.SerializeToString()}
            self._outgoing.put(ChaincodeMessage(type=ChaincodeMessage.TRANSACTION, proposal=proposal, **opening))
        done = {}
        while len(done) < len(calls):
            message = next(self._incoming)
            assert message.channel_id == "test"
            if message.type == ChaincodeMessage.COMPLETED:
                done[int(message.txid)] = Response.FromString(message.payload), message.chaincode_event
            else:
                kind, payload = self._answer(message)
                self._outgoing.put(ChaincodeMessage(type=kind, payload=payload, txid=message.txid, channel_id="test"))
        assert not self.queries, "a query left open can crash a real peer"
        return [done[number] for number in range(len(calls))]

    def _answer(self, message):
        payload = b""
        match message.type:
            case ChaincodeMessage.GET_STATE:
                payload = self.state.get(protocol.GetState.FromString(message.payload).key, b"")
            case ChaincodeMessage.PUT_STATE if self.refuse_writes:
                return ChaincodeMessage.ERROR, b"the disk is full"
            case ChaincodeMessage.PUT_STATE:
                put = protocol.PutState.FromString(message.payload)
                self.state[put.key] = put.value
            case ChaincodeMessage.GET_STATE_BY_RANGE:
                query = protocol.GetStateByRange.FromString(message.payload)
                payload = self._page(
                    query.startKey, sorted(k for k in self.state if query.startKey <= k < query.endKey)
                )
            case ChaincodeMessage.QUERY_STATE_NEXT:
                name = protocol.QueryStateNext.FromString(message.payload).id
                payload = self._page(name, self.queries.pop(name))
            case ChaincodeMessage.QUERY_STATE_CLOSE:
                del self.queries[protocol.QueryStateClose.FromString(message.payload).id]
        return ChaincodeMessage.RESPONSE, payload

    def _page(self, name, keys):
        if keys[PAGE:]:
            self.queries[name] = keys[PAGE:]
        results = [{"resultBytes": KV(key=key, value=self.state[key]).SerializeToString()} for key in keys[:PAGE]]
        return protocol.QueryResponse(results=results, has_more=bool(keys[PAGE:]), id=name).SerializeToString()
