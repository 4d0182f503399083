"""Scans uploaded captures and logs, and puts what they show in the queue.

A file may hold patient data and may have been made to break a parser. So `wardwatch scan` reads it in a process of its
own, for a bounded time, and it is deleted when that ends. It never reaches the database.
"""

import hashlib
import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlalchemy as sa

from wardwatch.console.tables import uploads
from wardwatch.incident import Severity
from wardwatch.likelihood import allowances
from wardwatch.runtime import outbox, revisions
from wardwatch.runtime.access import Places
from wardwatch.runtime.database import insert
from wardwatch.runtime.errors import NotFoundError
from wardwatch.runtime.service import Runtime
from wardwatch.runtime.tables import now
from wardwatch.runtime.triage import PERSON
from wardwatch_models import Bundle
from wardwatch_models.errors import InputError

UPLOAD_SCANNED = "upload.scanned"  # upload, size, by
AT_ONCE, KEPT, MAX_INCIDENTS = 2, 100, 500  # on one replica; of one site; of one file, the most severe first
HEARTBEAT = 5  # seconds
_STOPPED = "the console stopped during the scan; upload the file again"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Upload:
    site: str
    name: str
    by: str
    file: Path


def _described(row: Any) -> dict[str, Any]:
    facts = {name: getattr(row, name) for name in ("id", "name", "size", "by", "created_at", "state")}
    if row.state == "scanning" and now() - row.heard_at > timedelta(seconds=12 * HEARTBEAT):
        facts |= {"state": "failed", "problem": _STOPPED}
    return {"problem": "", "stats": None, "found": 0, "incidents": []} | row.result | facts


class Uploads:
    def __init__(self, runtime: Runtime, seconds: float) -> None:
        self._database, self._stopping, self._seconds = runtime.database, runtime.stopping, seconds
        self._places = Places(AT_ONCE, "scans under way")
        self._threads: list[threading.Thread] = []

    def listed(self, site: str) -> list[dict[str, Any]]:
        query = uploads.select().filter_by(site=site).order_by(uploads.c.created_at.desc())
        with self._database.read() as connection:
            return list(map(_described, connection.execute(query)))

    def one(self, site: str, upload: str) -> dict[str, Any]:
        with self._database.read() as connection:
            row = connection.execute(uploads.select().filter_by(site=site, id=upload)).first()
        if row is None:
            raise NotFoundError(f"{site} has no upload {upload}")
        return _described(row)

    @contextmanager
    def place(self) -> Iterator[tuple[Path, ExitStack]]:
        """Where to put a file. `start` takes the place over; otherwise it is freed when the block ends."""
        with ExitStack() as held:
            held.enter_context(self._places)
            yield Path(held.enter_context(TemporaryDirectory(prefix="wardwatch-upload-")), "upload"), held

    def start(self, upload: Upload, bundle: Bundle, held: ExitStack) -> dict[str, Any]:
        with upload.file.open("rb") as file:
            key = {"site": upload.site, "id": hashlib.file_digest(file, "sha256").hexdigest()[:16]}
        upload.file.with_name("bundle").write_bytes(bundle.content)
        facts = {"name": upload.name, "size": upload.file.stat().st_size, "by": upload.by, "result": {}}
        facts |= {"state": "scanning", "created_at": now(), "heard_at": now()}
        with self._database.write() as connection:
            outbox.lock(connection)
            fresh = insert(connection, uploads).values(**key, **facts)
            connection.execute(fresh.on_conflict_do_update(index_elements=list(key), set_=facts))
            old = sa.select(uploads.c.id).filter_by(site=upload.site).order_by(uploads.c.created_at.desc()).offset(KEPT)
            connection.execute(uploads.delete().filter_by(site=upload.site).where(uploads.c.id.in_(old)))
            event = {"upload": key["id"], "size": facts["size"], "by": upload.by}
            outbox.publish(connection, UPLOAD_SCANNED, upload.site, event)
        thread = threading.Thread(target=self._work, args=(upload, key, held.pop_all()), name="upload", daemon=True)
        thread.start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        return self.one(upload.site, key["id"])

    def _note(self, key: dict[str, str], **facts: Any) -> None:
        with self._database.write() as connection:
            connection.execute(uploads.update().filter_by(**key).values(heard_at=now(), **facts))

    def _work(self, upload: Upload, key: dict[str, str], held: ExitStack) -> None:
        try:
            with held:
                stats, found = self._scan(upload, key)
            result = {"stats": stats, "found": len(found), "incidents": self._store(upload, key["id"], found)}
            self._note(key, state="done", result=result)
        except Exception as error:
            if not isinstance(error, InputError):
                log.exception("a scan failed")
            problem = str(error) if isinstance(error, InputError) else "the scan failed; the console's log says why"
            self._note(key, state="failed", result={"problem": problem})

    def _scan(self, upload: Upload, key: dict[str, str]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        bundle, stats, out, messages = map(upload.file.with_name, ("bundle", "stats", "out", "messages"))
        command = [sys.executable, "-P", "-m", "wardwatch", "scan", str(upload.file), "--format", "jsonl"]
        command += ["--site", upload.site, "--model", str(bundle), "--stats", str(stats)]
        with self._database.read() as connection:
            allowed = allowances.current(connection, upload.site).entries
        if allowed:
            from wardwatch.likelihood.allowlist_file import write_allowlist  # Only files wait for Polars to load.

            write_allowlist(allowed, table := upload.file.with_name("allowlist.csv"))
            command += ["--allowlist", str(table)]
        without_secrets = {name: value for name, value in os.environ.items() if not name.startswith("WARDWATCH_")}
        with out.open("wb") as results, messages.open("wb") as errors:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=results, stderr=errors, env=without_secrets
            )
        try:
            self._await(child, key)
        finally:
            child.kill()
            child.wait()
        if child.returncode:
            cause = messages.read_text(errors="replace").strip().rpartition("\n")[2]
            if not cause.startswith("wardwatch: "):
                raise InputError(f"the scan ended with status {child.returncode}; the file may be too much for it")
            raise InputError(cause.removeprefix("wardwatch: ").replace(str(upload.file), upload.name))
        account = json.loads(stats.read_text())
        account["warnings"] = [text.replace(str(upload.file), upload.name) for text in account["warnings"]]
        return account, list(map(json.loads, out.read_text().splitlines()))

    def _await(self, child: "subprocess.Popen[bytes]", key: dict[str, str]) -> None:
        started = noted = time.monotonic()
        while child.poll() is None:
            if self._stopping.wait(0.1):
                raise InputError(_STOPPED)
            if time.monotonic() - started > self._seconds:
                raise InputError(f"the scan took over {self._seconds:g} s; run `wardwatch scan` on the file instead")
            if time.monotonic() - noted > HEARTBEAT:
                self._note(key)
                noted = time.monotonic()

    def _store(self, upload: Upload, upload_id: str, found: list[dict[str, Any]]) -> list[str]:
        """Under ids of their own, so that an upload never overwrites what a sensor has reported."""
        ids = []
        for incident in sorted(found, key=lambda one: -Severity(one["severity"]).rank)[:MAX_INCIDENTS]:
            ids.append(hashlib.sha256(f"{upload_id}/{incident['id']}".encode()).hexdigest()[:16])
            with self._database.write() as connection:
                revisions.revise(connection, incident | {"id": ids[-1], "upload": upload_id}, PERSON + upload.by)
        return ids

    def close(self) -> None:
        for thread in self._threads:
            thread.join(5)
