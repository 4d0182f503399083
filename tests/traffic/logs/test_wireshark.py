import shutil
import subprocess

import pytest

from tests.traffic.logs.samples import WIRESHARK, read
from wardwatch.traffic.addresses import ip_text, mac_text
from wardwatch.traffic.readers.source import read_records
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import (
    ACK,
    ARP,
    FIN,
    ICMP,
    ICMPV6,
    LATER_FRAGMENT,
    PSH,
    SECOND,
    SYN,
    TCP,
    UDP,
    URG,
    App,
    Message,
    join,
)
from wardwatch_models.errors import InputError

HEADER = WIRESHARK.splitlines(keepends=True)[0]


def listed(*packets):
    rows = ([number, number / 4, *packet] for number, packet in enumerate(packets, 1))
    return HEADER + "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("protocol", "info", "expected"),
    [
        ("TCP", "5 → 80 [SYN] Seq=0 Win=1 Len=0", (TCP, 5, 80, SYN, 0)),
        ("TCP", "[TCP Dup ACK 5#1] [TCP Window Full] 5 > 80 [ACK] Seq=9 Ack=1 Len=7", (TCP, 5, 80, ACK, 7)),
        ("TCP", "5 → http(80) [FIN, PSH, URG] Seq=1 Len=0".encode().decode("cp1252"), (TCP, 5, 80, FIN | PSH | URG, 0)),
        ("TCP", "5 \\342\\206\\222 https [<None>] Seq=1 Len=0", (TCP, 5, 443, 0, 0)),
        ("UDP", "5 ? 9 Len=58", (UDP, 5, 9, 0, 58)),
        ("DNS", "Standard query 0x1 A ward", (UDP, 0, 53, 0, 58)),
        ("DNS", "Standard query response 0x1 A ward", (UDP, 53, 0, 0, 58)),
        ("TLSv1.3", "Client Hello", (TCP, 0, 443, PSH | ACK, 34)),
        ("ICMP", "Echo (ping) request  id=0x1, seq=1/256, ttl=64 (reply in 2)", (ICMP, 8, 0, 0, 58)),
        ("ICMP", "Destination unreachable (Port unreachable)", (ICMP, 3, 3, 0, 58)),
        ("ICMPv6", "Multicast Listener Report Message v2", (ICMPV6, 143, 0, 0, 58)),
        ("IGMPv3", "Membership Query, general", (2, 0, 0, 0, 66)),
    ],
)
def test_info_gives_ports_flags_and_payload(protocol, info, expected):
    packets, _ = read(listed(("10.0.0.9", "10.0.0.2", protocol, 100, info)))
    assert packets[["protocol", "src_port", "dst_port", "flags", "payload"]].tolist() == [expected]
    assert packets["length"].tolist() == [86]


def test_lines_above_tcp_take_their_ports_from_the_handshake_and_tell_their_message():
    more = listed(
        ("10.0.0.2", "10.0.0.9", "MQTT", 70, "Connect Ack"),
        ("10.0.0.9", "10.0.0.2", "MQTT", 170, "Publish Message [a], Publish Message [b]"),
        ("10.0.0.9", "10.0.0.2", "IPv4", 1514, "Fragmented IP protocol (proto=UDP 17, off=1480, ID=1)"),
    )
    packets, _ = read(WIRESHARK + more)
    assert packets[["src_port", "dst_port", "app", "message", "publishes"]][2:5].tolist() == [
        (40000, 8883, App.MQTT, Message.MQTT_CONNECT, 0),
        (8883, 40000, App.MQTT, Message.MQTT_OTHER, 0),
        (40000, 8883, App.MQTT, Message.MQTT_OTHER, 2),
    ]
    assert packets[["protocol", "fragment", "message"]][-1].tolist() == (UDP, LATER_FRAGMENT, Message.UNSEEN)


def test_a_connection_on_the_protocols_usual_port_comes_before_a_nearer_one():
    other = ("10.0.0.9", "10.0.0.2", "TCP", 66, "5 > 6 [ACK] Seq=1 Len=0")
    ssh = ("10.0.0.9", "10.0.0.2", "TCP", 66, "7 > 22 [ACK] Seq=1 Len=0")
    packets, _ = read(listed(ssh, other, ("10.0.0.2", "10.0.0.9", "SSHv2", 99, "Server: Protocol")))
    assert packets[["src_port", "dst_port"]][-1].tolist() == (22, 7)


def test_on_loopback_the_text_tells_the_direction():
    more = listed(("10.0.0.2", "10.0.0.2", "MQTT", 70, "Connect Ack"))
    packets, _ = read(WIRESHARK.replace("10.0.0.9", "10.0.0.2") + more)
    assert packets["dst_port"].tolist() == [8883, 40000, 8883, 40000]


def test_arp_names_the_claimed_address_the_claimant_and_its_victim():
    packets, stats = read(
        listed(
            ("Dell_00:00:02", "Broadcast", "ARP", 42, "Who has 10.0.0.1? Tell 10.0.0.2"),
            ("Acme_00:00:09", "Dell_00:00:02", "ARP", 42, "10.0.0.1 is at 02:00:00:00:00:09"),
            ("Cisco_00:00:01", "Spanning-tree-(for-bridges)_00", "STP", 60, "Conf. Root = 1"),
        )
    )
    said = [(p["src_port"], ip_text(0, p["src_lo"]), mac_text(p["src_mac"]), ip_text(0, p["dst_lo"])) for p in packets]
    assert said == [(1, "10.0.0.2", None, "10.0.0.1"), (2, "10.0.0.1", "02:00:00:00:00:09", "10.0.0.2")]
    assert set(packets["protocol"]) == {ARP}
    assert stats.skipped == {"not IP or ARP": 1}


def test_host_names_in_place_of_addresses_are_refused_with_the_remedy():
    with pytest.raises(InputError, match="turn off name resolution"):
        read(listed(("pump.ward", "broker.ward", "UDP", 60, "1 > 2 Len=1")))


def export(capture, time_format="e"):
    if not shutil.which("tshark"):
        pytest.skip("tshark is not installed")
    columns = [f"-e_ws.col.{name}" for name in ("No.", "Time", "Source", "Destination", "Protocol", "Length", "Info")]
    options = ["-Tfields", "-Eheader=y", "-Eseparator=,", "-Equote=d", f"-t{time_format}", "-c400", *columns]
    return subprocess.run(["tshark", "-r", capture, *options], capture_output=True, check=True).stdout


@pytest.mark.parametrize("time_format", ["e", "r", "ud", "udoy", "u", "d"])
def test_each_of_wiresharks_time_formats_gives_the_captures_own_timing(data, time_format):
    capture = data / "captures/attacks/arp_poison_ppa.pcapng"
    listed_times = read(export(capture, time_format))[0]["time"]
    batches = list(read_records(capture, ReadStats()))
    true_times = join(batches, batches[0].dtype)["time"]
    assert abs((listed_times - listed_times[0]) - (true_times - true_times[0])).max() < SECOND / 10_000


@pytest.mark.parametrize(
    "name", ["attacks/flood_syn_spoofed.pcap", "attacks/flood_icmp_lab.pcapng", "benign/hl7_adt.pcap"]
)
def test_a_real_list_agrees_with_its_capture(data, name):
    packets, _ = read(export(data / "captures" / name))
    captured = next(read_records(data / "captures" / name, ReadStats()))[: len(packets)]
    same = ["src_lo", "dst_lo", "protocol", "src_port", "dst_port"]
    told = (captured["protocol"] == TCP) | (captured["protocol"] == ICMP)
    assert told.any()
    assert packets[same][told].tolist() == captured[same][told].tolist()
