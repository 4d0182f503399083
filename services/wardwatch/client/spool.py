"""Batches that no checkpoint covers yet, on bounded disk."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from wardwatch.runtime.files import private_folder
from wardwatch.v1.flows_pb2 import FlowBatch
from wardwatch_models.errors import InputError

VERSION = 1
DEFAULT_LIMIT = 1 << 30
_ROW_BYTES = 64  # what a row costs beyond its content
_TUNING = "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = 4194304"
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE batches (sequence INTEGER PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE stream (epoch TEXT NOT NULL, newest INTEGER NOT NULL, position TEXT NOT NULL);
    INSERT INTO stream VALUES ('{{epoch}}', 0, '');
    PRAGMA user_version = {VERSION};
    COMMIT;
"""


class Spool:
    """One SQLite file, so batches and the reader's `position` in their source change together or not at all.

    Without a path it is a temporary file, for a source that can be read again. Safe to share between threads.
    """

    def __init__(self, path: Path | None = None, limit: int = DEFAULT_LIMIT) -> None:
        self.limit, self._name = limit, path or "in the temporary folder"
        self._lock = threading.Lock()
        if path:
            private_folder(path.parent)
        self._file = sqlite3.connect(path or "", timeout=0, check_same_thread=False)
        try:
            self._file.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            [version] = self._file.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise sqlite3.DatabaseError("a later release wrote it")
            if not version:
                self._file.executescript(_SCHEMA.format(epoch=secrets.token_hex(8) if path else ""))
            self._file.executescript(f"PRAGMA journal_mode = {'WAL' if path else 'OFF'}; {_TUNING}")
            self.epoch, self.newest, self.position = self._file.execute("SELECT * FROM stream").fetchone()
            self.size, oldest = self._file.execute(
                f"SELECT total(length(content) + {_ROW_BYTES}), min(sequence) FROM batches"
            ).fetchone()
        except sqlite3.DatabaseError as error:
            self._file.close()
            cause = "another sensor is reading the same source" if "locked" in str(error) else error
            raise InputError(f"cannot use the spool {path}: {cause}") from None
        self.oldest: int = oldest or self.newest + 1
        self._given: int = self.newest  # the newest batch that the service may have seen

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._file:
                yield
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot write to the spool {self._name}: {error}") from None

    def fits(self, batches: Sequence[FlowBatch]) -> bool:
        """An empty spool takes anything, so that no batch is stuck for ever."""
        return not self.size or self.size + sum(batch.ByteSize() + _ROW_BYTES for batch in batches) <= self.limit

    def append(self, batches: Sequence[FlowBatch], position: str | None = None) -> None:
        """Numbers the batches and stores them."""
        with self._lock:
            for sequence, batch in enumerate(batches, self.newest + 1):
                batch.sequence = sequence
            rows = [(batch.sequence, batch.SerializeToString()) for batch in batches]
            newest, position = self.newest + len(rows), self.position if position is None else position
            with self._writing():
                self._file.executemany("INSERT INTO batches VALUES (?, ?)", rows)
                self._file.execute("UPDATE stream SET newest = ?, position = ?", (newest, position))
            self.size += sum(len(content) + _ROW_BYTES for _, content in rows)
            self.newest, self.position = newest, position

    def replace_newest(self, batch: FlowBatch) -> bool:
        """Only while nobody has read it, and says whether that was so."""
        with self._lock:
            if self._given >= self.newest or self.oldest > self.newest:
                return False
            batch.sequence = self.newest
            content, newest = batch.SerializeToString(), f"WHERE sequence = {self.newest}"
            with self._writing():
                [before] = self._file.execute(f"SELECT length(content) FROM batches {newest}").fetchone()
                self._file.execute(f"UPDATE batches SET content = ? {newest}", (content,))
            self.size += len(content) - before
            return True

    def get(self, sequence: int) -> FlowBatch | None:
        with self._lock:
            self._given = max(self._given, min(sequence, self.newest))
            row = self._file.execute("SELECT content FROM batches WHERE sequence = ?", (sequence,)).fetchone()
        return row and FlowBatch.FromString(row[0])

    def release(self, checkpoint: int) -> None:
        """Deletes the batches up to `checkpoint`."""
        with self._lock:
            if checkpoint >= self.oldest and self.size:
                with self._writing():
                    query = f"DELETE FROM batches WHERE sequence <= ? RETURNING length(content) + {_ROW_BYTES}"
                    freed = sum(size for [size] in self._file.execute(query, (checkpoint,)))
                self.size -= freed
                self.oldest = min(checkpoint, self.newest) + 1

    def change_epoch(self) -> None:
        with self._lock, self._writing():
            self.epoch = secrets.token_hex(8)
            self._file.execute("UPDATE stream SET epoch = ?", (self.epoch,))

    def close(self) -> None:
        with self._lock:
            self._file.close()
