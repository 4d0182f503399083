"""Calling a service over mutual TLS."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from wardwatch.runtime.certificates import SERVER_NAME
from wardwatch.runtime.credentials import Credentials, Pems
from wardwatch.runtime.errors import UnavailableError, from_status
from wardwatch.runtime.telemetry import trace_headers

TIMEOUT = 60.0  # seconds, for calls with one reply
REDIAL_SECONDS = 2.0  # the least between two fresh connections to a service that is away
MIB = 1 << 20
OPTIONS = [
    ("grpc.ssl_target_name_override", SERVER_NAME),
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_receive_message_length", 512 * MIB),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
]


def shape(method: MethodDescriptor) -> str:
    """The method's kind as grpc names it, such as `unary_stream`."""
    return "_".join("stream" if many else "unary" for many in (method.client_streaming, method.server_streaming))


def label(method: MethodDescriptor) -> str:
    return f"{method.containing_service.full_name}/{method.name}"


class Channel:
    """Follows its credentials: once the certificate is renewed, new calls use a new connection."""

    def __init__(self, address: str, credentials: Credentials | Pems) -> None:
        self.address = address
        self._credentials = credentials
        self._lock = threading.Lock()
        self._open: tuple[object, grpc.Channel] | None = None
        self._opened_at = 0.0

    def current(self) -> grpc.Channel:
        source = self._credentials
        version = source.version() if isinstance(source, Credentials) else None
        with self._lock:
            if self._open is None or self._open[0] != version:
                pems = source.read() if isinstance(source, Credentials) else source
                # The old channel is not closed: it lives until the calls on it end.
                self._open = version, grpc.secure_channel(self.address, grpc.ssl_channel_credentials(*pems), OPTIONS)
                self._opened_at = time.monotonic()
            return self._open[1]

    def redial(self, failed: grpc.Channel) -> None:
        """Has the next call connect afresh. gRPC would wait up to two minutes before it looks a name up again."""
        with self._lock:
            if self._open and self._open[1] is failed and time.monotonic() > self._opened_at + REDIAL_SECONDS:
                self._open = None

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open[1].close()
            self._open = None


@contextmanager
def _translated(channel: Channel, used: grpc.Channel) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        refusal = from_status(error.code(), error.details() or error.code().name)
        if isinstance(refusal, UnavailableError):
            channel.redial(used)
            refusal = UnavailableError(f"{channel.address} is unavailable: {refusal}")
        raise refusal from None


class Replies:
    """The replies of a streaming call."""

    def __init__(self, call: Any, channel: Channel, used: grpc.Channel) -> None:
        self._call, self._channel, self._used = call, channel, used

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        with _translated(self._channel, self._used):
            return next(self._call)

    def close(self) -> None:
        self._call.cancel()


class Stub:
    """`stub.Name(request, timeout=...)` calls a method. A failure raises the RefusalError of its status code."""

    def __init__(self, channel: Channel, descriptor: ServiceDescriptor) -> None:
        self._channel = channel
        self._descriptor = descriptor

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method: MethodDescriptor = self._descriptor.methods_by_name[name]

        def call(request: Any, timeout: float | None = None if method.server_streaming else TIMEOUT) -> Any:
            used = self._channel.current()
            invoke = getattr(used, shape(method))(
                f"/{label(method)}",
                GetMessageClass(method.input_type).SerializeToString,
                GetMessageClass(method.output_type).FromString,
            )
            with _translated(self._channel, used):
                reply = invoke(request, timeout=timeout, metadata=tuple(trace_headers().items()))
            return Replies(reply, self._channel, used) if method.server_streaming else reply

        return call
