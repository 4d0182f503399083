"""Captures from a Linux network interface through a TPACKET_V3 ring (see packet(7)). It never sends."""

import mmap
import select
import socket
import struct
import sys

import numpy as np

from wardwatch.traffic.compiled import Bytes, kernel
from wardwatch.traffic.readers.capture import Decoder
from wardwatch.traffic.readers.frames import FRAME
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import PACKET, SECOND, Records
from wardwatch_models.errors import InputError

BLOCK = 1 << 20
BLOCK_MILLISECONDS = 50  # after which the kernel hands over a block that is not full
_SOL_PACKET, _ADD_MEMBERSHIP, _RX_RING, _STATISTICS, _VERSION, _IGNORE_OUTGOING = 263, 1, 5, 6, 10, 23
_TPACKET_V3, _PROMISCUOUS, _ALL_PROTOCOLS, _FRAME_SIZE = 2, 1, 3, 2048
_ETHERNET, _LOOPBACK = 1, 772  # hardware types
_LINK_ETHERNET, _LINK_RAW_IP = 1, 101  # pcap's link types
_STATUS, _PACKETS, _FIRST = 2, 3, 4  # words of a block's header


@kernel
def _walk(words: np.ndarray, halves: np.ndarray, link: int, frames: Records) -> None:
    """Each frame's header holds: next offset, seconds, nanoseconds, captured and wire length, status, MAC offset."""
    at = np.int64(words[_FIRST])
    for frame in frames:
        word = at // 4
        frame.time = np.int64(words[word + 1]) * SECOND + np.int64(words[word + 2])
        frame.start = at + np.int64(halves[at // 2 + 12])
        frame.end = frame.start + np.int64(words[word + 3])
        frame.wire_end = frame.start + np.int64(words[word + 4])
        frame.link = link
        at += np.int64(words[word])


def _open(name: str) -> tuple[socket.socket, int]:
    if sys.platform != "linux":
        raise InputError("capturing from an interface needs Linux; use --file or --follow")
    try:
        socket.if_nametoindex(name)
    except (OSError, ValueError):
        names = ", ".join(known for _, known in socket.if_nameindex())
        raise InputError(f"there is no interface {name}; this machine has {names}") from None
    try:
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as probe:
            probe.bind((name, 0))
            hardware = probe.getsockname()[3]
        kind = socket.SOCK_RAW if hardware in (_ETHERNET, _LOOPBACK) else socket.SOCK_DGRAM
        return socket.socket(socket.AF_PACKET, kind), hardware
    except PermissionError:
        raise InputError(f"capturing from {name} needs root or the capability CAP_NET_RAW") from None


class Interface:
    def __init__(self, name: str, stats: ReadStats, blocks: int = 64) -> None:
        self._socket, hardware = _open(name)
        self._link = _LINK_ETHERNET if self._socket.type == socket.SOCK_RAW else _LINK_RAW_IP
        option = self._socket.setsockopt
        option(_SOL_PACKET, _VERSION, _TPACKET_V3)
        ring = BLOCK, blocks, _FRAME_SIZE, blocks * BLOCK // _FRAME_SIZE, BLOCK_MILLISECONDS, 0, 0
        option(_SOL_PACKET, _RX_RING, struct.pack("7I", *ring))
        if hardware == _LOOPBACK:  # where each packet shows twice, going and coming
            option(_SOL_PACKET, _IGNORE_OUTGOING, 1)
        else:
            option(_SOL_PACKET, _ADD_MEMBERSHIP, struct.pack("iHH8x", socket.if_nametoindex(name), _PROMISCUOUS, 0))
        self._blocks = np.frombuffer(mmap.mmap(self._socket.fileno(), blocks * BLOCK), np.uint8).reshape(blocks, BLOCK)
        self._next = 0
        self._decoder = Decoder(stats)
        self._packets(np.zeros(BLOCK, np.uint8))  # Compiling must not happen while packets queue.
        self._name = name
        self._socket.bind((name, _ALL_PROTOCOLS))

    def _packets(self, block: Bytes) -> Records:
        words = block.view(np.uint32)
        frames = np.empty(words[_PACKETS], FRAME)
        _walk(words, block.view(np.uint16), self._link, frames)
        return self._decoder.decode(block, frames)

    def read(self, seconds: float) -> Records | None:
        """The packets of the next block, or None if there is none within `seconds`."""
        block = self._blocks[self._next]
        header = block.view(np.uint32)
        if not header[_STATUS] & 1:
            select.select([self._socket], [], [], seconds)
            if self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):  # The link went down; capture resumes.
                return np.zeros(0, PACKET)
            if self._socket.getsockname()[0] != self._name:
                raise InputError(f"the interface {self._name} has gone")
            if not header[_STATUS] & 1:
                return None
        packets = self._packets(block)
        header[_STATUS] = 0
        self._next = (self._next + 1) % len(self._blocks)
        return packets

    def dropped(self) -> int:
        """Packets for which the ring had no room, since the last call."""
        return struct.unpack("3I", self._socket.getsockopt(_SOL_PACKET, _STATISTICS, 12))[1]

    def close(self) -> None:
        del self._blocks
        self._socket.close()
