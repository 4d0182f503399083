"""Frames and capture files built byte by byte, independently of the simulator."""

import io
import struct
from ipaddress import ip_address

from wardwatch.traffic.addresses import ip_text
from wardwatch.traffic.readers.capture import read_capture
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import ACK, FLOW, PACKET, PSH, SYN, join
from wardwatch.traffic.timeline import metered

CLIENT, SERVER = "10.0.0.9", "10.0.0.20"
EPOCH = 1_800_000_000


def mac_of(address):
    return b"\x02\x00" + ip_address(address).packed[-4:]


def ethernet(payload, kind=0x0800, src=CLIENT, dst=SERVER):
    return mac_of(dst) + mac_of(src) + struct.pack(">H", kind) + payload


def ipv4(payload, protocol, src=CLIENT, dst=SERVER, fragment=0):
    header = struct.pack(">BxHHHBBH", 0x45, 20 + len(payload), 7, fragment, 64, protocol, 0)
    return header + ip_address(src).packed + ip_address(dst).packed + payload


def ipv6(payload, protocol, src="2001:db8::9", dst="2001:db8::20"):
    return (
        struct.pack(">IHBB", 6 << 28, len(payload), protocol, 64)
        + ip_address(src).packed
        + ip_address(dst).packed
        + payload
    )


def udp(payload=b"", sport=40000, dport=53):
    return struct.pack(">HHHH", sport, dport, 8 + len(payload), 0) + payload


def tcp(flags, payload=b"", sport=40000, dport=80, seq=1000, ack=0):
    return struct.pack(">HHIIBBHHH", sport, dport, seq, ack, 0x50, flags, 8192, 0, 0) + payload


def frame(payload, protocol, src=CLIENT, dst=SERVER):
    return ethernet(ipv4(payload, protocol, src, dst), src=src, dst=dst)


def dialogue(*messages, port=80, sport=40000, client=CLIENT):
    """A handshake, then (from_client, payload) messages."""
    numbers, frames = {True: 1000, False: 9000}, []
    for mine, flags, payload in [(True, SYN, b""), (False, SYN | ACK, b""), (True, ACK, b"")] + [
        (mine, PSH | ACK, payload) for mine, payload in messages
    ]:
        ends, ports = ((client, SERVER), (sport, port)) if mine else ((SERVER, client), (port, sport))
        frames.append(frame(tcp(flags, payload, *ports, numbers[mine], numbers[not mine] * (flags != SYN)), 6, *ends))
        numbers[mine] += len(payload) + bool(flags & SYN)
    return frames


def pcap(frames, times=None, link=1):
    times = [EPOCH + number / 1e4 for number in range(len(frames))] if times is None else times
    records = (
        struct.pack("<IIII", int(time), round(time % 1 * 1e6), len(content), len(content)) + content
        for time, content in zip(times, frames, strict=True)
    )
    return struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, link) + b"".join(records)


def block(kind, body):
    body += bytes(-len(body) % 4)
    return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)


def pcapng(frames, options=b"", ticks=EPOCH * 10**6):
    head = block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)) + block(
        1, struct.pack("<HxxI", 1, 0) + options
    )
    stamp = struct.pack("<III", 0, ticks >> 32, ticks & 0xFFFFFFFF)
    return head + b"".join(block(6, stamp + struct.pack("<II", len(f), len(f)) + f) for f in frames)


def packets_of(content, stats=None):
    return join(list(read_capture(io.BufferedReader(io.BytesIO(content)), "test", stats or ReadStats())), PACKET)


def flows_of(frames, times=None):
    return join(list(metered([packets_of(pcap(frames, times))])), FLOW)


def ends(record):
    src, dst = (ip_text(int(record[f"{side}_hi"]), int(record[f"{side}_lo"])) for side in ("src", "dst"))
    return src, int(record["src_port"]), dst, int(record["dst_port"])


def same(first, second):
    """Equal field by field: padding bytes may differ."""
    return first.shape == second.shape and bool((first == second).all())
