"""The other services' gRPC methods, with plain values in and out, and their messages as OpenAPI models."""

from datetime import UTC, datetime
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from pydantic import create_model

from wardwatch.runtime.service import Runtime
from wardwatch.v1 import (
    aggregator_pb2,
    allowlist_pb2,
    blocks_pb2,
    devices_pb2,
    inventory_pb2,
    knowledge_pb2,
    ledger_pb2,
    models_pb2,
    outputs_pb2,
    sensors_pb2,
)

_SERVED_BY = {
    "ingest": (allowlist_pb2, blocks_pb2, models_pb2, outputs_pb2, sensors_pb2),
    "knowledge": (devices_pb2, inventory_pb2, knowledge_pb2),
    "ledger": (ledger_pb2,),
    "aggregator": (aggregator_pb2,),
}
_METHODS = {
    method.name: (peer, method)
    for peer, modules in _SERVED_BY.items()
    for module in modules
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
_TIME = "google.protobuf.Timestamp"


def _is_list(descriptor: Descriptor, field: FieldDescriptor) -> bool:
    """Protobuf 5 and 7 share no attribute that says so."""
    return hasattr(getattr(GetMessageClass(descriptor)(), field.name), "extend")


@cache
def _fields(descriptor: Descriptor) -> list[tuple[FieldDescriptor, bool]]:
    return [(field, _is_list(descriptor, field)) for field in descriptor.fields]


def plain(value: Any) -> Any:
    """Unlike protobuf's own JSON, this keeps 64-bit numbers as numbers and times as times."""
    if not isinstance(value, Message):
        return value
    message: Any = value
    if message.DESCRIPTOR.full_name == _TIME:
        return message.ToDatetime(UTC)
    fields = {}
    for field, is_list in _fields(message.DESCRIPTOR):
        held = getattr(message, field.name)
        is_unset = field.has_presence and not message.HasField(field.name)
        fields[field.name] = list(map(plain, held)) if is_list else None if is_unset else plain(held)
    return fields


@cache
def _model(descriptor: Descriptor) -> Any:
    if descriptor.full_name == _TIME:
        return datetime
    fields: dict[str, Any] = {}
    for field, is_list in _fields(descriptor):
        kind: Any = _model(field.message_type) if field.message_type else _SCALARS.get(field.cpp_type, int)
        fields[field.name] = (list[kind] if is_list else kind | None if field.has_presence else kind, ...)
    return create_model(descriptor.name, **fields)


_SCALARS = {
    FieldDescriptor.CPPTYPE_STRING: str,
    FieldDescriptor.CPPTYPE_BOOL: bool,
    FieldDescriptor.CPPTYPE_DOUBLE: float,
    FieldDescriptor.CPPTYPE_FLOAT: float,
}


def model_of(message: type[Message]) -> Any:
    return _model(message.DESCRIPTOR)


def reply_of(method: str) -> Any:
    return _model(_METHODS[method][1].output_type)


def ask(runtime: Runtime, name: str, site: str, by: str, timeout: float, fields: dict[str, Any]) -> dict[str, Any]:
    """Fills in `site` and `by` wherever the request has them, so that no route can forget or override them."""
    peer, method = _METHODS[name]
    own = {key: value for key, value in (("site", site), ("by", by)) if key in method.input_type.fields_by_name}
    request = GetMessageClass(method.input_type)(**fields, **own)
    return plain(getattr(runtime.peer(peer, method.containing_service), name)(request, timeout=timeout))
