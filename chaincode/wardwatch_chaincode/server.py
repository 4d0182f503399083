"""Chaincode as a service: peers dial in over mutual TLS."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import grpc
from fabric_protos.peer import chaincode_shim_pb2_grpc
from fabric_protos.peer.chaincode_shim_pb2 import ChaincodeMessage

from wardwatch_chaincode.shim import Session

MAX_PEERS = 32
OPTIONS = (
    ("grpc.max_receive_message_length", 100 << 20),  # The peer's own limit. A smaller one would end the whole stream.
    ("grpc.http2.min_ping_interval_without_data_ms", 30_000),  # An idle peer pings each minute.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.so_reuseport", 0),
)


class Chaincode(chaincode_shim_pb2_grpc.ChaincodeServicer):
    def __init__(self, package_id: str) -> None:
        self._package_id = package_id

    def Connect(self, incoming: Iterator[ChaincodeMessage], _: grpc.ServicerContext) -> Iterator[ChaincodeMessage]:
        return Session(self._package_id).run(incoming)


def start(address: str, package_id: str, key: bytes, certificate: bytes, peer_authority: bytes) -> grpc.Server:
    """Serves the contract to callers whose certificate `peer_authority` issued. All three are PEM."""
    server = grpc.server(ThreadPoolExecutor(MAX_PEERS), options=OPTIONS, maximum_concurrent_rpcs=MAX_PEERS)
    chaincode_shim_pb2_grpc.add_ChaincodeServicer_to_server(Chaincode(package_id), server)
    credentials = grpc.ssl_server_credentials([(key, certificate)], peer_authority, require_client_auth=True)
    server.add_secure_port(address, credentials)
    server.start()
    return server
