"""Counts a request's parts before it is parsed: 16 MiB of empty parts would become over a gigabyte of objects."""

from functools import cache

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import DecodeError

from wardwatch.runtime.errors import ExhaustedError

MAX_PARTS = 250_000
_VARINT, _LENGTH = 0, 2  # wire types
_FIXED_SIZES = {1: 8, 5: 4}


def _varint(raw: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(raw[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise DecodeError


@cache
def _nests(kind: Descriptor) -> dict[int, Descriptor]:
    """By number, the fields whose messages hold further messages that are not Google's small ones."""
    inner = {field.number: field.message_type for field in kind.fields if field.message_type}
    return {
        number: message
        for number, message in inner.items()
        if any(field.message_type and field.message_type.file.package != "google.protobuf" for field in message.fields)
    }


def check_parts(kind: Descriptor, raw: bytes) -> None:
    """Raises DecodeError for what is no message at all."""
    parts, spans = 0, [(kind, 0, len(raw))] if len(raw) > 2 * MAX_PARTS else []  # Each part takes two bytes or more.
    while spans:
        kind, at, end = spans.pop()
        while at < end:
            if (parts := parts + 1) > MAX_PARTS:
                raise ExhaustedError(f"a request may have {MAX_PARTS:,} parts")
            tag, at = _varint(raw, at)
            if tag & 7 in _FIXED_SIZES:
                at += _FIXED_SIZES[tag & 7]
            elif tag & 7 in (_VARINT, _LENGTH):
                size, at = _varint(raw, at)
                if tag & 7 == _LENGTH:
                    if inner := _nests(kind).get(tag >> 3):
                        spans.append((inner, at, min(at + size, end)))
                    at += size
            else:
                raise DecodeError
