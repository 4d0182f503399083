import shutil
import struct
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.traffic.packets import (
    CLIENT,
    SERVER,
    dialogue,
    ends,
    ethernet,
    frame,
    ipv4,
    ipv6,
    packets_of,
    pcap,
    same,
    udp,
)
from wardwatch.traffic.readers.capture import Decoder
from wardwatch.traffic.readers.frames import FRAME
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import UDP

INNER_IP = ipv4(udp(b"hello there"), 17)
INNER = ethernet(INNER_IP)
TAP, COLLECTOR = "192.0.2.1", "192.0.2.2"


def tunnel(payload, protocol):
    return frame(payload, protocol, TAP, COLLECTOR)


WRAPPED = {
    "ethernet": (1, INNER),
    "vlan": (1, ethernet(b"\x00\x05\x08\x00" + INNER_IP, 0x8100)),
    "qinq": (1, ethernet(b"\x00\x05\x81\x00\x00\x06\x08\x00" + INNER_IP, 0x88A8)),
    "mpls": (1, ethernet(b"\x00\x01\x00\x40\x00\x02\x01\x40" + INNER_IP, 0x8847)),
    "mpls pseudowire": (1, ethernet(b"\x00\x02\x01\x40" + bytes(4) + INNER, 0x8847)),
    "pppoe": (1, ethernet(b"\x11\x00\x00\x01\x00\x30\x00\x21" + INNER_IP, 0x8864)),
    "snap": (1, ethernet(b"\xaa\xaa\x03\x00\x00\x00\x08\x00" + INNER_IP, 47)),
    "raw": (101, INNER_IP),
    "loopback": (0, b"\x02\x00\x00\x00" + INNER_IP),
    "cooked": (113, struct.pack(">HHH8sH", 0, 1, 6, b"\x02" * 6, 0x0800) + INNER_IP),
    "cooked 2": (276, struct.pack(">H8xBB8s", 0x0800, 0, 6, b"\x02" * 6) + INNER_IP),
    "ip in ipv6": (1, ethernet(ipv6(INNER_IP, 4), 0x86DD)),
    "gre with key": (1, tunnel(b"\x20\x00\x08\x00" + bytes(4) + INNER_IP, 47)),
    "erspan 1": (1, tunnel(b"\x00\x00\x88\xbe" + INNER, 47)),
    "erspan 2": (1, tunnel(b"\x10\x00\x88\xbe" + bytes(4) + b"\x10" + bytes(7) + INNER, 47)),
    "erspan 3 with subheader": (1, tunnel(b"\x00\x00\x22\xeb\x20" + bytes(10) + b"\x01" + bytes(8) + INNER, 47)),
    "vxlan": (1, tunnel(udp(b"\x08" + bytes(7) + INNER, dport=4789), 17)),
    "geneve with option": (1, tunnel(udp(b"\x01\x00\x65\x58" + bytes(8) + INNER, dport=6081), 17)),
    "tzsp with tag": (1, tunnel(udp(b"\x01\x00\x00\x01\x00\x0a\x01\x07\x01" + INNER, dport=37008), 17)),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_the_inner_conversation_is_reported(name):
    link, content = WRAPPED[name]
    (packet,) = packets_of(pcap([content], link=link))
    assert (ends(packet), packet["protocol"], packet["payload"]) == ((CLIENT, 40000, SERVER, 53), UDP, 11)


def test_junk_on_a_tunnel_port_stays_visible():
    (packet,) = packets_of(pcap([tunnel(udp(b"\x08" + b"\xff" * 60, dport=4789), 17)]))
    assert ends(packet) == (TAP, 40000, COLLECTOR, 4789)


def test_later_fragments_of_a_mirror_tunnel_join_the_inner_conversation():
    whole = b"\x00\x00\x88\xbe" + frame(udp(bytes(1400)), 17)
    halves = [ipv4(whole[:800], 47, TAP, COLLECTOR, 0x2000), ipv4(whole[800:], 47, TAP, COLLECTOR, 100)]
    assert [ends(p) for p in packets_of(pcap(list(map(ethernet, halves))))] == [(CLIENT, 40000, SERVER, 53)] * 2


def test_ipv6_extension_headers_are_stepped_over():
    (packet,) = packets_of(pcap([ethernet(ipv6(b"\x11\x00" + bytes(6) + udp(b"abc"), 0), 0x86DD)]))
    assert (ends(packet), packet["payload"]) == (("2001:db8::9", 40000, "2001:db8::20", 53), 3)


def test_endless_nesting_is_skipped():
    stats = ReadStats()
    assert not len(packets_of(pcap([ethernet(b"\x00\x05\x81\x00" * 500, 0x8100)]), stats))
    assert stats.skipped == {"malformed or cut-short header": 1}


MESSAGES = [
    b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x3c\x00\x00\x30\x06\x00\x03a/bx",
    b"GET / HTTP/1.1\r\nAuthorization: Basic x",
]
SEEDS = [*WRAPPED.values(), *((1, f) for f in dialogue(*((True, m) for m in MESSAGES)))]


@settings(max_examples=600)
@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.integers(0, 140), st.integers(0, 255)), max_size=4),
    st.integers(0, 160),
)
def test_nothing_beyond_a_mutated_frame_is_read(seed, changes, kept):
    link, content = seed[0], bytearray(seed[1])
    for at, value in changes:
        content[at % len(content)] = value
    content = content[:kept]
    frames = np.array([(0, 0, len(content), len(seed[1]), link)], FRAME)
    first, second = (
        Decoder(ReadStats()).decode(np.frombuffer(content + filler * 3000, np.uint8), frames)
        for filler in (b"\0", b"\xa5")
    )
    assert same(first, second)


FRAGMENTED_TUNNEL = ("10.200.0.3", "10.200.0.224")


def innermost_by_tshark(path):
    fields = ["frame.protocols", "ip.src", "ip.dst", "ipv6.src", "ipv6.dst", "arp.src.proto_ipv4", "arp.dst.proto_ipv4"]
    fields += ["tcp.srcport", "tcp.dstport", "udp.srcport", "udp.dstport"]
    command = ["tshark", "-nr", path, "-o", "ip.defragment:false", "-T", "fields", *(f"-e{name}" for name in fields)]
    for line in subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines():
        row = dict(zip(fields, line.split("\t"), strict=True))
        layers = row["frame.protocols"].replace("icmpv6", "icmp").split(":")
        layers = layers[: layers.index("icmp")] if "icmp" in layers else layers  # An error quotes another packet.
        networks = [at for at, layer in enumerate(layers) if layer in ("ip", "ipv6", "arp")]
        if not networks:
            continue
        network, after = layers[networks[-1]], layers[networks[-1] + 1 :]
        names = (
            ("arp.src.proto_ipv4", "arp.dst.proto_ipv4") if network == "arp" else (f"{network}.src", f"{network}.dst")
        )
        addresses = tuple(row[name].split(",")[layers.count(network) - 1] for name in names)
        transport = next((layer for layer in after if layer in ("tcp", "udp")), None)
        ports = [
            int(row[f"{transport}.{e}port"].split(",")[layers.count(transport) - 1])
            for e in ("src", "dst")
            if transport
        ]
        yield addresses, tuple(ports)


@pytest.mark.skipif(not shutil.which("tshark"), reason="tshark is not installed")
def test_every_public_format_agrees_with_tshark(data):
    paths = [path for path in sorted(data.glob("captures/formats/*")) if "netlink" not in path.name]
    assert len(paths) > 20
    for path in [*paths, data / "captures/benign/lan_android.pcap"]:
        expected, packets = list(innermost_by_tshark(path)), packets_of(path.read_bytes())
        assert len(packets) == len(expected), path.name
        for packet, (addresses, ports) in zip(packets, expected, strict=True):
            # Fragments of a tunnel join the inner conversation, which tshark shows only once it is reassembled.
            if addresses != FRAGMENTED_TUNNEL:
                assert ends(packet)[::2] == addresses, path.name
                assert not ports or ends(packet)[1::2] == ports, path.name
