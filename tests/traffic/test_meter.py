import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.traffic.packets import CLIENT, EPOCH, SERVER, dialogue, ends, flows_of, frame, packets_of, pcap, same, tcp
from wardwatch.traffic import meter
from wardwatch.traffic.records import ACK, FLOW, PACKET, RST, SECOND, SYN, TCP, blank, join
from wardwatch.traffic.timeline import metered

TALK = dialogue((True, b"question"), (False, b"answer"))


def test_both_directions_are_one_flow():
    (flow,) = flows_of(TALK)
    assert ends(flow) == (CLIENT, 40000, SERVER, 80)
    assert flow[["src_packets", "dst_packets", "src_payload", "dst_payload", "src_bytes"]].item() == (3, 2, 8, 6, 128)
    assert flow["established"] and flow["answered"] and flow["opened"]


@pytest.mark.parametrize(
    "frames",
    [[TALK[1], TALK[0], *TALK[2:]], [TALK[2], *TALK[:2], *TALK[3:]], TALK[:2:-1]],
    ids=["answer first", "acknowledgement first", "mid-stream from the server"],
)
def test_the_client_is_the_source_however_the_capture_begins(frames):
    assert [ends(flow) for flow in flows_of(frames)] == [(CLIENT, 40000, SERVER, 80)]


def test_a_vlan_tag_on_one_direction_does_not_split_a_flow():
    tagged = [f[:12] + b"\x81\x00\x00\x05" + f[12:] if number in (1, 4) else f for number, f in enumerate(TALK)]
    assert same(flows_of(tagged), flows_of(TALK))


def test_a_conversation_has_a_row_for_each_window():
    flows = flows_of(TALK, [EPOCH, EPOCH, EPOCH + 1, EPOCH + 1, EPOCH + 50])
    assert flows[["opened", "established"]].tolist() == [(True, False), (False, True), (False, True)]


def test_a_blind_acknowledgement_completes_no_handshake():
    (flow,) = flows_of([*TALK[:2], frame(tcp(ACK, seq=1001, ack=777_777), 6)])
    assert not flow["established"]


def test_a_refusal_alone_names_the_client():
    (flow,) = flows_of([frame(tcp(RST | ACK, sport=50000, dport=40000, seq=0, ack=1001), 6, SERVER, CLIENT)])
    assert (ends(flow), flow["refused"]) == ((CLIENT, 40000, SERVER, 50000), True)


def test_a_reused_port_opens_a_new_conversation_and_a_retransmission_does_not():
    assert flows_of([frame(tcp(SYN, seq=seq), 6) for seq in (1, 1, 5000)])["syns"].tolist() == [2, 1]


def test_a_ping_and_its_reply_are_one_flow():
    (flow,) = flows_of([frame(b"\x08" + bytes(15), 1), frame(bytes(16), 1, SERVER, CLIENT)])
    assert (ends(flow), flow["answered"]) == ((CLIENT, 8, SERVER, 0), True)


@given(st.lists(st.integers(0, 200), max_size=8))
def test_flows_do_not_depend_on_batches(cuts):
    frames = [
        f
        for group in zip(*(dialogue((True, b"a"), (False, b"b"), sport=40000 + n) for n in range(40)), strict=True)
        for f in group
    ]
    packets = packets_of(pcap(frames, EPOCH + np.arange(200) / 30))
    assert same(join(list(metered(np.split(packets, sorted(cuts)))), FLOW), join(list(metered([packets])), FLOW))


def test_a_quiet_link_is_flushed_only_when_its_window_is_over():
    counter = meter.FlowMeter()
    assert not len(counter.push(packets_of(pcap(TALK))))
    assert not len(counter.flush(EPOCH * SECOND + SECOND // 2))
    assert len(counter.flush((EPOCH + 1) * SECOND)) == 1


def test_a_forged_flood_loses_no_packet_and_no_established_conversation(monkeypatch):
    monkeypatch.setattr(meter, "MAX_CONVERSATIONS", 1024)
    talk, flood = packets_of(pcap(TALK, [EPOCH] * 4 + [EPOCH + 2])), blank(PACKET, 200_000)
    flood["time"], flood["protocol"], flood["flags"] = (EPOCH + 1) * SECOND, TCP, SYN
    flood["src_lo"] = np.arange(len(flood))
    flows = join(list(metered([talk[:4], flood, talk[4:]])), FLOW)
    assert flows["src_packets"].sum() + flows["dst_packets"].sum() == 200_005
    assert flows[-1]["established"] and not flows[-1]["opened"]
