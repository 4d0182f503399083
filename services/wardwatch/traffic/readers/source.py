"""Opens a file or standard input, and tells by content which reader it needs."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from wardwatch.traffic.readers.capture import is_capture, read_capture
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import Records
from wardwatch_models.errors import InputError

STANDARD_INPUT = Path("-")
Progress = Callable[[int], object]  # called with each number of bytes read

_GZIP_MAGIC = b"\x1f\x8b"
_HEAD = 4


class _Tap(io.RawIOBase):
    """A stream whose first bytes are known, and which ends where its compression breaks off."""

    def __init__(self, stream: Any, progress: Progress | None = None) -> None:
        self._stream, self._progress = stream, progress
        self.fault: str | None = None
        self._unread = self.head = b""
        head = bytearray(_HEAD)
        size = 0
        while size < _HEAD and (received := self.readinto(memoryview(head)[size:])):
            size += received
        self._unread = self.head = bytes(head[:size])

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._unread:
            size = min(len(buffer), len(self._unread))
            buffer[:size], self._unread = self._unread[:size], self._unread[size:]
            return size
        try:
            size = 0 if self.fault else self._stream.readinto1(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            size, self.fault = 0, "cut off" if isinstance(error, EOFError) else "damaged"
        if self._progress:
            self._progress(size)
        return size


def read_records(path: Path, stats: ReadStats, progress: Progress | None = None) -> Iterator[Records]:
    """Batches of packets or of flows, whichever the source holds, in its own order."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
        tap = _Tap(file, progress)
        if tap.head.startswith(_GZIP_MAGIC):
            tap = _Tap(gzip.GzipFile(fileobj=io.BufferedReader(tap)))
        if not tap.head:
            raise InputError(f"{name}: the gzip data is {tap.fault}" if tap.fault else f"{name} is empty")
        if is_capture(tap.head):
            yield from read_capture(io.BufferedReader(tap), name, stats)
        else:
            from wardwatch.traffic.readers.logs import read_log  # Captures need not wait for Polars to load.

            yield from read_log(io.BufferedReader(tap), name, stats)
        if tap.fault:
            stats.warnings.append(f"{name}: the gzip data is {tap.fault}; the results cover what came before")
