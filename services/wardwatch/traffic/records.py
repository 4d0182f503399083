"""The two tables that readers produce, as NumPy record arrays: packets and flows.

Addresses are 128 bits in two halves, with IPv4 mapped into ::ffff:0:0/96. Times are nanoseconds since 1970.
ICMP keeps its type in `src_port` and its code in `dst_port`. ARP keeps its operation in `src_port`, with the
sender's and the target's protocol addresses as source and destination.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

Records: TypeAlias = np.ndarray[Any, Any]
Record: TypeAlias = Any  # One element of `Records`, as compiled code sees it.

SECOND = 1_000_000_000
WINDOW = SECOND  # Flows and behaviour rows cover one window of packet time.
UNKNOWN = -1  # A MAC address or a counter that the source cannot know: null in exported tables.
IPV4_PREFIX = 0xFFFF << 32

ICMP, TCP, UDP, ICMPV6, ARP = 1, 6, 17, 58, 0x0806
FIN, SYN, RST, PSH, ACK, URG = 1, 2, 4, 8, 16, 32
ARP_REQUEST, ARP_REPLY = 1, 2
FIRST_FRAGMENT, LATER_FRAGMENT = 1, 2


class App(IntEnum):
    """An application protocol, recognised by content."""

    NONE = 0
    MQTT = 1
    DICOM = 2
    HL7 = 3
    SSH = 4
    TLS = 5
    HTTP = 6
    RTP = 7


class Message(IntEnum):
    """What a packet's payload says, as far as detection cares."""

    OTHER = 0  # Unrecognised, and not the start of a valid MQTT message.
    UNSEEN = 1  # The capture left out the payload.
    MQTT_OTHER = 2
    MQTT_CONNECT = 3
    MQTT_REFUSAL = 4
    MQTT_SUBSCRIBE = 5
    LOGIN_FAILURE = 6
    MQTT_BAD_LOGIN = 7  # A refusal for the name or password.
    HTTP_PASSWORD = 8
    HTTP_DENIAL = 9


_ENDPOINTS = [
    ("time", "i8"),
    ("src_hi", "u8"),
    ("src_lo", "u8"),
    ("dst_hi", "u8"),
    ("dst_lo", "u8"),
    ("src_mac", "i8"),
    ("dst_mac", "i8"),
    ("src_port", "u2"),
    ("dst_port", "u2"),
    ("protocol", "u2"),
]

PACKET = np.dtype(
    [
        *_ENDPOINTS,
        ("flags", "u1"),  # TCP's
        ("fragment", "u1"),  # 0 for a whole datagram
        ("length", "i4"),  # bytes from the IP header on
        ("payload", "i4"),  # bytes after the transport header
        ("seq", "u4"),  # TCP's sequence number, or RTP's under part of its source identifier
        ("digest", "u4"),  # TCP's acknowledgement number, or a hash of a datagram's payload; 0 if unknown
        ("overrun", "i4"),  # bytes by which the last MQTT message runs past this packet
        ("publishes", "u2"),
        ("app", "u1"),
        ("message", "u1"),
    ],
    align=True,
)

# Counters that only some sources can fill.
DETAILS = (
    "syns",  # TCP connection requests, retransmissions included
    "odd_flags",  # TCP packets with flags that no stack sends (none, FIN alone, SYN with FIN...)
    "fragments",
    "repeats",  # packets that repeat the one before, or carry on no TCP stream
    "login_failures",
    "mqtt_connects",
    "mqtt_refusals",
    "mqtt_publishes",  # by the client
    "mqtt_malformed",
    "mqtt_idle",  # 1 if the client connected in this window and has not published, subscribed or left
)

# One conversation in one window; a log's record covers its whole `duration`. `src` is the client.
FLOW = np.dtype(
    [
        *_ENDPOINTS,
        ("app", "u1"),
        ("opened", "?"),  # the conversation's first row
        ("dst_first", "?"),  # the server was heard before the client
        ("answered", "?"),  # both ends have been heard by now
        ("established", "?"),  # a TCP handshake has completed by now
        ("refused", "?"),  # the first answer was a reset
        ("duration", "f4"),  # seconds
        ("src_packets", "i4"),
        ("dst_packets", "i4"),
        *((name, "i4") for name in DETAILS),
        ("src_bytes", "i8"),  # from the IP header on
        ("dst_bytes", "i8"),
        ("src_payload", "i8"),
        ("dst_payload", "i8"),
    ],
    align=True,
)


def blank(dtype: np.dtype[Any], count: int) -> Records:
    """Records in which everything that may be unknown is unknown, and the rest zero."""
    records = np.zeros(count, dtype)
    for name in ("src_mac", "dst_mac", *(DETAILS if dtype == FLOW else ())):
        records[name] = UNKNOWN
    return records


def join(batches: Sequence[Records], dtype: np.dtype[Any], spare: int = 0) -> Records:
    """The batches end to end, then `spare` zeroed records. Copying bytes is many times faster than copying fields."""
    joined = np.zeros(sum(map(len, batches)) + spare, dtype)
    at = 0
    for batch in batches:
        joined[at : at + len(batch)].view(np.uint8)[:] = np.ascontiguousarray(batch).view(np.uint8)
        at += len(batch)
    return joined
