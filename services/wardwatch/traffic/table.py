"""A bounded hash table of records, for the state that compiled loops keep between batches."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from wardwatch.traffic.compiled import kernel, part
from wardwatch.traffic.records import Records

HEADROOM = 16  # More rows than any one packet or flow can add.
_FIRST_SIZE = 256
_MOVED = 4096  # rows copied at a time
_SLOT_BITS = 0xFFFFFFFF


class Slots(NamedTuple):
    """A table as kernels see it. `rows` are in order of arrival, each with a 64-bit hash as its `key`."""

    cells: np.ndarray[Any, Any]  # open addressing: the key's upper half, then the row number plus one
    rows: Records
    used: np.ndarray[Any, Any]  # one element


@part
def _cell_of(slots: Slots, key: int) -> int:
    mask = len(slots.cells) - 1
    at = key & mask
    while True:
        cell = slots.cells[at]
        if cell == 0 or (cell >> 32 == key >> 32 and slots.rows[(cell & _SLOT_BITS) - 1]["key"] == key):
            return at
        at = (at + 1) & mask


@part
def find(slots: Slots, key: int) -> int:
    """The row number of `key`, or -1."""
    return (slots.cells[_cell_of(slots, key)] & _SLOT_BITS) - 1


@part
def claim(slots: Slots, key: int) -> int:
    """The row number of `key`, which gets a row of zeros if it has none."""
    at = _cell_of(slots, key)
    if slots.cells[at] == 0:
        slots.rows[slots.used[0]]["key"] = key
        slots.used[0] += 1
        slots.cells[at] = key & ~_SLOT_BITS | slots.used[0]
    return (slots.cells[at] & _SLOT_BITS) - 1


@part
def crowded(slots: Slots) -> bool:
    return slots.used[0] + HEADROOM > len(slots.rows)


@kernel
def _index(cells: np.ndarray[Any, Any], keys: np.ndarray[Any, Any]) -> None:
    mask = len(cells) - 1
    for row, key in enumerate(keys):
        at = key & mask
        while cells[at]:
            at = (at + 1) & mask
        cells[at] = key & ~_SLOT_BITS | row + 1


class Table:
    """Grows up to `limit` rows, then forgets the half that is worth least.

    What is forgotten depends on the rows and their order alone, never on hash values or on batch boundaries.
    """

    def __init__(self, dtype: np.dtype[Any], limit: int, worth: Callable[[Records], np.ndarray[Any, Any]]) -> None:
        self._limit = limit
        self._worth = worth
        self.forgotten = 0
        self.fill(np.zeros(0, dtype))

    @property
    def rows(self) -> Records:
        return self.slots.rows[: self.slots.used[0]]

    def fill(self, rows: Records, size: int = 0) -> None:
        """Replace the content, leaving room for `size` rows in all."""
        size = min(max(size, 2 * len(rows), _FIRST_SIZE), self._limit)
        cells = np.zeros(2 << (size - 1).bit_length(), np.int64)
        self.slots = Slots(cells, np.zeros(size, rows.dtype), np.array([len(rows)]))
        self.rows.view(np.uint8)[:] = rows.view(np.uint8)
        _index(cells, rows["key"].copy())

    def make_room(self) -> None:
        rows = self.rows
        if len(rows) + HEADROOM <= len(self.slots.rows):
            return
        if len(self.slots.rows) < self._limit:
            self.fill(rows, 2 * len(self.slots.rows))
            return
        kept = np.sort(np.argsort(self._worth(rows), kind="stable")[len(rows) // 2 :])
        self.forgotten += len(rows) - len(kept)
        content = rows.view(np.uint8).reshape(len(rows), -1)
        for at in range(0, len(kept), _MOVED):  # In place: rows only ever move towards the start.
            moved = content[kept[at : at + _MOVED]]
            content[at : at + len(moved)] = moved
        content[len(kept) :], self.slots.cells[:], self.slots.used[0] = 0, 0, len(kept)
        _index(self.slots.cells, self.rows["key"].copy())
