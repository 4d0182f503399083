"""Reads a log as it grows, through rotation, truncation and the sensor's own restarts."""

import hashlib
import json
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from wardwatch.traffic.readers.logs import Log, recognise
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, Records, join
from wardwatch_models.errors import InputError

BLOCK = 8 << 20  # bytes read at a time, and the longest line
HEAD = 256 << 10
HEAD_LINES = 20  # A file with this many lines and no known header is no log.
_TAIL = 1024  # bytes before the offset whose hash tells this file from its successor
log = logging.getLogger(__name__)


def _mark(file: BinaryIO, offset: int) -> str:
    start = max(offset - _TAIL, 0)
    return hashlib.sha256(os.pread(file.fileno(), offset - start, start)).hexdigest()[:16]


class Follower:
    """`position` says how far it has read, in a form that a later Follower resumes from."""

    def __init__(self, path: Path, position: str, stats: ReadStats) -> None:
        self._path, self._stats = path, stats
        self._offset: int
        self._tail: str
        self._offset, self._tail = json.loads(position) if position else (0, "")
        self._file: BinaryIO = path.open("rb")
        self._log: Log | None = None
        self._is_draining = self._in_long_line = False
        self._told: set[str] = set()
        self._find_place()

    @property
    def position(self) -> str:
        return json.dumps([self._offset, self._tail])

    def _find_place(self) -> None:
        """If the file is no longer what was being read, finish that first, under whatever name it has now."""
        if not self._offset or _mark(self._file, self._offset) == self._tail:
            return
        for sibling in self._path.parent.iterdir():
            with suppress(OSError):
                if sibling.is_file() and sibling.stat().st_size >= self._offset:
                    with sibling.open("rb") as file:
                        found = _mark(file, self._offset) == self._tail
                    if found:
                        self._switch(sibling, self._offset)
                        return
        log.warning("the log was replaced, and its unread end, if any, is not in its folder", extra={"log": self._path})
        self._switch(self._path, 0)

    def _switch(self, path: Path, offset: int) -> None:
        file = path.open("rb")
        self._file.close()
        self._file, self._offset, self._tail = file, offset, _mark(file, offset)
        self._log, self._is_draining, self._in_long_line = None, False, False

    def _recognise(self) -> Log | None:
        head = os.pread(self._file.fileno(), HEAD, 0)
        try:
            return recognise(head[: head.rfind(b"\n") + 1], str(self._path))
        except InputError as error:
            if b"\r" in head[:-1] and b"\n" not in head:
                raise InputError(f"{self._path} has no line feeds, so it cannot be followed; use --file") from None
            if head.count(b"\n") >= HEAD_LINES or len(head) == HEAD or b"\0" in head:
                raise InputError(f"not a Zeek, Suricata or Argus log that can be followed: {error}") from None
            return None

    def read(self) -> Records | None:
        """The flows of the whole lines that are new, or None if there are no such lines."""
        with suppress(FileNotFoundError):  # between a rotation's rename and the new file
            self._find_place()
        self._log = self._log or self._recognise()
        if self._log is None:
            self._rotate()
            return None
        start = max(self._offset, self._log.header_bytes)
        block = os.pread(self._file.fileno(), BLOCK, start)
        lines = block[: block.rfind(b"\n") + 1]
        if not lines and len(block) < BLOCK:
            self._rotate()
            return None
        self._offset, self._is_draining = start + len(lines or block), False
        self._tail = _mark(self._file, self._offset)
        if self._in_long_line:
            lines = lines.partition(b"\n")[2]
        elif not lines:
            self._stats.skip(f"broken line of over {BLOCK >> 20} MiB")
        self._in_long_line = b"\n" not in block
        batches = list(self._log.parse(lines, self._stats)) if lines else []
        for reason in self._stats.skipped.keys() - self._told:  # The final count may be months away.
            self._told.add(reason)
            log.warning("skipping records of the log", extra={"reason": reason, "log": self._path})
        if batches and batches[0].dtype != FLOW:
            raise InputError(f"{self._path} is a list of packets, which cannot be followed; use --file")
        return join(batches, FLOW)

    def _rotate(self) -> None:
        """Moves to a new file once its writer has begun it and the old one has been read to its end after that."""
        with suppress(FileNotFoundError):
            latest = self._path.stat()
            if latest.st_size and not os.path.samestat(latest, os.fstat(self._file.fileno())):
                if self._is_draining:
                    self._switch(self._path, 0)
                else:
                    self._is_draining = True

    def close(self) -> None:
        self._file.close()
