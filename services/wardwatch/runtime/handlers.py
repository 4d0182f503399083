"""Turns a plain class into a gRPC service that authorises, traces, counts and maps errors on every call."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from opentelemetry.trace import SpanKind
from prometheus_client import Counter, Histogram

from wardwatch.runtime.access import Call, Doorkeeper
from wardwatch.runtime.channel import label, shape
from wardwatch.runtime.errors import InternalError, RefusalError
from wardwatch.runtime.identity import Role
from wardwatch.runtime.telemetry import span
from wardwatch.runtime.wire import check_parts
from wardwatch_models.errors import InputError

MAX_DETAILS = 1000  # characters of an error; longer trailers make clients drop the call
CALLS = Counter("wardwatch_calls", "Finished gRPC calls", ["method", "code"])
SECONDS = Histogram("wardwatch_call_seconds", "Duration of unary gRPC calls", ["method"])
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Api:
    """`servicer` has a method `Name(request, call)`, marked with `allow`, for each method of the service."""

    descriptor: ServiceDescriptor
    servicer: Any


@contextmanager
def observed(service: str, method: MethodDescriptor, headers: dict[str, str] | None = None) -> Iterator[None]:
    """Spans and counts one call. Whatever it raises comes out as a RefusalError."""
    name, started, code = label(method), time.perf_counter(), grpc.StatusCode.OK
    with span(service, name, headers, SpanKind.SERVER):
        try:
            yield
        except InputError as error:
            refusal = error if isinstance(error, RefusalError) else RefusalError(str(error))
            code = refusal.code
            log.info("refused a call", extra={"method": name, "code": code.name})
            raise refusal from None
        except grpc.RpcError:  # how a request stream says that the caller hung up
            code = grpc.StatusCode.CANCELLED
            raise RefusalError("the call was cancelled") from None
        except Exception as error:
            code = grpc.StatusCode.INTERNAL
            log.exception("a call failed", extra={"method": name})
            raise InternalError(f"{service} failed; its log has the details") from error
        finally:
            CALLS.labels(name, code.name).inc()
            if shape(method) == "unary_unary":
                SECONDS.labels(name).observe(time.perf_counter() - started)


def _handler(service: str, method: MethodDescriptor, body: Callable[..., Any], door: Doorkeeper) -> Any:
    roles = body.roles  # type: ignore[attr-defined]
    request_class = GetMessageClass(method.input_type)

    def parse(raw: bytes, call: Call) -> Any:
        call.check()
        try:
            if call.caller.role is not Role.SERVICE:  # Theirs may be far larger, such as a stream's open cases.
                check_parts(method.input_type, raw)
            return request_class.FromString(raw)
        except DecodeError:
            raise InputError(f"the request is not a valid {method.input_type.name}") from None

    @contextmanager
    def serving(raw: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        headers = {key: value for key, value in context.invocation_metadata() if key in ("traceparent", "tracestate")}
        try:
            with observed(service, method, headers):
                call = door.admit(context, roles)
                yield body((parse(one, call) for one in raw) if method.client_streaming else parse(raw, call), call)
        except RefusalError as error:
            context.abort(error.code, str(error)[:MAX_DETAILS].encode(errors="replace").decode())

    def reply(raw: Any, context: grpc.ServicerContext) -> Any:
        with serving(raw, context) as response:
            return response

    def replies(raw: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        with serving(raw, context) as responses:
            yield from responses

    return getattr(grpc, f"{shape(method)}_rpc_method_handler")(
        replies if method.server_streaming else reply,
        response_serializer=GetMessageClass(method.output_type).SerializeToString,
    )


def handlers(service: str, api: Api, door: Doorkeeper) -> grpc.GenericRpcHandler:
    methods = {m.name: _handler(service, m, getattr(api.servicer, m.name), door) for m in api.descriptor.methods}
    return grpc.method_handlers_generic_handler(api.descriptor.full_name, methods)
