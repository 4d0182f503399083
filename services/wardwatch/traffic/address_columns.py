"""Columns of addresses and MACs, between text and the integers of the record tables."""

import numpy as np
import polars as pl
from numba import njit
from numpy.typing import NDArray

from wardwatch.traffic.records import IPV4_PREFIX, UNKNOWN

Bytes = NDArray[np.uint8]
Halves = NDArray[np.uint64]

_DOT, _COLON, _DASH, _NEWLINE = b".:-\n"
_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)
_VALUES = np.array([int(chr(c), 16) if chr(c) in "0123456789abcdefABCDEF" else -1 for c in range(256)], np.int8)
_LONGEST_IP = 39


def parse_ips(texts: pl.Series) -> tuple[Halves, Halves, NDArray[np.bool_]]:
    """The high halves, the low halves, and which cells held an address."""
    return _parse_ips(*packed(texts))


def parse_macs(texts: pl.Series) -> NDArray[np.int64]:
    """`UNKNOWN` for cells that hold no MAC."""
    if not texts.count():
        return np.full(len(texts), UNKNOWN, np.int64)
    return _parse_macs(*packed(texts))


def format_ips(hi: Halves, lo: Halves) -> pl.Series:
    return _lines(_format_ips(np.ascontiguousarray(hi).view(np.int64), np.ascontiguousarray(lo).view(np.int64)))


def format_macs(macs: NDArray[np.int64]) -> pl.Series:
    return _lines(_format_macs(np.ascontiguousarray(macs))).set(pl.Series(macs == UNKNOWN), None)


def packed(texts: pl.Series) -> tuple[Bytes, NDArray[np.int64]]:
    """All the text in one buffer, and where each cell ends."""
    texts = texts.cast(pl.String)
    text = texts.str.join("").item()
    if " " in text:
        texts = texts.str.strip_chars()
        text = texts.str.join("").item()
    lengths = texts.str.len_bytes().fill_null(0).to_numpy()
    return np.frombuffer(text.encode(), np.uint8), np.cumsum(lengths, dtype=np.int64)


def _lines(text: Bytes) -> pl.Series:
    return pl.read_lines(text.tobytes()).to_series() if len(text) else pl.Series(dtype=pl.String)


@njit(cache=True, nogil=True)
def _ipv4(text: Bytes, start: int, end: int) -> int:
    """The 32 bits, or -1."""
    address = octet = digits = dots = 0
    for at in range(start, end):
        if text[at] == _DOT and digits:
            address, octet, digits, dots = address << 8 | octet, 0, 0, dots + 1
        elif 0 <= _VALUES[text[at]] <= 9 and digits < 3:
            octet, digits = octet * 10 + _VALUES[text[at]], digits + 1
        else:
            return -1
        if octet > 255:
            return -1
    return address << 8 | octet if dots == 3 and digits else -1


@njit(cache=True, nogil=True)
def _ipv6(text: Bytes, at: int, end: int, groups: NDArray[np.int64]) -> bool:
    """Fills the eight groups, if the text is an address."""
    count, gap = 0, -1
    if end - at >= 2 and text[at] == _COLON and text[at + 1] == _COLON:
        at, gap = at + 2, 0
    while at < end:
        start, group = at, 0
        while at < end and at - start < 4 and _VALUES[text[at]] >= 0:
            group, at = group << 4 | _VALUES[text[at]], at + 1
        if at == start or count == 8:
            return False
        if at < end and text[at] == _DOT:
            tail = _ipv4(text, start, end)
            if tail < 0 or count > 6:
                return False
            groups[count], groups[count + 1] = tail >> 16, tail & 0xFFFF
            count += 2
            break
        groups[count] = group
        count += 1
        if at < end:
            if text[at] != _COLON or at + 1 == end:
                return False
            at += 1
            if text[at] == _COLON and gap < 0:
                at, gap = at + 1, count
    if gap < 0 or count == 8:
        return gap < 0 and count == 8
    for index in range(7, gap - 1, -1):
        source = index - (8 - count)
        groups[index] = groups[source] if source >= gap else 0
    return True


@njit(cache=True, nogil=True)
def _parse_ips(text: Bytes, ends: NDArray[np.int64]) -> tuple[Halves, Halves, NDArray[np.bool_]]:
    hi, lo, valid = np.zeros(len(ends), np.uint64), np.zeros(len(ends), np.uint64), np.zeros(len(ends), np.bool_)
    groups = np.zeros(8, np.int64)
    for row in range(len(ends)):
        start = ends[row - 1] if row else 0
        address = _ipv4(text, start, ends[row])
        if address >= 0:
            lo[row], valid[row] = IPV4_PREFIX | address, True
        elif _ipv6(text, start, ends[row], groups):
            hi[row] = groups[0] << 48 | groups[1] << 32 | groups[2] << 16 | groups[3]
            lo[row] = groups[4] << 48 | groups[5] << 32 | groups[6] << 16 | groups[7]
            valid[row] = True
    return hi, lo, valid


@njit(cache=True, nogil=True)
def _parse_macs(text: Bytes, ends: NDArray[np.int64]) -> NDArray[np.int64]:
    macs = np.full(len(ends), UNKNOWN, np.int64)
    for row in range(len(ends)):
        start = ends[row - 1] if row else 0
        if ends[row] - start != 17:
            continue
        mac = 0
        for place in range(17):
            byte = text[start + place]
            if place % 3 < 2 and _VALUES[byte] >= 0:
                mac = mac << 4 | _VALUES[byte]
            elif place % 3 < 2 or (byte != _COLON and byte != _DASH):
                mac = UNKNOWN
                break
        macs[row] = mac
    return macs


@njit(cache=True, nogil=True)
def _put(text: Bytes, at: int, number: int, base: int, then: int) -> int:
    unit = 1
    while unit * base <= number:
        unit *= base
    while unit:
        text[at] = _DIGITS[number // unit % base]
        at, unit = at + 1, unit // base
    text[at] = then
    return at + 1


@njit(cache=True, nogil=True)
def _format_ips(hi: NDArray[np.int64], lo: NDArray[np.int64]) -> Bytes:
    text, at = np.empty(len(hi) * (_LONGEST_IP + 1), np.uint8), 0
    groups = np.zeros(8, np.int64)
    for row in range(len(hi)):
        if hi[row] == 0 and lo[row] >> 32 == IPV4_PREFIX >> 32:
            for shift in range(24, -8, -8):
                at = _put(text, at, lo[row] >> shift & 255, 10, _DOT if shift else _NEWLINE)
            continue
        # RFC 5952: "::" stands for the first of the longest runs of two or more zero groups.
        gap, longest, run = -1, 1, 0
        for index in range(8):
            groups[index] = (hi[row] if index < 4 else lo[row]) >> (48 - 16 * (index % 4)) & 0xFFFF
            run = 0 if groups[index] else run + 1
            if run > longest:
                gap, longest = index + 1 - run, run
        for index in range(8):
            if gap < 0 or not gap <= index < gap + longest:
                at = _put(text, at, groups[index], 16, _COLON if index < 7 else _NEWLINE)
                continue
            for _ in range((index == gap) + (index == 0)):
                text[at], at = _COLON, at + 1
            if index == 7:
                text[at], at = _NEWLINE, at + 1
    return text[:at]


@njit(cache=True, nogil=True)
def _format_macs(macs: NDArray[np.int64]) -> Bytes:
    text = np.empty(len(macs) * 18, np.uint8)
    for row in range(len(macs)):
        for index in range(6):
            at, byte = row * 18 + index * 3, macs[row] >> (40 - 8 * index) & 255
            text[at], text[at + 1], text[at + 2] = (
                _DIGITS[byte >> 4],
                _DIGITS[byte & 15],
                _COLON if index < 5 else _NEWLINE,
            )
    return text
