"""Readers of Zeek, Suricata and Argus logs, Wireshark's packet list and Wardwatch's own flow table."""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from wardwatch.traffic.readers.logs.log import Log
from wardwatch.traffic.readers.logs.recognition import recognise
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import Records
from wardwatch_models.errors import InputError
from wardwatch_models.tables.delimited import LONGEST_LINE, line_blocks

__all__ = ["Log", "read_log", "recognise"]


def read_log(stream: BinaryIO, name: str, stats: ReadStats) -> Iterator[Records]:
    """Flows, or packets for Wireshark's list, in the file's order."""
    blocks = line_blocks(stream)
    first = next(blocks, b"")
    log = recognise(first + b"\n", name)
    used, before = stats.records_used, stats.skipped.copy()
    for block in chain([first[log.header_bytes :]], blocks):
        if block.endswith(b"\n") or not block.strip():
            yield from log.parse(block, stats)
        elif len(block) > LONGEST_LINE:
            stats.skip(f"line over {LONGEST_LINE >> 20} MiB")
        else:
            yield from _last_line(log, block, stats)
    broken = {why: n for why, n in (stats.skipped - before).most_common() if why.startswith(("broken", "unreadable"))}
    if broken and stats.records_used == used:
        raise InputError(f"{name}: looks like {log.kind}, but no record can be used: {next(iter(broken))}")
    if broken:
        stats.warnings.append(f"{name}: skipped {', '.join(f'{n:,} x {why}' for why, n in broken.items())}")


def _last_line(log: Log, line: bytes, stats: ReadStats) -> Iterator[Records]:
    """A last line without a line feed is either whole or where the file was cut."""
    if log.lines.is_whole(line):
        yield from log.parse(line + b"\n", stats)
    else:
        stats.skip("cut off")
        stats.warnings.append(f"{log.name} is cut off in mid-line; the results cover what came before")
