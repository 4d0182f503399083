"""Writes a script's lines as the bytes of a pcap file."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from wardwatch.traffic.compiled import Bytes, be16, i64, kernel, mix, part
from wardwatch.traffic.readers.capture import read_capture
from wardwatch.traffic.readers.headers import LINK_ETHERNET
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import ARP, ARP_REPLY, ICMP, TCP, UDP, Record, Records

WHOLE = 0xFFFF  # a snap length that cuts nothing
_LINES = 1 << 12  # written at a time
_LINES_IN_MEMORY, _HEADERS_AND_PREFIX = 1 << 18, 128
_RECORD, _ETHERNET, _IP, _ARP = 16, 14, 20, 28
_OFFSET_BITS = 0x1FFF


@part
def _put(out: Bytes, at: int, size: int, value: Any) -> None:
    for index in range(size):
        out[at + index] = i64(value) >> 8 * (size - 1 - index) & 0xFF


@part
def _checksum(out: Bytes, start: int, end: int, total: int) -> int:
    for at in range(start, end - 1, 2):
        total += be16(out, at)
    if (end - start) % 2:
        total += i64(out[end - 1]) << 8
    return 0xFFFF - (total % 0xFFFF or 0xFFFF)


@part
def _transport_size(line: Record) -> int:
    if line.fragment & _OFFSET_BITS:
        return 0
    return 20 if line.protocol == TCP else 8 if line.protocol in (UDP, ICMP) else 0


@part
def _write_arp(out: Bytes, at: int, line: Record) -> None:
    _put(out, at, 6, 0x000108000604)
    _put(out, at + 6, 2, line.src_port)
    _put(out, at + 8, 6, line.src_mac)
    _put(out, at + 14, 4, line.src_ip)
    _put(out, at + 18, 6, line.dst_mac if line.src_port == ARP_REPLY else 0)
    _put(out, at + 24, 4, line.dst_ip)


@part
def _write_ip(out: Bytes, ip: int, end: int, line: Record, prefix: Bytes) -> None:
    header = _transport_size(line)
    length, at = header + line.size, ip + _IP
    _put(out, ip, 8, 0x4500 << 48 | (_IP + length) << 32 | i64(line.fragment))
    _put(out, ip + 8, 4, 64 << 24 | i64(line.protocol) << 16)
    _put(out, ip + 12, 8, i64(line.src_ip) << 32 | i64(line.dst_ip))
    _put(out, ip + 10, 2, _checksum(out, ip, at, 0))
    filler = 0 if line.constant else mix(i64(line.time * 1e7), line.src_port)
    for index in range(end - at - header):
        out[at + header + index] = prefix[index] if index < len(prefix) else 97 + (filler >> index % 15 * 4 & 15)
    if not header:
        return
    if line.protocol == ICMP:
        _put(out, at, 8, (i64(line.src_port) << 8 | i64(line.dst_port)) << 48)
        _put(out, at + 2, 2, _checksum(out, at, end, 0))
        return
    _put(out, at, 4, i64(line.src_port) << 16 | i64(line.dst_port))
    if line.protocol == UDP:
        _put(out, at + 4, 4, length << 16)  # A checksum is optional.
        if line.seq:
            _put(out, at + 10, 2, line.seq)  # RTP's
        return
    _put(out, at + 4, 8, i64(line.seq) << 32 | i64(line.ack))
    _put(out, at + 12, 8, (0x5000 | i64(line.flags)) << 48 | 0xFFFF << 32)
    _put(out, at + 16, 2, _checksum(out, ip + 12, end, TCP + length))


@kernel
def _write(lines: Records, start: int, snap: int, prefixes: Bytes, bounds: Records, out: Bytes) -> int:
    at = 0
    for line in lines:
        size = _ETHERNET + (_ARP if line.protocol == ARP else _IP + _transport_size(line) + line.size)
        micros, frame = i64(line.time * 1e6), at + _RECORD
        _put(out, at, 8, (start + micros // 10**6) << 32 | micros % 10**6)
        _put(out, at + 8, 8, min(size, snap) << 32 | size)
        _put(out, frame, 6, line.dst_mac)
        _put(out, frame + 6, 8, line.src_mac << 16 | (ARP if line.protocol == ARP else 0x0800))
        at = frame + min(size, snap)
        if line.protocol == ARP:
            _write_arp(out, frame + _ETHERNET, line)
        else:
            _write_ip(out, frame + _ETHERNET, at, line, prefixes[bounds[line.prefix] : bounds[line.prefix + 1]])
    return at


def pcap_bytes(lines: Records, prefixes: list[bytes], start: int, snap: int = WHOLE) -> Iterator[bytes]:
    """`start` is the capture's first second since 1970. `snap` must leave room for the headers, 54 bytes."""
    yield struct.pack(">IHH8xII", 0xA1B2C3D4, 2, 4, snap, LINK_ETHERNET)
    blob, bounds = np.frombuffer(b"".join(prefixes), np.uint8), np.cumsum([0, *map(len, prefixes)])
    for at in range(0, len(lines), _LINES):
        some = lines[at : at + _LINES]
        out = np.empty(np.minimum(some["size"], snap).sum(dtype=int) + len(some) * 80, np.uint8)
        yield out[: _write(some, start, snap, blob, bounds, out)].tobytes()


def read_back(lines: Records, prefixes: list[bytes], start: int) -> Iterator[Records]:
    """The packets that a reader gets from these lines' capture, without a file in between."""
    for at in range(0, len(lines), _LINES_IN_MEMORY):
        content = b"".join(pcap_bytes(lines[at : at + _LINES_IN_MEMORY], prefixes, start, _HEADERS_AND_PREFIX))
        yield from read_capture(io.BufferedReader(io.BytesIO(content)), "simulation", ReadStats())
