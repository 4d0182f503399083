"""Checks a sequence of entries from either back end. It needs no network, database or secret."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from wardwatch.ledger.entry import ENTRY_FORMAT, Entry, TamperingError, blaming, parse
from wardwatch.ledger.signatures import KeySeal
from wardwatch_models.errors import InputError

MAX_LINE = 256 << 20  # Bytes: Fabric's largest block, encoded and decoded.


class Checkpoint(NamedTuple):
    """An entry's hash covers all before it, so whoever keeps one can tell if the ledger was later cut or rewritten."""

    entry: int
    hash: str

    def __str__(self) -> str:
        return f"{self.entry}:{self.hash}"

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{64})", text.strip().lower())
        if match is None:
            raise InputError("checkpoint: expected INDEX:HASH, as `wardwatch ledger checkpoint` prints it")
        return cls(int(match[1]), match[2])


class Seal(Protocol):
    def check(self, entry: Entry) -> None:
        """Raises TamperingError unless the entry is whole, and signed by someone whom the earlier ones name."""


class Genuine:
    """Checks entries that come in order from entry 0, with or without gaps."""

    def __init__(self) -> None:
        self.ledger = ""  # Its id.
        self._seal: Seal = KeySeal()

    def check(self, entry: Entry) -> None:
        if entry["format"] != ENTRY_FORMAT:
            raise TamperingError("its format is unknown: it was edited, or written by a later release")
        if not self.ledger:
            if entry["index"] != 0:
                raise TamperingError("entry 0 is missing")
            self.ledger = entry["hash"]
            if entry["backend"] == "fabric":
                from wardwatch.ledger.fabric.seal import OrdererSeal

                self._seal = OrdererSeal()
        self._seal.check(entry)


class Chain(Genuine):
    """Checks that entries are genuine, complete and in order."""

    def __init__(self, checkpoint: Checkpoint | None = None) -> None:
        super().__init__()
        self.height = 0
        self._last: str | None = None
        self._checkpoint = checkpoint

    def append(self, line: str | bytes) -> Entry:
        with blaming(f"entry {self.height}"):
            entry: Entry = parse(line)
            if entry["index"] != self.height:
                raise TamperingError(f"it is missing or out of order: entry {int(entry['index'])} is in its place")
            self.check(entry)
            if entry["previous"] != self._last:
                raise TamperingError("it does not follow from the entry before it")
            if self._checkpoint and self._checkpoint.entry == self.height and self._checkpoint.hash != entry["hash"]:
                raise TamperingError("it differs from the checkpoint: the ledger was rewritten, or is another one")
        self.height, self._last = self.height + 1, entry["hash"]
        return entry

    def finish(self) -> Checkpoint:
        """Returns the checkpoint of the last entry."""
        if self._last is None:
            raise TamperingError("entry 0: it is missing: there are no entries")
        if self._checkpoint and self._checkpoint.entry >= self.height:
            raise TamperingError(
                f"entry {self.height}: it is missing: the checkpoint shows entries up to {self._checkpoint.entry}"
            )
        return Checkpoint(self.height - 1, self._last)


def lines_of(export: Path) -> Iterator[bytes]:
    with export.open("rb") as file:
        while line := file.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise InputError(f"{export} has a line longer than {MAX_LINE >> 20} MiB, which no entry is")
            if line.strip():
                yield line
