"""What a sender who cannot see the server's answers can make of the evidence. The frames exist only in memory."""

import numpy as np
import pytest

from tests.outside.attacks import OUTSIDER, guessing, syn_flood, together
from tests.traffic.packets import EPOCH, SERVER, dialogue, flows_of, frame, tcp
from wardwatch.likelihood.cases import fold
from wardwatch.likelihood.suspects import suspects_of
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.records import ACK, DETAILS, PSH, RST, SYN, UNKNOWN
from wardwatch.traffic.watcher import Watcher


def proven(flows):
    """For each suspect, whether its part counts as proven."""
    model, watcher, cases = TrafficModel.load(), Watcher(), {}
    found = watcher.observe(flows, model.gate, close=True)
    fold(cases, watcher.attribute(found, model.bundle.score(found.values)), model.bundle.id)
    assert cases, "nothing was flagged, so this would prove nothing"
    return {(suspect.scope.source, suspect.proven) for case in cases.values() for suspect in suspects_of(case)}


def blind(answer, acknowledged, first):
    """Sessions in which the client goes on whatever the server has answered."""
    frames = []
    for port in range(40_000, 43_000):
        later = (first + 1) % 2**32
        frames += [
            frame(tcp(SYN, b"", port, 22, first), 6, OUTSIDER),
            frame(tcp(answer, b"", 22, port, 0 if answer & RST else 777_000_000, later), 6, SERVER, OUTSIDER),
            frame(tcp(PSH | ACK, b"SSH-2.0-client\r\n", port, 22, later, acknowledged), 6, OUTSIDER),
        ]
    return flows_of(frames, EPOCH + np.arange(len(frames)) / 3000)


def test_whole_handshakes_are_proof():
    assert proven(guessing()) == {(OUTSIDER, True)}


@pytest.mark.parametrize(
    ("answer", "acknowledged", "first"),
    [(SYN | ACK, 12_345, 1000), (SYN | ACK, 0, 1000), (SYN | ACK, 0, 2**32 - 1), (RST | ACK, 12_345, 1000)],
    ids=["a wrong number", "the number 0", "all numbers 0", "a closed port"],
)
def test_a_handshake_that_was_finished_blind_is_no_proof(answer, acknowledged, first):
    assert proven(blind(answer, acknowledged, first)) == {(OUTSIDER, False)}


def test_a_logs_word_for_a_handshake_is_no_proof():
    flows = guessing()
    for name in DETAILS:
        flows[name] = UNKNOWN
    assert proven(flows) == {(OUTSIDER, False)}


def busy_client(source):
    sessions = (dialogue(*[(True, bytes(99))] * 20, port=443, sport=50_000 + n, client=source) for n in range(150))
    frames = [one for session in sessions for one in session]
    return flows_of(frames, EPOCH - 3 + 3 * np.arange(len(frames)) / len(frames))


def test_a_hosts_real_connections_do_not_vouch_for_a_flood_in_its_name():
    assert proven(together(busy_client(OUTSIDER), syn_flood(OUTSIDER, EPOCH))) == {(OUTSIDER, False)}


def test_a_busy_client_of_a_flooded_server_is_not_proven_guilty():
    assert proven(together(busy_client(OUTSIDER), syn_flood(None, EPOCH))) == {(OUTSIDER, False)}
