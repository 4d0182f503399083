"""Telling by content which kind of log a file is."""

import json
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from wardwatch.traffic import flow_table
from wardwatch.traffic.readers.logs import argus, exported, wireshark, zeek
from wardwatch.traffic.readers.logs.eve import EveLog
from wardwatch.traffic.readers.logs.json_lines import JsonLines
from wardwatch.traffic.readers.logs.log import Fields, Log
from wardwatch.traffic.readers.logs.separated import SeparatedLines
from wardwatch_models.errors import InputError
from wardwatch_models.tables.delimited import HEAD_BYTES, sniff
from wardwatch_models.tables.header import column_key, match_columns


class _Table(NamedTuple):
    log: Callable[[str, SeparatedLines], Log]
    kind: str
    fields: Fields
    required: Sequence[str]
    aliases: Mapping[str, str]


_TABLES = (
    _Table(zeek.ZeekLog, zeek.ZeekLog.kind, zeek.FIELDS, zeek.REQUIRED, {}),
    _Table(argus.ArgusLog, argus.ArgusLog.kind, argus.FIELDS, argus.REQUIRED, argus.ALIASES),
    _Table(wireshark.PacketList, wireshark.PacketList.kind, wireshark.FIELDS, wireshark.REQUIRED, wireshark.ALIASES),
    _Table(exported.FlowTableLog, exported.FlowTableLog.kind, exported.FIELDS, flow_table.REQUIRED, {}),
)
_OTHER_FORMATS = {
    (BOM_UTF16_LE, BOM_UTF16_BE): "UTF-16 text; save it as UTF-8",
    (b"PAR1",): "a Parquet file; export the flows as CSV",
    (b"PK\x03\x04",): "a zip archive or workbook; unpack it, or save it as CSV",
    (b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh"): "compressed with something other than gzip; unpack it",
}


def recognise(head: bytes, name: str) -> Log:
    """The reader for a log that starts with these whole lines, which must reach its header or first record."""
    start = head.removeprefix(BOM_UTF8)
    if not start.strip():
        raise InputError(f"{name} is empty")
    for magic, what in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise InputError(f"{name} is {what}")
    if re.search(rb"(?m)^\s?#(separator|fields)\b", start[:HEAD_BYTES]):
        return zeek.ZeekTsvLog(name, head)
    if log := _json(start, name):
        log.header_bytes = len(head) - len(start)
        return log
    if log := _table(head, name):
        return log
    raise InputError(
        f"{name} is not a capture (pcap, pcapng), a Zeek conn.log, a Suricata EVE log, Argus records with separators, "
        "a Wireshark CSV packet list or a flow table"
    )


def _json(head: bytes, name: str) -> Log | None:
    keys: set[str] = set()
    for line in head[:HEAD_BYTES].splitlines():
        if line.lstrip().startswith(b"{"):
            with suppress(ValueError, RecursionError):
                keys = set(map(column_key, json.loads(line.decode(errors="replace")))) or keys
            if "eventtype" in keys:
                return EveLog(name)
            if {"ts", "connstate"} <= keys:
                return zeek.ZeekLog(name, JsonLines(zeek.FIELDS))
    if "ts" in keys:
        raise InputError(f"{name} is a Zeek log, but only conn.log can be read")
    if head.lstrip().startswith((b"[", b"{")) and re.search(rb'"(event_type|conn_state)"', head[:HEAD_BYTES]):
        raise InputError(f"{name}: a JSON log must have one whole record on each line")
    return None


def _table(head: bytes, name: str) -> Log | None:
    found = sniff(head)
    if found is None:
        return None
    dialect, body = found
    nearest: tuple[list[str], str] | None = None
    for table in _TABLES:
        aliased = {
            table.aliases[alias]: column for alias, column in match_columns(table.aliases, dialect.names).items()
        }
        columns = match_columns(table.fields, dialect.names)
        columns |= {field: column for field, column in aliased.items() if field not in columns}
        missing = [field for field in table.required if field not in columns]
        if not missing:
            log = table.log(name, SeparatedLines(dialect, table.fields, columns))
            log.header_bytes = len(head) - len(body)
            return log
        if len(missing) * 2 < len(table.required) and (nearest is None or len(missing) < len(nearest[0])):
            nearest = missing, table.kind
    if nearest:
        raise InputError(f"{name} looks like {nearest[1]}, but has no column {', '.join(nearest[0])}")
    return None
