"""Sends the flows of captures and logs, as one timeline named by its content."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from wardwatch.client import Client
from wardwatch.traffic.readers.source import STANDARD_INPUT
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, Records, blank, join
from wardwatch.traffic.timeline import read_flows

FILE_BATCH = 1 << 14  # flows; fixed, so that a second run numbers a file's batches as the first did


def _even(batches: Iterable[Records]) -> Iterator[Records]:
    held = blank(FLOW, 0)
    for batch in batches:
        held = join([held, batch], FLOW)
        while len(held) >= FILE_BATCH:
            yield held[:FILE_BATCH]
            held = held[FILE_BATCH:]
    yield held


def _content_name(paths: Sequence[Path]) -> str:
    digests = set()
    for path in paths:
        if path == STANDARD_INPUT or not path.is_file():  # It can be read only once.
            return f"pipe:{secrets.token_hex(16)}"
        with path.open("rb") as file:
            digests.add(hashlib.file_digest(file, "sha256").digest())
    return f"file:{hashlib.sha256(b''.join(sorted(digests))).hexdigest()}:{version('wardwatch')}"


def send_files(client: Client, paths: Sequence[Path], spool_limit: int, stats: ReadStats) -> None:
    batches = _even(read_flows(paths, stats))
    first = next(batches)  # A file that cannot be read is refused before the service hears of it.
    client.send_flows(_content_name(paths), chain([first], batches), ordered=True, spool_limit=spool_limit)
