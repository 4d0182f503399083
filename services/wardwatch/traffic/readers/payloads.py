"""Recognises application protocols by content. Only a verdict and counts leave this module, never the payload."""

from typing import Any

import numpy as np

from wardwatch.traffic.compiled import Bytes, be16, be32, be64, i64, mix, part
from wardwatch.traffic.records import App, Message, Record


def _word(text: bytes) -> int:
    return int.from_bytes(text)


def _pattern(text: bytes) -> Bytes:
    return np.frombuffer(text, np.uint8)


_SSH, _MLLP, _HTTP, _UNAUTHORISED = _word(b"SSH-"), _word(b"\x0bMSH"), _word(b"HTTP"), _word(b" 401")
_MQTT, _MQTT_31, _SMB2 = _word(b"MQTT"), _word(b"MQIs"), _word(b"\xfeSMB")
_HTTP_METHODS = (_word(b"GET "), _word(b"POST"), _word(b"PUT "), _word(b"HEAD"))
_REFUSED_LOGINS = (_word(b"530 "), _word(b"535 "))  # FTP, SMTP
_SMB_LOGON_FAILURE = 0x6D0000C0  # STATUS_LOGON_FAILURE, little-endian
_BASIC_LOGIN = _pattern(b"\nAuthorization: Basic ")
_TELNET_REFUSAL = _pattern(b"ogin incorrect")
_TELNET_PORTS = (23, 2323)
_SEARCHED = 512  # bytes of a payload in which text is looked for

_CONNECT, _CONNACK, _PUBLISH, _PUBREL, _SUBSCRIBE, _UNSUBSCRIBE, _PINGREQ, _PINGRESP = 1, 2, 3, 6, 8, 10, 12, 13
_BAD_CREDENTIALS = (4, 5, 0x86, 0x87)  # CONNACK codes in MQTT 3 and 5


@part
def _holds(data: Bytes, at: int, end: int, pattern: Bytes) -> bool:
    for start in range(at, min(end, at + _SEARCHED) - len(pattern) + 1):
        matched = 0
        while matched < len(pattern) and data[start + matched] == pattern[matched]:
            matched += 1
        if matched == len(pattern):
            return True
    return False


@part
def _mqtt_header_is_valid(kind: int, flags: int, size: int) -> bool:
    """MQTT 5.0, section 2.1."""
    if kind == _PUBLISH:
        return flags & 6 != 6 and size >= 2
    if kind in (_PUBREL, _SUBSCRIBE, _UNSUBSCRIBE):
        return flags & 7 == 2 and size >= 2  # MQTT 3.1 may set the top flag on a repeat
    return kind != 0 and flags == 0 and (size == 0 or (kind != _PINGREQ and kind != _PINGRESP))


@part
def _topic_is_valid(data: Bytes, at: int, end: int) -> bool:
    for index in range(at, min(end, at + 32)):
        if data[index] < 0x20 or data[index] == 0x23 or data[index] == 0x2B:  # wildcards are for subscriptions
            return False
    return True


@part
def _mqtt(packet: Record, data: Bytes, at: int, end: int) -> None:
    """Walk the payload as MQTT messages. Whether the connection is MQTT at all is the flow meter's decision."""
    stop = at + packet.payload
    message, publishes, certain = Message.MQTT_OTHER, 0, False
    while at + 2 <= end:
        kind, flags = data[at] >> 4, data[at] & 15
        size, shift, more = 0, 0, True
        at += 1
        while more and at < end and shift < 28:
            size |= i64(data[at] & 0x7F) << shift
            more = data[at] >= 0x80
            shift += 7
            at += 1
        if more and at == end:
            at = stop + 1  # The length itself runs on.
            break
        if more or not _mqtt_header_is_valid(kind, flags, size):
            return
        if kind == _PUBLISH:
            publishes += 1
            if at + 2 <= end:
                topic = be16(data, at)
                if topic + 2 > size or not _topic_is_valid(data, at + 2, min(end, at + 2 + topic)):
                    return
                certain |= 3 <= topic < 256 and at + size == stop and at + 2 + topic <= end
        elif kind == _CONNECT and at + 6 <= end:
            name = be32(data, at + 2)
            if size < 10 or (name != _MQTT and name != _MQTT_31):
                return
            message, certain = Message.MQTT_CONNECT, True
        elif kind == _CONNACK and at + 2 <= end and data[at + 1] != 0:
            message = Message.MQTT_BAD_LOGIN if i64(data[at + 1]) in _BAD_CREDENTIALS else Message.MQTT_REFUSAL
        elif kind == _SUBSCRIBE and message != Message.MQTT_CONNECT:
            message = Message.MQTT_SUBSCRIBE
        at += size
    packet.message = message
    packet.publishes = min(publishes, 0xFFFF)
    packet.overrun = at - stop if at >= stop else 1
    if certain:
        packet.app = App.MQTT


@part
def _is_dicom(packet: Record, data: Bytes, at: int, end: int) -> bool:
    """An association request or acceptance, or a data unit that holds one value (DICOM PS3.8, section 9.3)."""
    if at + 12 > end or data[at + 1] != 0:
        return False
    size = be32(data, at + 2)
    if data[at] == 1 or data[at] == 2:
        return 68 <= size < 1 << 20 and be32(data, at + 6) == 0x00010000
    return data[at] == 4 and be32(data, at + 6) + 4 == size and data[at + 10] & 1 == 1 and data[at + 11] < 4


@part
def inspect_stream(packet: Record, data: Bytes, at: int, end: int) -> None:
    """Fill in what a TCP payload says. `end` is where the capture stops, perhaps before the payload does."""
    if end - at < min(packet.payload, 12):
        packet.message = Message.UNSEEN
        return
    word = be32(data, at) if at + 4 <= end else 0
    if word == _SSH:
        packet.app = App.SSH
    elif word == _MLLP:
        packet.app = App.HL7
    elif word >> 16 == 0x1603 and word >> 8 & 0xFF <= 4 and packet.payload >= 9:
        packet.app = App.TLS
    elif word == _HTTP:
        packet.app = App.HTTP
        if at + 12 <= end and be32(data, at + 8) == _UNAUTHORISED:
            packet.message = Message.HTTP_DENIAL
    elif word in _HTTP_METHODS:
        packet.app = App.HTTP
        if _holds(data, at, end, _BASIC_LOGIN):
            packet.message = Message.HTTP_PASSWORD
    elif _is_dicom(packet, data, at, end):
        packet.app = App.DICOM
    elif (
        (word in _REFUSED_LOGINS and packet.src_port < 1024)
        or (i64(packet.src_port) in _TELNET_PORTS and _holds(data, at, end, _TELNET_REFUSAL))
        or (at + 16 <= end and be32(data, at + 4) == _SMB2 and be32(data, at + 12) == _SMB_LOGON_FAILURE)
    ):
        packet.message = Message.LOGIN_FAILURE
    else:
        _mqtt(packet, data, at, end)


@part
def inspect_datagram(packet: Record, data: Bytes, at: int, end: int) -> None:
    """Fingerprint a datagram's payload, and note the sequence number and source of what may be RTP."""
    if end - at < min(packet.payload, 8):
        return
    digest: Any = packet.payload
    for index in range(at, min(end, at + 32) - 7, 8):
        digest = mix(digest, be64(data, index))
    if at + 8 <= end:
        digest = mix(digest, be64(data, end - 8))
    elif at < end:
        digest = mix(digest, i64(data[at]) << 8 | i64(data[end - 1]))
    packet.digest = digest << 1 | 1
    if at + 12 <= end and data[at] >> 6 == 2:
        packet.seq = (be16(data, at + 10) | 1) << 16 | be16(data, at + 2)
