"""Named arrays as bytes, with a format version and without pickle."""

import io
from typing import Any

import numpy as np

from wardwatch_models.errors import InputError


def pack(kind: str, version: int, arrays: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, kind=kind, version=version, **arrays)
    return buffer.getvalue()


def unpack(kind: str, version: int, content: bytes) -> dict[str, Any]:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        arrays = dict(archive)
    found = str(arrays.pop("kind")), int(arrays.pop("version"))
    if found != (kind, version):
        raise InputError(f"expected version {version} of a {kind}, not version {found[1]} of a {found[0]}")
    return arrays
