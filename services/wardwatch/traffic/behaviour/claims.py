"""What ARP says: who asks for which addresses, and which MAC claims an address that is not its own.

Doubtful claims are counted on a device that stands for the MAC, since the address in them is somebody else's.
"""

from wardwatch.traffic.behaviour.counts import Count
from wardwatch.traffic.behaviour.exchange import End, Exchange, Trait, is_group_mac
from wardwatch.traffic.behaviour.sender import is_heard
from wardwatch.traffic.behaviour.state import (
    NOVELTY,
    Kind,
    Memory,
    activate,
    is_router,
    key_of,
    raise_to,
    sight,
    station_of,
    streak,
)
from wardwatch.traffic.compiled import accessor, i64, mix, part
from wardwatch.traffic.records import ARP_REPLY, IPV4_PREFIX, UNKNOWN, Record
from wardwatch.traffic.table import claim, find

_ANSWER_TIME = 2  # windows within which a reply belongs to a request
_HANDOVER = 60  # windows for which an owner stays quiet before an openly made claim succeeds
_MEMORY = 60  # windows over which claims to one device add up
_LONG_SILENCE = 900


@accessor
def claimant_of(memory: Memory, mac: int) -> Record:
    device = activate(memory, key_of(memory, Kind.STATION, mac, 0))
    station = station_of(memory, mac)
    device.mac, device.neighbours = mac, station.addresses
    raise_to(device, Count.CLAIMED_ADDRESSES, station.claimed)
    return device


@part
def count_question(memory: Memory, device: Record, exchange: Exchange) -> int:
    """Count an ARP request as a step of a possible sweep, and return its traits."""
    question, gap = sight(memory, key_of(memory, Kind.QUESTION, exchange.actor.key, exchange.target.key))
    if gap <= NOVELTY or exchange.actor.key == exchange.target.key:
        return 0
    device.sums[Count.ARP_HOSTS] += 1
    question.amount = not is_heard(memory, exchange.target.key)
    device.sums[Count.ARP_UNHEARD] += question.amount
    return Trait.PROBE.value


@part
def _answers(memory: Memory, exchange: Exchange) -> bool:
    """Whether a reply was asked for. If so, its request no longer counts as one for an empty address."""
    number = find(memory.sightings, key_of(memory, Kind.QUESTION, exchange.target.key, exchange.actor.key))
    if number < 0 or memory.clock[0].now - memory.sightings.rows[number].last > _ANSWER_TIME:
        return False
    question = memory.sightings.rows[number]
    if question.amount:
        activate(memory, exchange.target.key).sums[Count.ARP_UNHEARD] -= 1
        question.amount = 0
    return True


@accessor
def _binding_of(memory: Memory, end: End) -> Record:
    """An address's binding. Until ARP names an owner, that is the MAC that sends from the address, or else `end`'s."""
    binding = memory.bindings.rows[claim(memory.bindings, end.key)]
    if binding.last == 0:
        binding.owner = end.mac
        number = find(memory.devices, end.key)
        mac = memory.devices.rows[number].mac if number >= 0 else 0
        if mac > 0 and not is_router(station_of(memory, mac)):
            binding.owner = mac
    binding.last = memory.clock[0].now
    return binding


@part
def _count_takeover(memory: Memory, binding: Record, mac: int, packets: float, quiet: bool) -> None:
    now = memory.clock[0].now
    if binding.rival != mac:
        binding.rival, binding.challenged = mac, now
    device = claimant_of(memory, mac)
    device.sums[Count.TAKEOVERS] += packets
    device.sums[Count.QUIET_TAKEOVERS] += packets * quiet
    device.sums[Count.CONTESTS] += packets * (binding.asserted > binding.challenged)
    raise_to(device, Count.OWNER_SILENCE, 1 + min(now - station_of(memory, binding.owner).last, _LONG_SILENCE))
    if not quiet and now - max(binding.asserted, binding.challenged) > _HANDOVER:
        binding.owner = mac


@part
def count_claim(memory: Memory, flow: Record, exchange: Exchange) -> tuple[bool, int]:
    """Count the sender's claim to its address. Returns whether it is doubtful, and the owner if that is another MAC."""
    actor, target, now = exchange.actor, exchange.target, memory.clock[0].now
    if actor.mac <= 0 or i64(actor.lo) == IPV4_PREFIX:  # From 0.0.0.0, a device only checks for conflicts.
        return False, UNKNOWN
    announcement = actor.key == target.key or (flow.src_port == ARP_REPLY and is_group_mac(target.mac))
    direct = not (announcement or is_group_mac(target.mac))
    unasked = direct and flow.src_port == ARP_REPLY and not _answers(memory, exchange)
    station = station_of(memory, actor.mac)
    epoch = now // NOVELTY  # A MAC's addresses are counted afresh in each.
    new_claim = sight(memory, key_of(memory, Kind.CLAIM, mix(actor.mac, epoch), actor.key))[1] > NOVELTY
    station.claimed = new_claim + (station.claimed if station.epoch == epoch else 0)
    station.last, station.epoch = now, epoch
    if unasked and target.mac > 0:
        _binding_of(memory, target)  # A reply also shows where its sender knows the receiver to be.

    binding = _binding_of(memory, actor)
    owner = binding.owner
    quiet = unasked or (direct and flow.src_port != ARP_REPLY and new_claim)
    if owner != actor.mac:
        _count_takeover(memory, binding, actor.mac, actor.packets, quiet)
    else:
        binding.asserted = now
        if flow.src_port != ARP_REPLY and not direct:
            station.home = actor.lo
    if quiet:
        victim = activate(memory, target.key)
        victim.hi, victim.lo, victim.claimant, victim.claimed_at = target.hi, target.lo, actor.mac, now
    if owner == actor.mac and not (unasked or announcement):
        return False, UNKNOWN

    device = claimant_of(memory, actor.mac)
    device.sums[Count.CLAIMS] += actor.packets
    device.sums[Count.ANNOUNCEMENTS] += actor.packets * announcement
    if unasked:
        telling, gap = sight(memory, key_of(memory, Kind.TELLING, mix(actor.mac, actor.key), target.key))
        device.sums[Count.UNASKED] += actor.packets
        raise_to(device, Count.UNASKED_STREAK, streak(telling, gap, _MEMORY, 1))
    return True, owner if owner != actor.mac else UNKNOWN


@part
def is_diverted(memory: Memory, device: Record, next_hop: int) -> bool:
    """Follow a device's way out of the network, and tell whether it has just moved to a MAC that asked for it."""
    moved = device.next_hop > 0 and next_hop != device.next_hop
    device.next_hop = next_hop
    return moved and next_hop == device.claimant and memory.clock[0].now - device.claimed_at <= _MEMORY
