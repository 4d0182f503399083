"""What a flow says about the device at which it is aimed."""

from wardwatch.traffic.behaviour.counts import Count
from wardwatch.traffic.behaviour.exchange import Exchange, Trait
from wardwatch.traffic.behaviour.features import COUNTS
from wardwatch.traffic.behaviour.state import NOVELTY, Kind, Memory, key_of, raise_to
from wardwatch.traffic.compiled import part
from wardwatch.traffic.records import ICMP, ICMPV6, TCP, UDP, App, Record
from wardwatch.traffic.table import find

_PARROTING = 0.75  # share of repeated packets: well above the half that a mirror port's duplicates make
_STREAM = 3  # packets
_MOB = 20  # sources
_RAMP = 5  # windows that a flood may take to be noticed
_EAGER_CALLER = 10  # conversations or junk packets in one window, from which a source may have a part in a flood


@part
def junk_in(memory: Memory, flow: Record, exchange: Exchange) -> float:
    """The actor's packets that belong to no conversation that the target wants."""
    sent = exchange.actor.packets
    if exchange.ping:
        return sent
    if flow.protocol in (ICMP, ICMPV6):  # An error is due to whoever has been sending to its source.
        asked = find(memory.sightings, key_of(memory, Kind.PAIR, exchange.target.key, exchange.actor.key)) >= 0
        return 0.0 if asked else sent
    if flow.protocol != TCP:
        parroting = flow.repeats > _PARROTING * (sent + exchange.target.packets)
        return 0.0 if flow.app == App.RTP or (exchange.engaged and not parroting) else sent
    if exchange.engaged:
        return 0.0
    if flow.repeats < 0:  # A log cannot tell a one-way stream from a flood, except by its payload.
        return sent if exchange.actor.payload == 0 else min(sent, 1.0)
    if sent >= _STREAM and flow.repeats == 0 and flow.fragments == 0:
        return 0.0  # One direction of a real connection: every packet moved the stream on.
    return min(max(sent, flow.opened), flow.opened + max(flow.repeats, flow.syns - flow.opened, flow.fragments))


@part
def count_arrival(
    device: Record, flow: Record, exchange: Exchange, junk: float, pair: Record, gap: int, new_port: bool
) -> int:
    """Count a flow at its target and return its traits.

    `pair` holds the actor's junk and conversations to this target so far in the window, and `gap` is the windows
    since its flow before.
    """
    sums, actor = device.sums, exchange.actor
    source_junk, source_calls = pair.amount, pair.calls
    if flow.opened:
        sums[Count.CALLS] += 1
        sums[Count.EMPTY_CALLS] += flow.established and actor.payload == 0
        raise_to(device, Count.TOP_CALLS, source_calls)
    if junk == 0:
        return Trait.FLOOD.value if source_calls >= _EAGER_CALLER else 0
    sums[Count.JUNK] += junk
    sums[Count.JUNK_FLOWS] += 1
    sums[Count.JUNK_BYTES] += actor.payload * junk / max(actor.packets * max(1.0, flow.duration), 1.0)
    sums[Count.JUNK_SOURCES] += source_junk < junk * 1.001
    sums[Count.STRANGERS] += gap > NOVELTY
    sums[Count.OUTSIDE_JUNK] += junk * actor.outside
    sums[Count.JUNK_PORTS] += new_port
    sums[Count.JUNK_REPEATS] += min(junk, max(flow.repeats, 0))
    sums[Count.FRAGMENTS] += max(flow.fragments, 0)
    sums[Count.STRAY_REPLIES] += junk * exchange.stray
    raise_to(device, Count.TOP_JUNK, source_junk)
    if flow.protocol == TCP:
        sums[Count.HALF_OPEN if flow.syns != 0 or actor.packets == 0 else Count.STRAY_TCP] += junk
    elif flow.protocol == UDP:
        sums[Count.UNANSWERED_UDP] += junk
    elif flow.protocol in (ICMP, ICMPV6):
        sums[Count.PINGS] += junk
    # A sender that was already here in calm times, and is no louder than a device needs to be, is a bystander.
    return 0 if pair.first < device.calm - _RAMP and source_junk < _EAGER_CALLER else Trait.FLOOD.value


@part
def is_mobbed(device: Record, now: int) -> bool:
    lately = device.sums[COUNTS + Count.STRANGERS] if now - device.last <= _RAMP else 0
    crowd = max(device.sums[Count.STRANGERS] + lately, device.sums[Count.JUNK_SOURCES])
    return now - device.calm > 1 and crowd >= _MOB
