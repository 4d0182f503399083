"""Logs with one JSON object to a line.

A compiled loop picks out the wanted fields as tab-separated text. That is several times faster than a full parse, and
a broken line costs only itself.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wardwatch.traffic.compiled import Bytes, kernel, part
from wardwatch.traffic.readers.logs.log import BROKEN, TEXT, Fields
from wardwatch.traffic.readers.logs.separated import typed
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch_models.tables.delimited import Dialect

Integers = NDArray[np.int64]

DEEPEST = 64
_SLOTS = 1024
_NEWLINE, _TAB, _SPACE, _QUOTE, _BACKSLASH, _COLON, _COMMA, _N = b'\n\t "\\:,n'
_OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST = b"{}[]"

# Keys are matched without case, dots and underscores, so "id.orig_h", "id_orig_h" and {"id": {"orig_h"}} are one.
_IGNORED, _END = 0, -1
_CODES = np.frombuffer(bytes(range(256)).lower(), np.uint8).astype(np.int64)
_CODES[list(b"._\\")], _CODES[[_QUOTE, _NEWLINE]] = _IGNORED, _END
_FACTOR = 257


def _path_hash(path: str) -> int:
    value = 0
    for code in filter(None, _CODES[list(path.encode())].tolist()):
        value = (value * _FACTOR + code) % (1 << 64)
    return value - (1 << 64) * (value >> 63)


@part
def _byte(data: Bytes, at: int) -> int:
    return data[np.uint64(at)]  # An unsigned index needs no check for counting from the end.


@part
def _string(data: Bytes, at: int, path: int) -> tuple[int, int]:
    """The place of the closing quote, or of the line's end, and `path` with the string hashed into it."""
    code = _CODES[_byte(data, at)]
    while code != _END:
        if code != _IGNORED:
            path = path * _FACTOR + code
        elif _byte(data, at) == _BACKSLASH and _byte(data, at + 1) != _NEWLINE:
            at += 1
        at += 1
        code = _CODES[_byte(data, at)]
    return at, path


@part
def _note(table: Integers, spans: Integers, path: int, start: int, end: int) -> None:
    """Keeps the first value of a wanted field."""
    slot = path & _SLOTS - 1
    while table[slot, 1] >= 0 and table[slot, 0] != path:
        slot = (slot + 1) % _SLOTS
    field = table[slot, 1]
    if field >= 0 and spans[field, 1] == 0:
        spans[field, 0], spans[field, 1] = start, end


@part
def _scan_object(data: Bytes, at: int, table: Integers, spans: Integers, paths: Integers) -> tuple[int, bool]:
    """Finds the fields of the object at `at`. Returns where it stopped, and whether the object was whole."""
    depth, path, is_key = 0, 0, False
    while _byte(data, at) != _NEWLINE:
        byte = _byte(data, at)
        if byte == _QUOTE:
            start = at + 1
            at, extended = _string(data, start, paths[depth, 0])
            if _byte(data, at) == _NEWLINE:
                break
            if is_key:
                path = extended
            else:
                _note(table, spans, path, start, at)
            after = _byte(data, at + 1)
            if after > _SPACE and (after != _COLON if is_key else after not in (_COMMA, _CLOSE, _CLOSE_LIST)):
                break
            is_key = False
        elif byte == _COMMA:
            path, is_key = paths[depth, 0], paths[depth, 1] == _OPEN
        elif byte in (_OPEN, _OPEN_LIST):
            depth += 1
            if depth > DEEPEST:
                break
            paths[depth, 0], paths[depth, 1], is_key = path, byte, byte == _OPEN
        elif byte in (_CLOSE, _CLOSE_LIST):
            if paths[depth, 1] != byte - 2:  # Each closing bracket is two codes after its opening one.
                break
            depth, is_key = depth - 1, False
            if depth == 0:
                return at + 1, True
        elif byte > _SPACE and byte != _COLON:
            if is_key:
                break
            start = at
            while _byte(data, at + 1) > _SPACE and _byte(data, at + 1) not in (_COMMA, _CLOSE, _CLOSE_LIST, _QUOTE):
                at += 1
            if byte != _N:
                _note(table, spans, path, start, at + 1)
        at += 1
    return at, False


@kernel
def _pick(data: Bytes, table: Integers, spans: Integers, paths: Integers, out: Bytes) -> tuple[int, int]:
    """`data` must end with a line feed. Returns the bytes written and the number of broken lines."""
    at = written = broken = 0
    while at < len(data):
        while _byte(data, at) <= _SPACE and _byte(data, at) != _NEWLINE:
            at += 1
        blank, whole = _byte(data, at) == _NEWLINE, False
        if _byte(data, at) == _OPEN:
            for field in range(len(spans)):
                spans[field, 0] = spans[field, 1] = 0
            at, whole = _scan_object(data, at, table, spans, paths)
        while _byte(data, at) != _NEWLINE:
            whole &= _byte(data, at) <= _SPACE
            at += 1
        at += 1
        broken += not (whole or blank)
        for field in range(len(spans) if whole else 0):
            for place in range(spans[field, 0], spans[field, 1]):
                out[np.uint64(written)] = max(_byte(data, place), _SPACE)
                written += 1
            out[written] = _TAB if field + 1 < len(spans) else _NEWLINE
            written += 1
    return written, broken


class JsonLines:
    def __init__(self, fields: Fields) -> None:
        """Fields are dotted paths. Of a list, the first element is taken."""
        self.width, self._fields = len(fields), fields
        self._dialect = Dialect("\t", tuple(fields), quoted=False)
        self._out = np.empty(0, np.uint8)
        self._table = np.full((_SLOTS, 2), -1, np.int64)
        for index, path in enumerate(map(_path_hash, fields)):
            slot = path % _SLOTS
            while self._table[slot, 1] >= 0:
                slot = (slot + 1) % _SLOTS
            self._table[slot] = path, index

    def _picked(self, block: bytes) -> tuple[bytes, int]:
        block = block if block.endswith(b"\n") else block + b"\n"
        if len(self._out) < (room := len(block) + len(block) // len(b"{}\n") * self.width):
            self._out = np.empty(2 * room, np.uint8)  # Kept, since only the pages that are written cost anything.
        out = self._out
        spans, paths = np.zeros((self.width, 2), np.int64), np.zeros((DEEPEST + 1, 2), np.int64)
        written, broken = _pick(np.frombuffer(block, np.uint8), self._table, spans, paths, out)
        return out[:written].tobytes(), broken

    def is_whole(self, line: bytes) -> bool:
        return not self._picked(line)[1]

    def rows(self, block: bytes, stats: ReadStats) -> pl.DataFrame:
        text, broken = self._picked(block)
        stats.skip(BROKEN, broken)
        frame = self._dialect.split(text, self._fields) if text else self._dialect.frame([])
        if frame is None:
            frame = self._dialect.split(text, dict.fromkeys(self._fields, TEXT))
        assert frame is not None  # Unquoted text without control characters always splits.
        return typed(frame, self._fields, {field: field for field in self._fields})
