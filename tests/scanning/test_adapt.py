import json

import numpy as np
import pytest

from tests.traffic.packets import EPOCH, SERVER, dialogue, frame, pcap, tcp
from wardwatch.traffic.records import SYN


def habit(start):
    """A relay that opens an SSH session to the same server every three seconds."""
    messages = (False, b"SSH-2.0-server\r\n"), (True, b"SSH-2.0-client\r\n"), (True, bytes(1200)), (False, bytes(900))
    sessions = [dialogue(*messages, port=22, sport=40000 + number) for number in range(200)]
    return [f for session in sessions for f in session], np.repeat(start + 3 * np.arange(200), len(sessions[0]))


@pytest.mark.slow
def test_a_local_habit_stops_alerting_and_attacks_are_still_found(wardwatch, tmp_path):
    (tmp_path / "monday.pcap").write_bytes(pcap(*habit(EPOCH)))
    frames, times = habit(EPOCH + 86_400)
    frames += [frame(tcp(SYN, dport=port), 6, "10.0.0.66", SERVER) for port in range(1, 501)]
    (tmp_path / "tuesday.pcap").write_bytes(pcap(frames, [*times, *(times[-1] + np.arange(500) / 100)]))

    def categories(*options):
        lines = wardwatch("scan", "tuesday.pcap", "--format", "jsonl", *options, cwd=tmp_path).stdout.splitlines()
        return [incident["category"] for incident in map(json.loads, lines) if incident["severity"] != "low"]

    assert categories() == ["brute_force", "recon"]
    adapting = wardwatch("adapt", "monday.pcap", "--out", "ours.bundle", "--scenes", 400, cwd=tmp_path)
    assert "learning as ordinary what is now a brute_force incident" in adapting.stderr
    assert categories("--model", "ours.bundle") == ["recon"]


def test_too_little_traffic_is_refused(wardwatch, tmp_path):
    (tmp_path / "none.pcap").write_bytes(pcap([]))
    assert "too little traffic" in wardwatch("adapt", "none.pcap", "--out", "x", status=2, cwd=tmp_path).stderr
