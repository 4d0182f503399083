"""Files that are sent as a request's body."""

from http import HTTPStatus
from pathlib import Path
from typing import Any

import anyio
from fastapi import HTTPException, Request

from wardwatch.runtime.channel import MIB
from wardwatch_models.errors import InputError

PATIENCE = 60  # seconds without a byte, after which the sender loses its place
FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
UNBOUNDED = 1 << 50  # for routes that leave the bound to `receive`


async def receive(request: Request, path: Path, mib: int) -> None:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("send the file itself as the body, as `curl --data-binary @FILE` does, and not a form")
    size, chunks = int(request.headers.get("content-length", 0)), request.stream()
    async with await anyio.open_file(path, "wb") as file:
        while size <= mib * MIB:
            with anyio.move_on_after(PATIENCE) as waiting:
                if (chunk := await anext(chunks, None)) is None:
                    return
            if waiting.cancelled_caught:
                raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, "the file stopped arriving")
            await file.write(chunk or b"")
            size = await file.tell()
    raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the file is larger than {mib} MiB")
