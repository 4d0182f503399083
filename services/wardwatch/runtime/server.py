"""The gRPC listener: mutual TLS, limits, health and reflection."""

from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from wardwatch.runtime.channel import MIB
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.handlers import handlers
from wardwatch.runtime.service import Runtime
from wardwatch_models.errors import InputError

SPARE_CALLS = 200  # served beside the sensors' streams; past that a call gets RESOURCE_EXHAUSTED


def _following(credentials: Credentials) -> grpc.ServerCredentials:
    """Each new connection gets the certificate that is on disk at that moment."""

    served = None

    def fetch() -> grpc.ServerCertificateConfiguration | None:
        # gRPC frees the old configuration under handshakes that are just starting, which can crash the process.
        # So it gets a new one only when the certificate has changed.
        nonlocal served
        version = credentials.version()
        if version == served:
            return None
        pems, served = credentials.read(), version
        return grpc.ssl_server_certificate_configuration([(pems.key, pems.certificate)], pems.authority)

    return grpc.dynamic_ssl_server_credentials(fetch(), fetch, require_client_authentication=True)


class Server:
    def __init__(self, runtime: Runtime, listen: str) -> None:
        calls = runtime.settings.max_streams + SPARE_CALLS
        options = [
            ("grpc.so_reuseport", 0),
            ("grpc.max_receive_message_length", min(s.message_limit for s in runtime.services.values())),
            # A fixed window: what a busy server has not read stays with the sender.
            ("grpc.http2.bdp_probe", 0),
            ("grpc.http2.lookahead_bytes", MIB),
            ("grpc.keepalive_time_ms", 30_000),
            ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
            # Clients look the name up again when they reconnect, and so find new replicas.
            ("grpc.max_connection_age_ms", 30_000),
            ("grpc.server_max_unrequested_time_in_server", 120),
        ]
        self._workers = ThreadPoolExecutor(calls, "call")
        self._server = grpc.server(self._workers, options=options, maximum_concurrent_rpcs=calls)
        self._health = health.HealthServicer()
        self._apis = [""]
        for name, service in runtime.services.items():
            self._server.add_generic_rpc_handlers([handlers(name, api, runtime.door) for api in service.apis])
            self._apis += [api.descriptor.full_name for api in service.apis]
        self.report(ready=False)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [*self._apis[1:], health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        try:
            self.port: int = self._server.add_secure_port(listen, _following(runtime.credentials))
        except RuntimeError:
            raise InputError(f"cannot listen on {listen}: is Wardwatch running already?") from None

    def start(self) -> None:
        self._server.start()

    def report(self, ready: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        for name in self._apis:
            self._health.set(name, statuses.SERVING if ready else statuses.NOT_SERVING)

    def stop(self, grace: float) -> None:
        self._health.enter_graceful_shutdown()
        self._server.stop(grace).wait()
        self._workers.shutdown()
