"""A sample of the behaviour rows that raised an incident, kept so that a verdict on it can teach `adapt`."""

import zlib

import numpy as np

from wardwatch.traffic.behaviour.features import STEPS, WIDTH
from wardwatch.traffic.model import BUNDLE_FEATURES
from wardwatch.traffic.records import Records
from wardwatch_models import Schema

FORMAT = 1  # of a line in a file of verdicts
MAX_ROWS = 32
SCHEMA = Schema.of(BUNDLE_FEATURES, STEPS).hash
_ROW_BYTES = 4 * STEPS * WIDTH
_MIXERS = np.arange(1, 2 * STEPS * WIDTH, 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)


def sampled(rows: Records) -> Records:
    """Those with the lowest hashes: a fair sample that depends on neither order nor repetition."""
    words = np.ascontiguousarray(rows, np.float32).reshape(len(rows), STEPS * WIDTH).view(np.uint32)
    _, firsts = np.unique(words.astype(np.uint64) @ _MIXERS, return_index=True)
    return rows[firsts[:MAX_ROWS]]


def from_rows(rows: Records) -> bytes:
    return zlib.compress(rows.astype("<f4").tobytes())


def to_rows(content: bytes) -> Records:
    """Raises ValueError for anything but a sample."""
    expander = zlib.decompressobj()
    try:
        rows = np.frombuffer(expander.decompress(content, MAX_ROWS * _ROW_BYTES + 1), "<f4").reshape(-1, STEPS, WIDTH)
    except zlib.error:
        raise ValueError("not compressed rows") from None
    if not (expander.eof and np.isfinite(rows).all()):
        raise ValueError("not whole rows")
    return rows
