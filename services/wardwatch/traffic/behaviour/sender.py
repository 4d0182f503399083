"""What a flow says about the device that started it."""

from wardwatch.traffic.behaviour.counts import Count
from wardwatch.traffic.behaviour.exchange import Exchange, Trait
from wardwatch.traffic.behaviour.features import COUNTS, LONG
from wardwatch.traffic.behaviour.state import NOVELTY, Kind, Memory, key_of, raise_to, sight, streak
from wardwatch.traffic.compiled import i64, mix, part
from wardwatch.traffic.records import ICMP, ICMPV6, TCP, UDP, WINDOW, App, Record
from wardwatch.traffic.table import find

_LOGIN_PORTS, _FTP_PORT = (22, 23, 2222, 2323, 3389, 5900), 21
_LOGIN_FADING = 120  # windows
_MQTT_PORTS, _DNS_PORT = (1883, 8883), 53
_TRACEROUTE_PORTS = (33434, 33689)  # One trace walks this range, and counts as one port.
_LONG_QUERY = 100  # bytes: a name of some 70 characters, where few real ones pass 50
_LATE = WINDOW * 7 // 8
_RETRY = 2  # windows within which another try at a port belongs to the same attempt
_SETTLED = 60  # windows: a host first met sooner after the device appeared is part of its routine
_HEAVY_UPLOAD = 1_000_000  # bytes to new hosts within the long horizon
_BUSY_PUBLISHER, _NOTABLE_UPLOAD = 5, 200  # messages and bytes in one flow, from which it leaves a contact


@part
def is_heard(memory: Memory, key: int) -> bool:
    number = find(memory.devices, key)
    return number >= 0 and memory.devices.rows[number].spoke != 0


@part
def _service(flow: Record, exchange: Exchange) -> int:
    port = exchange.target.port
    if flow.protocol == UDP and _TRACEROUTE_PORTS[0] <= port <= _TRACEROUTE_PORTS[1]:
        port = _TRACEROUTE_PORTS[0]
    return i64(flow.protocol) << 16 | (i64(flow.src_port) if exchange.ping else port)


@part
def _is_login(flow: Record, exchange: Exchange) -> bool:
    """A session whose login cannot be seen to fail, so that only repeating it tells."""
    port = exchange.target.port
    opaque = flow.app == App.SSH or port in _LOGIN_PORTS or (port == _FTP_PORT and flow.login_failures < 0)
    return flow.protocol == TCP and exchange.engaged and opaque


@part
def _count_new_host(
    memory: Memory, device: Record, flow: Record, exchange: Exchange, probe: bool, new_port: bool
) -> None:
    actor, target, sums = exchange.actor, exchange.target, device.sums
    subnet = mix(target.hi, i64(target.lo) >> 8 if target.hi == 0 else 0)
    known_subnet = sight(memory, key_of(memory, Kind.SUBNET, actor.key, subnet))[1] <= NOVELTY
    sums[Count.NEW_HOSTS] += 1
    sums[Count.OUTSIDE_HOSTS] += target.outside
    device.outside_hosts += target.outside
    if probe:
        silent = target.packets == 0 and not exchange.engaged
        sums[Count.PROBED_HOSTS] += 1
        sums[Count.PINGED_HOSTS] += exchange.ping
        sums[Count.NEIGHBOUR_HOSTS] += known_subnet
        sums[Count.SILENT_HOSTS] += silent
        sums[Count.LATE_HOSTS] += silent and flow.repeats >= 0 and flow.time % WINDOW > _LATE
        sums[Count.SAME_PORT_HOSTS] += silent and not new_port
        sums[Count.UNHEARD_HOSTS] += silent and not is_heard(memory, target.key)


@part
def count_attempt(memory: Memory, device: Record, flow: Record, exchange: Exchange, new_host: bool) -> tuple[int, bool]:
    """Count a conversation's first row. Returns its traits, and whether it goes to another port than the last few."""
    actor, target, sums = exchange.actor, exchange.target, device.sums
    if flow.protocol in (ICMP, ICMPV6) and not exchange.ping:
        return 0, False  # Errors and neighbour discovery are answers, not attempts.
    sums[Count.ATTEMPTS] += 1
    if exchange.stray:
        return 0, False
    service = _service(flow, exchange)
    use, gap = sight(memory, key_of(memory, Kind.SERVICE, mix(actor.key, target.key), service))
    new_service = gap > NOVELTY
    new_port = new_service and sight(memory, key_of(memory, Kind.PORT, actor.key, service))[1] > NOVELTY
    empty = actor.payload + target.payload == 0
    probe = exchange.ping or (empty if flow.protocol == TCP else not exchange.engaged)
    if new_host:
        _count_new_host(memory, device, flow, exchange, probe, new_port)
    traits = 0
    if probe:
        sums[Count.PROBES] += 1
        sums[Count.PROBE_BYTES] += actor.payload
        sums[Count.PROBED_PORTS] += new_service and not (new_host or exchange.engaged)
        sums[Count.NEW_PORTS] += new_port and not exchange.engaged
        sums[Count.REFUSALS] += flow.refused
        sums[Count.STRAY_PROBES] += new_service and empty and not (exchange.engaged or exchange.ping or flow.syns)
        traits = Trait.PROBE.value if new_service or not (exchange.engaged or gap > _RETRY) else 0
    if _is_login(flow, exchange):
        sums[Count.LOGINS] += not new_service
        raise_to(device, Count.LOGIN_STREAK, streak(use, gap, _LOGIN_FADING, 1))
    return traits, gap > _RETRY


@part
def _count_mqtt(device: Record, flow: Record, exchange: Exchange) -> int:
    sums = device.sums
    # Where the content is unseen (a log, a short snap length, TLS), a session stands for its CONNECT.
    unseen = flow.opened and flow.established and (flow.mqtt_connects < 0 or flow.app == App.TLS)
    connects = 1 if unseen else max(flow.mqtt_connects, 0)
    sums[Count.MQTT_SESSIONS] += exchange.engaged
    sums[Count.MQTT_BYTES] += exchange.actor.payload / max(1.0, flow.duration)
    sums[Count.MQTT_CONNECTS] += connects
    sums[Count.MQTT_IDLE] += max(flow.mqtt_idle, 0)
    sums[Count.MQTT_REFUSALS] += max(flow.mqtt_refusals, 0)
    sums[Count.MQTT_PUBLISHES] += max(flow.mqtt_publishes, 0)
    sums[Count.MQTT_MALFORMED] += max(flow.mqtt_malformed, 0)
    busy = max(flow.mqtt_publishes, exchange.actor.packets) >= _BUSY_PUBLISHER
    return Trait.MQTT.value if connects or busy or flow.mqtt_malformed > 0 else 0


@part
def _count_outside(memory: Memory, device: Record, flow: Record, exchange: Exchange, pair: Record) -> int:
    share = min(1.0, LONG / max(1.0, flow.duration))
    device.sums[Count.UPLOAD] += exchange.actor.payload * share
    device.sums[Count.DOWNLOAD] += exchange.target.payload * share
    if pair.first - device.first < _SETTLED or memory.clock[0].now - pair.first > NOVELTY:
        return 0
    device.sums[Count.FRESH_UPLOAD] += exchange.actor.payload * share
    if exchange.actor.payload < _NOTABLE_UPLOAD:
        return 0
    if device.sums[2 * COUNTS + Count.FRESH_UPLOAD] >= _HEAVY_UPLOAD:
        pair.first = memory.clock[0].now  # A host does not become familiar by being sent data for long enough.
    return Trait.UPLOAD.value


@part
def count_content(memory: Memory, device: Record, flow: Record, exchange: Exchange, pair: Record) -> int:
    """Count what any row of a conversation carries, and return its traits."""
    actor, target, sums = exchange.actor, exchange.target, device.sums
    odd_flags = 0 if exchange.engaged else max(flow.odd_flags, 0)
    sums[Count.ODD_FLAGS] += odd_flags
    traits = Trait.PROBE.value if odd_flags else 0
    if exchange.stray:
        return traits
    if flow.protocol == TCP:
        if flow.app == App.MQTT or target.port in _MQTT_PORTS:
            traits |= _count_mqtt(device, flow, exchange)
        if flow.login_failures > 0 or _is_login(flow, exchange):
            sums[Count.LOGIN_FAILURES] += max(flow.login_failures, 0)
            sums[Count.LOGIN_BYTES] += actor.payload + target.payload
            traits |= Trait.LOGIN.value
    elif flow.protocol == UDP and target.port == _DNS_PORT:
        sums[Count.QUERIES] += actor.packets
        if exchange.engaged and actor.payload >= _LONG_QUERY * max(flow.src_packets, 1):
            sums[Count.LONG_QUERIES] += actor.packets
            traits |= Trait.UPLOAD.value
    if target.outside and not actor.outside and exchange.engaged:
        traits |= _count_outside(memory, device, flow, exchange, pair)
    return traits
