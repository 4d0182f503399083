"""The flow meter: counts packets into one row per conversation and window."""

import secrets
from typing import Any

import numpy as np

from wardwatch.traffic.compiled import i64, kernel, mix, part
from wardwatch.traffic.conversation import CONVERSATION, begin, follow, is_over
from wardwatch.traffic.records import ARP, FLOW, ICMP, ICMPV6, PACKET, SECOND, WINDOW, Record, Records, join
from wardwatch.traffic.table import Slots, Table, claim, crowded

MAX_CONVERSATIONS = 1 << 19
MAX_WINDOW_FLOWS = 1 << 17  # A busier window is handed on in parts of this size.
_GRACE = 600  # windows by which an answered conversation outlives an unanswered one in a full table

_STATE = np.dtype(
    [
        ("seed", "i8"),  # secret, so that nobody can craft packets whose hashes collide
        ("window", "i8"),
        ("first", "i8"),  # serial number of the open window's first flow
        ("next", "i8"),  # serial number of the next flow
        ("base", "i8"),  # serial number of the flow at the start of the buffer
    ]
)

# ICMP replies and the requests that they answer: echo, timestamp, information, address mask.
_ICMP_REQUEST_OF = np.arange(256)
_ICMP_REQUEST_OF[[0, 14, 16, 18]] = 8, 13, 15, 17
_ICMPV6_ECHO, _ICMPV6_ECHO_REPLY = 128, 129


@part
def _icmp_request(packet: Record) -> Any:
    if packet.protocol == ICMP:
        return _ICMP_REQUEST_OF[packet.src_port & 0xFF]
    return _ICMPV6_ECHO if packet.src_port == _ICMPV6_ECHO_REPLY else i64(packet.src_port)


@part
def _start_flow(flow: Record, packet: Record, from_client: bool, ports: tuple[int, int]) -> None:
    flow.time, flow.protocol = packet.time, packet.protocol
    flow.src_port, flow.dst_port = ports
    if from_client:
        flow.src_hi, flow.src_lo, flow.src_mac = packet.src_hi, packet.src_lo, packet.src_mac
        flow.dst_hi, flow.dst_lo, flow.dst_mac = packet.dst_hi, packet.dst_lo, packet.dst_mac
    else:
        flow.src_hi, flow.src_lo, flow.src_mac = packet.dst_hi, packet.dst_lo, packet.dst_mac
        flow.dst_hi, flow.dst_lo, flow.dst_mac = packet.src_hi, packet.src_lo, packet.src_mac


@kernel
def _count(packets: Records, states: Records, conversations: Slots, flows: Records) -> int:
    """Count packets until they end or the table needs room, and return how many were counted."""
    state = states[0]
    for index in range(len(packets)):
        packet = packets[index]
        if crowded(conversations):
            return index
        window = packet.time // WINDOW
        if window != state.window or state.next - state.first == MAX_WINDOW_FLOWS:
            state.window, state.first = window, state.next

        src_port, dst_port = i64(packet.src_port), i64(packet.dst_port)
        sender = mix(mix(state.seed, packet.src_hi), packet.src_lo)
        receiver = mix(mix(state.seed, packet.dst_hi), packet.dst_lo)
        is_icmp, is_reply = packet.protocol in (ICMP, ICMPV6), False
        if is_icmp:
            request = _icmp_request(packet)
            src_port, is_reply = request, request != src_port
            question = 1 << 16 | request << 8 | dst_port  # stands in for the asking side's port
            sender, receiver = mix(sender, 0 if is_reply else question), mix(receiver, question if is_reply else 0)
        elif packet.protocol == ARP:
            sender, receiver = mix(mix(sender, src_port), packet.src_mac), mix(receiver, packet.dst_mac)
        else:
            sender, receiver = mix(sender, src_port), mix(receiver, dst_port)
        key = mix(sender + receiver, packet.protocol)

        conversation = conversations.rows[claim(conversations, key)]
        opened = is_over(conversation, packet, conversation.client == sender, window)
        if opened:
            conversation.client = sender if begin(conversation, packet, is_reply) else receiver
        from_client = conversation.client == sender
        if opened or conversation.flow < state.first:
            conversation.flow = state.next
            state.next += 1
            flow = flows[conversation.flow - state.base]
            ports = (src_port, dst_port) if from_client or is_icmp else (dst_port, src_port)
            _start_flow(flow, packet, from_client, ports)
            flow.opened = opened
        flow = flows[conversation.flow - state.base]
        flow.duration = max(flow.duration, (packet.time - flow.time) / SECOND)
        conversation.window = window
        follow(conversation, packet, from_client, flow)
    return len(packets)


class FlowMeter:
    """Takes packets in time order and gives each window's flows once a packet of another window arrives."""

    def __init__(self) -> None:
        self._state = np.zeros(1, _STATE)
        self._state["seed"] = secrets.randbits(63)
        self._open = np.zeros(0, FLOW)
        self.conversations = Table(CONVERSATION, MAX_CONVERSATIONS, lambda c: c["window"] + _GRACE * c["heard"].all(1))

    def push(self, packets: Records) -> Records:
        state = self._state[0]
        flows = self._open
        held = int(state["next"] - state["base"])
        if held + len(packets) > len(flows):
            flows = join([flows[:held]], FLOW, spare=max(len(packets), held))
        done = 0
        while done < len(packets):
            self.conversations.make_room()
            done += _count(packets[done:], self._state, self.conversations.slots, flows)
        closed = int(state["first"] - state["base"])
        state["base"] = state["first"]
        self._open = flows[closed:]
        return flows[:closed]

    def flush(self, before: int | None = None) -> Records:
        """Close the open window: at the end of the input or, on a quiet link, if it ends by the time `before`."""
        state = self._state[0]
        if before is None or (state["window"] + 1) * WINDOW <= before:
            state["first"] = state["next"]
        return self.push(np.zeros(0, PACKET))
