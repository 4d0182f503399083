"""Reads pcap and pcapng streams into batches of packets."""

import io
import struct
from collections.abc import Iterator

import numpy as np

from wardwatch.traffic.compiled import Bytes
from wardwatch.traffic.readers import frames as framing
from wardwatch.traffic.readers.headers import DATAGRAM, DATAGRAMS, SKIP_REASONS, UNSUPPORTED_LINK, decode
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import PACKET, Records
from wardwatch_models.errors import InputError

_CHUNK = 4 << 20  # bytes read at a time
_BATCH = 1 << 15  # frames decoded at a time
_PCAP_HEADER = 24


def is_capture(head: bytes) -> bool:
    numbers = {int.from_bytes(head[:4], "big"), int.from_bytes(head[:4], "little")}
    return head.startswith(framing.PCAPNG_MAGIC) or not numbers.isdisjoint(framing.PCAP_VARIANTS)


class Decoder:
    """Turns frames into packets and accounts for each. It remembers first fragments between calls."""

    def __init__(self, stats: ReadStats) -> None:
        self._stats = stats
        self._datagrams = np.zeros(DATAGRAMS, DATAGRAM)
        self.unsupported = 0

    def decode(self, data: Bytes, frames: Records) -> Records:
        """`frames` has dtype `frames.FRAME`, and its offsets must lie within `data`."""
        packets = np.zeros(len(frames), PACKET)
        skipped = np.zeros(len(SKIP_REASONS), np.int64)
        count = decode(data, frames, self._datagrams, packets, skipped)
        self._stats.records_used += count
        for reason, number in zip(SKIP_REASONS, skipped.tolist(), strict=True):
            self._stats.skip(reason, number)
        self.unsupported += int(skipped[UNSUPPORTED_LINK])
        return packets[:count]


def _read_pcap_header(header: bytes, name: str, cursor: Records, interfaces: Records) -> None:
    if len(header) < _PCAP_HEADER:
        raise InputError(f"{name}: the file ends inside its pcap header")
    big_endian = int.from_bytes(header[:4], "big") in framing.PCAP_VARIANTS
    magic, link = struct.unpack(">I16xI" if big_endian else "<I16xI", header)
    interfaces["link"][0] = link & 0xFFFF  # The upper bits describe the frame check sequence.
    interfaces["per_second"][0], cursor["header"] = framing.PCAP_VARIANTS[magic]
    cursor["big_endian"] = big_endian


def read_capture(stream: io.BufferedReader, name: str, stats: ReadStats) -> Iterator[Records]:
    """Packets in file order. A file that is cut off or damaged gives what came before, and a warning."""
    cursor = np.zeros(1, framing.CURSOR)
    interfaces = np.zeros(framing.MAX_INTERFACES, framing.INTERFACE)
    find_frames, position = framing.pcapng_frames, 0
    if not stream.peek().startswith(framing.PCAPNG_MAGIC):
        find_frames, position = framing.pcap_frames, _PCAP_HEADER
        _read_pcap_header(stream.read(_PCAP_HEADER), name, cursor, interfaces)

    buffer = np.empty(framing.MAX_RECORD + _CHUNK, np.uint8)
    frames = np.empty(_BATCH, framing.FRAME)
    decoder = Decoder(stats)
    held = total = 0
    while not cursor["damaged"][0] and (received := stream.readinto(buffer[held : held + _CHUNK].data)):
        data = buffer[: held + received]
        cursor["at"] = 0
        while count := find_frames(data, cursor, interfaces, frames):
            total += count
            yield decoder.decode(data, frames[:count])
        done = int(cursor["at"][0])
        position, held = position + done, len(data) - done
        buffer[:held] = data[done:]
        if decoder.unsupported == total > 0 and find_frames is framing.pcap_frames:
            break  # A pcap file has one link type: the rest is no different.

    if decoder.unsupported == total > 0:
        raise InputError(
            f"{name}: link type {frames['link'][0]} is not supported; "
            "capture on Ethernet, Linux cooked, raw IP, PPP or loopback"
        )
    if not held:
        if not total:
            stats.warnings.append(f"{name} holds no packets")
        return
    fault = "damaged" if cursor["damaged"][0] else "cut off"
    if position == 0 or (fault == "damaged" and not total):
        raise InputError(f"{name}: the capture is {fault} before its first packet")
    stats.skip(f"{fault} record")
    stats.warnings.append(f"{name} is {fault} at byte {position:,}; the results cover the {total:,} packets before")
