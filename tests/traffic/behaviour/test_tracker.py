import struct
from ipaddress import ip_address

import numpy as np
import pytest

from tests.traffic.packets import CLIENT, EPOCH, SERVER, flows_of, frame, mac_of, tcp, udp
from wardwatch.traffic.addresses import ip_halves
from wardwatch.traffic.behaviour import state
from wardwatch.traffic.behaviour.features import NAMES
from wardwatch.traffic.behaviour.gate import Gate
from wardwatch.traffic.behaviour.tracker import Tracker
from wardwatch.traffic.records import FLOW, IPV4_PREFIX, SECOND, SYN, TCP, blank, join
from wardwatch.traffic.simulator.captures import simulate


def rows_of(flows, address=None, mac=None):
    """One device's rows, each as a dictionary."""
    found = Tracker().push(flows, Gate.blank(), close=True)[0]
    own = found.rows["lo"] == (ip_halves(address)[1] if address else 0)
    own &= True if mac is None else found.rows["mac"] == int.from_bytes(mac)
    return [dict(zip(NAMES, row.tolist(), strict=True)) for row in found.values[own, -1]]


def forged_flood(count):
    flows = blank(FLOW, count)
    flows["time"], flows["protocol"], flows["dst_lo"] = EPOCH * SECOND, TCP, ip_halves(SERVER)[1]
    flows["src_lo"] = IPV4_PREFIX | 0x20000000 + np.arange(count)
    flows["opened"] = flows["src_packets"] = flows["syns"] = 1
    return flows


def test_a_slow_scan_adds_up_on_the_long_horizon():
    flows = flows_of([frame(tcp(SYN, dport=port), 6) for port in range(1, 61)], EPOCH + 10 * np.arange(60))
    last = rows_of(flows, CLIENT)[-1]
    assert last["probed_ports_now"] == 1
    assert last["probed_ports_long"] == pytest.approx(np.exp(-10 * np.arange(59) / 600).sum(), rel=1e-3)


def test_forged_sources_show_at_the_victim_and_become_no_devices():
    tracker = Tracker()
    found = tracker.push(forged_flood(40_000), Gate.blank(), close=True)[0]
    assert len(found) == len(tracker.tables["devices"].rows) == 1
    assert found.values[0, -1, NAMES.index("strangers_now")] == 39_999  # The victim is a device from its second flow.


def test_a_full_device_table_keeps_the_regulars(monkeypatch):
    monkeypatch.setattr(state, "MAX_DEVICES", 256)
    tracker, crowd = Tracker(), np.repeat(forged_flood(5000), 2)
    crowd["time"] += 100 * SECOND
    regular = flows_of([frame(udp(b"x"), 17)] * 20, EPOCH + np.arange(20))
    tracker.push(join([regular, crowd], FLOW), Gate.blank(), close=True)
    devices = tracker.tables["devices"]
    assert devices.forgotten > 4000
    assert ip_halves(CLIENT)[1] in devices.rows["lo"]


def test_a_long_attack_does_not_become_the_baseline():
    flows = np.repeat(flows_of([frame(udp(b"x"), 17)]), 3 * 3600)
    flows["time"] += np.arange(len(flows)) * SECOND
    flows["src_packets"][2 * 3600 :] = 1000
    assert rows_of(flows, SERVER)[-1]["junk_over_usual"] > 300


def test_time_may_jump_by_years_and_back():
    times = [EPOCH, EPOCH, 5, EPOCH + 10**8, EPOCH]
    rows = rows_of(flows_of([frame(tcp(SYN, dport=port), 6) for port in range(5)], times), CLIENT)
    assert [row["probes_now"] for row in rows] == [1, 1, 1, 1]


def arp(operation, claimed, mac, target, to):
    body = struct.pack(">HHBBH", 1, 0x0800, 6, 4, operation) + mac + ip_address(claimed).packed
    return to + mac + b"\x08\x06" + body + bytes(6) + ip_address(target).packed


def test_a_false_arp_reply_is_counted_on_the_mac_that_sent_it():
    thief, request = mac_of("10.6.6.6"), arp(1, CLIENT, mac_of(CLIENT), SERVER, b"\xff" * 6)
    replies = [arp(2, SERVER, mac, CLIENT, mac_of(CLIENT)) for mac in (mac_of(SERVER), thief)]
    flows = flows_of([request, *replies], [EPOCH, EPOCH, EPOCH + 9])
    (row,) = rows_of(flows, mac=thief)
    assert (row["unasked_now"], row["quiet_takeovers_now"]) == (1, 1)
    assert not rows_of(flows, mac=mac_of(SERVER))


def test_rows_depend_on_neither_addresses_nor_the_date():
    flows = join(list(simulate(5, 1, ["port_scan"], seed=1).flows()), FLOW)
    moved = flows.copy()
    moved["time"] += 86_400 * 400 * SECOND
    for side in ("src", "dst"):
        private = (moved[f"{side}_lo"] >> 24 & 0xFF) == 10
        moved[f"{side}_lo"][private] ^= 1 << 16
        moved[f"{side}_mac"][moved[f"{side}_mac"] >> 40 == 2] ^= 0xABCDEF
    first, second = (Tracker().push(some, Gate.blank(), close=True)[0].values for some in (flows, moved))
    assert len(first) > 100
    assert np.array_equal(first, second)
