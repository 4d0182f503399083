"""What the flow meter remembers of one conversation, and what each packet adds to its flow."""

from typing import Any

import numpy as np

from wardwatch.traffic.compiled import i64, part
from wardwatch.traffic.records import ACK, FIN, LATER_FRAGMENT, RST, SYN, TCP, UDP, UNKNOWN, App, Message, Record

# Silence, in windows, after which the same addresses and ports are a new conversation.
_TCP_TIMEOUT, _TIMEOUT = 3600, 120
_PLAUSIBLE_STEP = 1 << 26  # A TCP number that moves further between two packets was made up.
_FIRST_FLIGHT = 1 << 16  # bytes that a server may send before the client's acknowledgement is seen
_STREAMING = 3  # packets of progress, after which duplicates are the stream's own recovery from loss
_MQTT_PORT = 1883
_CLIENT, _SERVER = 0, 1

# How much a port looks like a server's: 2 if well known, 1 if below the ranges that clients draw from.
_SERVICE_RANK = (np.arange(1 << 16) < 32768).astype(np.uint8)
_SERVICE_RANK[1:1024] = 2
_SERVICE_RANK[[1433, 1434, 1883, 1900, 2575, 2762, 3283, 3306, 3389, 3478, 3702, 4500, 5060, 5353, 5432]] = 2
_SERVICE_RANK[[5683, 5900, 8080, 8443, 8883, 11112, 11211, 37810, 47808]] = 2

CONVERSATION = np.dtype(
    [
        ("key", "i8"),
        ("client", "i8"),  # hash of the client's address and port
        ("window", "i8"),  # of the latest packet
        ("flow", "i8"),  # serial number of the latest flow
        ("seq", "u4", 2),  # of the latest packet from the client and from the server
        ("digest", "u4", 2),
        ("initial", "u4", 2),  # TCP's initial sequence numbers
        ("boundary", "u4"),  # where the client's next MQTT message starts, if `aligned`
        ("heard", "u1", 2),
        ("synchronised", "u1", 2),  # a SYN was seen
        ("app", "u1"),
        ("live", "?"),
        ("dst_first", "?"),
        ("established", "?"),
        ("refused", "?"),
        ("aligned", "?"),
        ("in_step", "?"),  # aligned ever since the client began, so a message that does not parse is malformed
        ("progress", "u1"),  # packets in a row that moved the TCP stream on
        ("subscribed_or_published", "?"),
        ("password_sent", "?"),
    ],
    align=True,
)


@part
def _ahead(later: Any, earlier: Any) -> Any:
    """The signed distance between two 32-bit sequence numbers."""
    return (i64(later) - i64(earlier) + (1 << 31) & 0xFFFFFFFF) - (1 << 31)


@part
def _is_request(packet: Record) -> bool:
    return packet.protocol == TCP and packet.flags & (SYN | ACK | RST) == SYN


@part
def is_over(conversation: Record, packet: Record, from_client: bool, window: int) -> bool:
    """Whether `packet` starts a new conversation in this one's place."""
    silence = abs(window - conversation.window)
    if not conversation.live or silence > (_TCP_TIMEOUT if packet.protocol == TCP else _TIMEOUT):
        return True
    if not _is_request(packet):
        return False
    if not from_client:
        return True
    if conversation.synchronised[_CLIENT]:
        return packet.seq != conversation.initial[_CLIENT]
    return silence > 1  # Otherwise a mirror port merely delivered the SYN after its answer.


@part
def begin(conversation: Record, packet: Record, is_reply: bool) -> bool:
    """Start afresh, and tell whether the packet's sender is the client."""
    for side in (_CLIENT, _SERVER):
        conversation.heard[side] = conversation.synchronised[side] = False
    conversation.established = conversation.aligned = conversation.in_step = False
    conversation.progress = 0
    conversation.subscribed_or_published = conversation.password_sent = False
    conversation.live, conversation.app = True, App.NONE
    # Only a closed port resets with sequence number zero (RFC 9293, 3.10.7.1): the request went by unseen.
    conversation.refused = packet.protocol == TCP and packet.flags == RST | ACK and packet.seq == 0
    source, target = _SERVICE_RANK[packet.src_port], _SERVICE_RANK[packet.dst_port]
    if packet.protocol == UDP:
        is_reply = source == 2 and target < 2
    elif packet.protocol == TCP and packet.flags & SYN:
        is_reply = packet.flags & ACK != 0
    elif packet.protocol == TCP and packet.flags & (ACK | RST):
        is_reply = source > target and (source == 2 or packet.payload > 0)
    conversation.dst_first = is_reply and not conversation.refused
    return not (is_reply or conversation.refused)


@part
def _handshake(conversation: Record, packet: Record, side: int, flow: Record) -> None:
    flags = packet.flags
    if (flags & SYN and flags & (FIN | RST)) or not flags & (SYN | ACK | RST):
        flow.odd_flags += 1
    if flags & (FIN | RST) and side == _CLIENT:
        flow.mqtt_idle = 0
    if flags & RST:
        conversation.refused |= not conversation.heard[side] and conversation.heard[1 - side]
    elif flags & SYN:
        if side == _CLIENT:
            flow.syns += 1
            conversation.dst_first = False
        elif not conversation.synchronised[_SERVER]:
            conversation.established = False  # What the client acknowledges can be checked from now on.
        conversation.synchronised[side], conversation.initial[side] = True, packet.seq
        if side == _CLIENT:
            conversation.aligned = conversation.in_step = True
            conversation.boundary = packet.seq + 1
    elif side == _CLIENT and flags & ACK and conversation.synchronised[_CLIENT] and not conversation.established:
        if conversation.synchronised[_SERVER] and (packet.digest or conversation.initial[_SERVER]):
            conversation.established = 0 < _ahead(packet.digest, conversation.initial[_SERVER]) <= _FIRST_FLIGHT
        else:
            conversation.established = 0 <= _ahead(packet.seq, conversation.initial[_CLIENT]) <= 1


@part
def _repeats(conversation: Record, packet: Record, side: int) -> bool:
    if not conversation.heard[side]:
        return False
    if packet.protocol != TCP:
        return packet.digest != 0 and packet.digest == conversation.digest[side]
    if packet.seq == 0 and packet.digest == 0:
        return False  # A packet list gives no numbers.
    sent = abs(_ahead(packet.seq, conversation.seq[side]))
    acknowledged = abs(_ahead(packet.digest, conversation.digest[side])) if conversation.digest[side] else 0
    step = max(sent, acknowledged)
    if step:
        conversation.progress = min(conversation.progress + 1, _STREAMING) if step < _PLAUSIBLE_STEP else 0
    return step >= _PLAUSIBLE_STEP or (step == 0 and conversation.progress < _STREAMING)


@part
def _mqtt(conversation: Record, packet: Record, side: int, flow: Record) -> None:
    message = packet.message
    if side == _SERVER:
        flow.mqtt_refusals += message in (Message.MQTT_REFUSAL, Message.MQTT_BAD_LOGIN)
        flow.login_failures += message == Message.MQTT_BAD_LOGIN
        return
    if conversation.aligned and _ahead(packet.seq, conversation.boundary) < 0 and packet.digest:
        return  # The rest of a long message, or a retransmission.
    at_boundary = conversation.aligned and packet.seq == conversation.boundary and packet.digest != 0
    whole = message != Message.OTHER and message != Message.UNSEEN and packet.overrun == 0
    conversation.in_step = (conversation.in_step and at_boundary) or message == Message.MQTT_CONNECT
    if conversation.in_step and message == Message.OTHER:
        flow.mqtt_malformed += 1
    elif not (whole or (at_boundary and message != Message.UNSEEN and message != Message.OTHER)):
        conversation.aligned = False
        return
    # An overrun of 1 may stand for "unknown", so it gives no boundary.
    conversation.aligned = packet.overrun != 1
    conversation.boundary = packet.seq + packet.payload + packet.overrun
    flow.mqtt_connects += message == Message.MQTT_CONNECT
    flow.mqtt_publishes += packet.publishes
    conversation.subscribed_or_published |= packet.publishes > 0 or message == Message.MQTT_SUBSCRIBE
    flow.mqtt_idle = flow.mqtt_connects > 0 and not conversation.subscribed_or_published


@part
def _content(conversation: Record, packet: Record, side: int, flow: Record) -> None:
    if conversation.app == App.NONE:
        conversation.app = packet.app
    if conversation.app == App.MQTT or (conversation.app == App.NONE and flow.dst_port == _MQTT_PORT):
        _mqtt(conversation, packet, side, flow)
        return
    conversation.aligned = False
    if side == _CLIENT:
        conversation.password_sent |= packet.message == Message.HTTP_PASSWORD
    else:
        # A denial before any password is only the server's challenge.
        denied = packet.message == Message.HTTP_DENIAL and conversation.password_sent
        flow.login_failures += denied or packet.message == Message.LOGIN_FAILURE
        conversation.password_sent = False


@part
def follow(conversation: Record, packet: Record, from_client: bool, flow: Record) -> None:
    side = _CLIENT if from_client else _SERVER
    if from_client:
        flow.src_packets += 1
        flow.src_bytes += packet.length
        flow.src_payload += packet.payload
        if flow.src_mac == UNKNOWN:  # Linux cooked captures name the sender only.
            flow.src_mac = packet.src_mac
    else:
        flow.dst_packets += 1
        flow.dst_bytes += packet.length
        flow.dst_payload += packet.payload
        if flow.dst_mac == UNKNOWN:
            flow.dst_mac = packet.src_mac
    flow.fragments += packet.fragment != 0
    if packet.fragment != LATER_FRAGMENT:
        flow.repeats += _repeats(conversation, packet, side)
        if packet.protocol == TCP:
            _handshake(conversation, packet, side, flow)
            if packet.payload:
                _content(conversation, packet, side, flow)
        elif packet.protocol == UDP and packet.seq and 0 < _ahead(packet.seq, conversation.seq[side]) < 16:
            conversation.app = App.RTP
        conversation.seq[side], conversation.digest[side] = packet.seq, packet.digest
    conversation.heard[side] = True
    flow.app, flow.dst_first = conversation.app, conversation.dst_first
    flow.established, flow.refused = conversation.established, conversation.refused
    flow.answered = conversation.heard[_CLIENT] and conversation.heard[_SERVER]
