"""Readers of Zeek, Suricata and Argus logs, Wireshark's packet list and Wardwatch's own flow table."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import BinaryIO

import polars as pl

from wardwatch.traffic.readers.logs.log import Log
from wardwatch.traffic.readers.logs.recognition import recognise
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import Records
from wardwatch_models.errors import InputError
from wardwatch_models.tables.delimited import LONGEST_LINE, bounded, line_blocks

__all__ = ["Log", "read_log", "recognise"]

_WORTHWHILE = 40_000  # rows; with fewer, planning their conversion takes as long as doing it
_MOST_HELD = 8  # blocks


def read_log(stream: BinaryIO, name: str, stats: ReadStats) -> Iterator[Records]:
    """Flows, or packets for Wireshark's list, in the file's order."""
    blocks = line_blocks(stream)
    first = next(blocks, b"")
    log = recognise(first + b"\n", name)
    used, before = stats.records_used, stats.skipped.copy()
    with ThreadPoolExecutor(1) as ahead:
        body = chain([first[log.header_bytes :]], blocks)
        pending = (ahead.submit(_split, log, part) for block in body for part in bounded(block, log.lines.width))
        held: list[pl.DataFrame] = []
        for current, following in pairwise(chain(pending, [None])):
            assert current is not None
            parts, skipped = current.result()
            stats.skipped.update(skipped.skipped)
            stats.warnings.extend(skipped.warnings)
            held += filter(len, parts)
            if held and (following is None or sum(map(len, held)) >= _WORTHWHILE or len(held) >= _MOST_HELD):
                yield from log.records([pl.concat(held)], stats)
                held = []
    broken = {why: n for why, n in (stats.skipped - before).most_common() if why.startswith(("broken", "unreadable"))}
    if broken and stats.records_used == used:
        raise InputError(f"{name}: looks like {log.kind}, but no record can be used: {next(iter(broken))}")
    if broken:
        stats.warnings.append(f"{name}: skipped {', '.join(f'{n:,} x {why}' for why, n in broken.items())}")


def _split(log: Log, block: bytes) -> tuple[list[pl.DataFrame], ReadStats]:
    """A block without a last line feed is an overlong line, a whole last line, or where the file was cut."""
    stats = ReadStats()
    if block.endswith(b"\n") or not block.strip():
        return log.split(block, stats), stats
    if len(block) > LONGEST_LINE:
        stats.skip(f"broken line of over {LONGEST_LINE >> 20} MiB")
    elif log.lines.is_whole(block):
        return log.split(block + b"\n", stats), stats
    else:
        stats.skip("cut off")
        stats.warnings.append(f"{log.name} is cut off in mid-line; the results cover what came before")
    return [], stats
