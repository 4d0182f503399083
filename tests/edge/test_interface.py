"""Live capture of ordinary datagrams, on the loopback of a network namespace made for each test."""

import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.outside.installation import Embedded
from tests.outside.namespaces import Namespace
from tests.outside.waiting import until
from wardwatch.edge.interface import Interface
from wardwatch.edge.live import Sensor, _own_routes
from wardwatch.traffic.addresses import ip_halves
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, PACKET, UDP, blank, join
from wardwatch_models.errors import InputError


@pytest.fixture
def inside():
    with Namespace() as namespace:
        yield namespace


def chat(count, size=100, client="127.0.0.1"):
    """Datagrams to a listener, and an answer to the last. Gives the listener's port."""
    with socket.socket(type=socket.SOCK_DGRAM) as server, socket.socket(type=socket.SOCK_DGRAM) as sender:
        server.bind(("127.0.0.1", 0))
        sender.bind((client, 0))
        for _ in range(count):
            sender.sendto(b"Jane Roe".ljust(size), server.getsockname())
            _, peer = server.recvfrom(size)
        server.sendto(b"ok", peer)
        return server.getsockname()[1]


def drain(interface):
    blocks = []
    while (packets := interface.read(1)) is not None:
        blocks.append(packets)
    return join(blocks, PACKET)


def test_each_packet_is_captured_once(inside):
    with closing(inside(Interface, "lo", ReadStats())) as interface:
        port = inside(chat, 500)
        packets = drain(interface)
        assert interface.dropped() == 0
    assert len(packets) == 501
    assert {tuple(row) for row in packets[["protocol", "dst_port", "payload"]][:500].tolist()} == {(UDP, port, 100)}


def test_what_the_kernel_drops_is_counted(inside):
    with closing(inside(Interface, "lo", ReadStats(), 2)) as interface:
        inside(chat, 300, 20_000)
        captured, dropped = len(drain(interface)), interface.dropped()
    assert dropped > 0
    assert captured + dropped == 301


def test_an_interface_that_goes_away_is_reported(inside):
    inside(subprocess.check_call, ["ip", "link", "add", "near", "type", "veth", "peer", "name", "far"])
    with closing(inside(Interface, "near", ReadStats())) as interface:
        inside(interface.read, 0.05)
        inside(subprocess.check_call, ["ip", "link", "del", "near"])
        with pytest.raises(InputError, match="near has gone"):
            for _ in range(20):
                inside(interface.read, 0.05)


def test_an_unknown_interface_is_refused_with_the_known_ones(inside):
    with pytest.raises(InputError, match="there is no interface eth9; this machine has lo"):
        inside(Interface, "eth9", ReadStats())


def test_a_live_sensor_reports_devices_and_no_payload(inside, tmp_path, caplog, monkeypatch):
    caplog.set_level("INFO", "wardwatch")
    with Embedded(tmp_path, networks=["127.0.0.0/8"]) as services, ThreadPoolExecutor() as pool:
        monkeypatch.setattr("wardwatch.edge.interface.Interface", lambda *given: inside(Interface, *given))
        client, stats, stop = services.client(), ReadStats(), threading.Event()
        running = pool.submit(Sensor(client, tmp_path / "spool", 1 << 20, stats, stop).capture, "lo")
        try:
            until(lambda: "capturing" in caplog.text or running.done())
            inside(chat, 20, 100, "127.0.0.7")
        finally:
            stop.set()
        running.result()
        assert (stats.records_used, stats.skipped) == (21, {})
        assert until(lambda: [device.ip for device in client.devices()]) == ["127.0.0.1", "127.0.0.7"]
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"Jane" in path.read_bytes()]


def test_the_sensor_leaves_out_its_own_connection_and_no_other():
    with socket.create_server(("127.0.0.1", 0)) as service:
        port = service.getsockname()[1]
        routes = _own_routes(f"127.0.0.1:{port}")
    flows, stats = blank(FLOW, 3), ReadStats(records_used=9)
    flows["src_lo"] = flows["dst_lo"] = ip_halves("127.0.0.1")[1]
    flows["dst_port"], flows["src_packets"] = [port, port, 443], 3
    flows["src_lo"][1] += 1
    kept = Sensor(None, None, 0, stats, None)._without_own(flows, routes)
    assert kept.tolist() == flows[1:].tolist()
    assert (stats.records_used, stats.records_read) == (6, 9)
