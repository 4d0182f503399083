"""Finds the frames in pcap and pcapng bytes (IETF drafts opsawg-pcap and opsawg-pcapng)."""

from typing import Any

import numpy as np

from wardwatch.traffic.compiled import Bytes, be16, be32, i64, kernel, part
from wardwatch.traffic.records import SECOND, Record, Records

MAX_RECORD = 16 << 20  # bytes in one record or block
MAX_INTERFACES = 4096  # in one pcapng section
_LAST_SECOND = 2**32  # The year 2106. A later stamp is absurd, and the frame takes the time of the one before.

FRAME = np.dtype([("time", "i8"), ("start", "i8"), ("end", "i8"), ("wire_end", "i8"), ("link", "i8")])
INTERFACE = np.dtype([("link", "i8"), ("snap", "i8"), ("per_second", "u8"), ("offset", "i8")])
CURSOR = np.dtype(
    [
        ("at", "i8"),  # the first byte that is not yet understood
        ("time", "i8"),
        ("interfaces", "i8"),
        ("header", "i8"),  # bytes before each pcap frame
        ("big_endian", "?"),
        ("damaged", "?"),
    ],
    align=True,
)

PCAPNG_MAGIC = b"\n\r\r\n"
# Magic number: ticks per second, and the size of a record's header (longer in Kuznetzov's variant).
PCAP_VARIANTS = {0xA1B2C3D4: (10**6, 16), 0xA1B23C4D: (10**9, 16), 0xA1B2CD34: (10**6, 24)}

_SECTION, _INTERFACE, _OLD_PACKET, _SIMPLE_PACKET, _PACKET = 0x0A0D0D0A, 1, 2, 3, 6
_BYTE_ORDER, _BYTE_ORDER_SWAPPED = 0x1A2B3C4D, 0x4D3C2B1A
_RESOLUTION_OPTION, _OFFSET_OPTION = 9, 14


@part
def _u16(data: Bytes, at: int, cursor: Record) -> Any:
    return be16(data, at) if cursor.big_endian else i64(data[at + 1]) << 8 | i64(data[at])


@part
def _u32(data: Bytes, at: int, cursor: Record) -> Any:
    return be32(data, at) if cursor.big_endian else _u16(data, at + 2, cursor) << 16 | _u16(data, at, cursor)


@part
def _stamp(cursor: Record, seconds: int, nanoseconds: int) -> None:
    if 0 <= seconds < _LAST_SECOND:
        cursor.time = seconds * SECOND + nanoseconds


@part
def _place(frame: Record, cursor: Record, link: int, start: int, captured: int, original: int) -> None:
    frame.time = cursor.time
    frame.start = start
    frame.end = start + captured
    frame.wire_end = start + max(captured, min(original, MAX_RECORD))
    frame.link = link


@kernel
def pcap_frames(data: Bytes, cursors: Records, interfaces: Records, frames: Records) -> int:
    """Fill `frames` from whole records, move the cursor past them and return their number."""
    cursor, interface = cursors[0], interfaces[0]
    tick = SECOND // i64(interface.per_second)
    count = 0
    while count < len(frames) and cursor.at + cursor.header <= len(data):
        at = cursor.at
        captured = _u32(data, at + 8, cursor)
        cursor.damaged = cursor.header + captured > MAX_RECORD
        if cursor.damaged or at + cursor.header + captured > len(data):
            break
        _stamp(cursor, _u32(data, at, cursor), _u32(data, at + 4, cursor) * tick)
        _place(frames[count], cursor, interface.link, at + cursor.header, captured, _u32(data, at + 12, cursor))
        cursor.at = frames[count].end
        count += 1
    return count


@part
def _describe(interface: Record, data: Bytes, at: int, end: int, cursor: Record) -> None:
    interface.link = _u16(data, at, cursor)
    interface.snap = _u32(data, at + 4, cursor)
    interface.per_second = 10**6
    interface.offset = 0
    at += 8
    while at + 4 <= end:
        code, size = _u16(data, at, cursor), _u16(data, at + 2, cursor)
        at += 4
        if code == 0 or at + size > end:
            return
        if code == _RESOLUTION_OPTION and size == 1:
            exponent = i64(data[at])
            interface.per_second = 1 << min(exponent & 0x7F, 62) if exponent & 0x80 else 10 ** min(exponent, 18)
        elif code == _OFFSET_OPTION and size == 8:
            first, second = _u32(data, at, cursor), _u32(data, at + 4, cursor)
            interface.offset = first << 32 | second if cursor.big_endian else second << 32 | first
        at += (size + 3) & ~3


@part
def _packet_block(frame: Record, kind: int, data: Bytes, at: int, end: int, cursor: Record, known: Records) -> bool:
    """Place the frame of a packet block, unless the block contradicts itself."""
    if kind == _SIMPLE_PACKET:
        if at + 4 > end or cursor.interfaces == 0:
            return False
        original = _u32(data, at, cursor)
        captured = min(original, end - at - 4, known[0].snap or original)
        _place(frame, cursor, known[0].link, at + 4, captured, original)
        return True
    if at + 20 > end:
        return False
    number = _u32(data, at, cursor) if kind == _PACKET else _u16(data, at, cursor)
    captured = _u32(data, at + 12, cursor)
    if number >= cursor.interfaces or at + 20 + captured > end:
        return False
    interface = known[number]
    ticks = np.uint64(_u32(data, at + 4, cursor) << 32 | _u32(data, at + 8, cursor))
    seconds = ticks // interface.per_second
    fraction = (ticks - seconds * interface.per_second) / interface.per_second
    _stamp(cursor, i64(seconds) + interface.offset, int(fraction * SECOND + 0.5))
    _place(frame, cursor, interface.link, at + 20, captured, _u32(data, at + 16, cursor))
    return True


@kernel
def pcapng_frames(data: Bytes, cursors: Records, interfaces: Records, frames: Records) -> int:
    """As `pcap_frames`, for blocks."""
    cursor = cursors[0]
    count = 0
    while count < len(frames) and cursor.at + 12 <= len(data):
        at = cursor.at
        kind = _u32(data, at, cursor)
        cursor.damaged = True  # until the block proves sound
        if kind == _SECTION:
            order = be32(data, at + 8)
            if order != _BYTE_ORDER and order != _BYTE_ORDER_SWAPPED:
                break
            cursor.big_endian = order == _BYTE_ORDER
            cursor.interfaces = 0
        size = _u32(data, at + 4, cursor)
        if size < 12 or size > MAX_RECORD:
            break
        size = (size + 3) & ~3
        if at + size > len(data):
            cursor.damaged = False
            break
        if kind == _INTERFACE:
            if size < 20 or cursor.interfaces == len(interfaces):
                break
            _describe(interfaces[cursor.interfaces], data, at + 8, at + size - 4, cursor)
            cursor.interfaces += 1
        elif kind in (_PACKET, _SIMPLE_PACKET, _OLD_PACKET):
            if not _packet_block(frames[count], kind, data, at + 8, at + size - 4, cursor, interfaces):
                break
            count += 1
        cursor.damaged = False
        cursor.at = at + size
    return count
