"""How the simulated protocols' messages start. The rest of each is filler, and none holds real data."""

import struct

from wardwatch.traffic.simulator.sessions import Say


def _mqtt(first_byte: int, body: bytes, size: int = 0) -> Say:
    remaining = total = max(size, len(body))
    length = bytearray()
    while remaining > 0x7F:
        length.append(remaining & 0x7F | 0x80)
        remaining >>= 7
    return Say(bytes([first_byte, *length, remaining]) + body, 2 + len(length) + total)


def publish(size: int) -> Say:
    return _mqtt(0x30, b"\x00\x0bward/vitals", size)


def _dicom(kind: int, size: int, body: bytes) -> Say:
    return Say(struct.pack(">BxI", kind, size - 6) + body, size)


CONNECT = _mqtt(0x10, b"\x00\x04MQTT\x04\x02\x00\x3c\x00\x06device")
CONNACK = _mqtt(0x20, b"\x00\x00").back()
BAD_LOGIN = _mqtt(0x20, b"\x00\x05").back()
BROKER_FULL = _mqtt(0x20, b"\x00\x03").back()
SUBSCRIBE = _mqtt(0x82, b"\x00\x01\x00\x06ward/#\x00")
SUBACK = _mqtt(0x90, b"\x00\x01\x00").back()
KEEP_ALIVE = _mqtt(0xC0, b"")
DISCONNECT = _mqtt(0xE0, b"")
MALFORMED = [
    Say(b"\x00\xff", 40),  # a reserved type
    Say(b"\x10\xff\xff\xff\xff\x7f", 30),  # a length of five bytes
    Say(b"\x36\x12\x00\x03abc", 20),  # quality of service 3
    Say(b"\x30\x12\xff\xffabc", 20),  # a topic longer than its message
    Say(b"\x10\x12\x00\x04XXXX", 20),
]

HL7_RESULT = Say(b"\x0bMSH|^~\\&|MONITOR|WARD|ENGINE|WARD|||ORU^R01|1|P|2.6\r", 700)
HL7_ACK = Say(b"\x0bMSH|^~\\&|ENGINE|WARD|MONITOR|WARD|||ACK|1|P|2.6\rMSA|AA|1\r\x1c\r").back()
DICOM_ASSOCIATE = _dicom(1, 260, b"\x00\x01\x00\x00ARCHIVE         MODALITY        ")
DICOM_ACCEPT = _dicom(2, 200, b"\x00\x01\x00\x00ARCHIVE         MODALITY        ").back()

TLS_HELLO = [Say(b"\x16\x03\x01\x02\x00\x01", 517), Say(b"\x16\x03\x03\x05\x73\x02", 1400).back()]
TLS_DATA = b"\x17\x03\x03"
SSH_HELLO = [Say(b"SSH-2.0-server\r\n").back(), Say(b"SSH-2.0-client\r\n"), Say(size=1300), Say(size=1100).back()]

HTTP_GET = Say(b"GET / HTTP/1.1\r\nHost: device\r\n\r\n")
HTTP_PASSWORD = Say(b"GET / HTTP/1.1\r\nAuthorization: Basic eDp4\r\n\r\n")
HTTP_OK = Say(b"HTTP/1.1 200 OK\r\n\r\n", 600).back()
HTTP_DENIED = Say(b"HTTP/1.1 401 Unauthorized\r\n\r\n").back()

# By port: one rejected login.
REJECTED_LOGINS = {
    21: [Say(b"USER x\r\nPASS x\r\n"), Say(b"530 Login incorrect.\r\n").back()],
    23: [Say(b"operator\r\nxxxxxx\r\n"), Say(b"\r\nLogin incorrect\r\nlogin: ").back()],
    80: [HTTP_PASSWORD, HTTP_DENIED],
    445: [Say(b"\x00\x00\x01\x28\xfeSMB", 300), Say(b"\x00\x00\x00\x49\xfeSMB\x40\0\0\0\x6d\0\0\xc0", 77).back()],
}
RTP = b"\x80\x60\x00\x00\x00\x00\x00\x00ward"
