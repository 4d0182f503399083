"""Ordinary life of medical devices and of the servers that they use."""

import numpy as np

from wardwatch.traffic.records import UDP
from wardwatch.traffic.simulator import messages
from wardwatch.traffic.simulator.script import Hosts
from wardwatch.traffic.simulator.sessions import Say, Sessions, knock
from wardwatch.traffic.simulator.ward import Ward

MQTT_PORT = 1883
_EARLIER = -5.0  # a session that opened before the capture


def _telemetry(ward: Ward, devices: Hosts, broker: Hosts, period: float, starts: object, until: object = None) -> None:
    script = ward.script
    if script.chance(0.15):
        sessions = Sessions(script, starts, devices, broker, 8883).say(*messages.TLS_HELLO)
        sessions.every(period, Say(messages.TLS_DATA, script.count(60, 600)), until).play()
        return
    sessions = Sessions(script, starts, devices, broker, script.pick([MQTT_PORT] * 4 + [8883]))
    sessions.say(messages.CONNECT, messages.CONNACK, *([messages.SUBSCRIBE, messages.SUBACK] * script.chance(0.5)))
    sessions.every(period, messages.publish(script.count(30, 900)), until).play()


def monitors(ward: Ward, count: int, period: float) -> None:
    """Monitors and pumps on one broker. When that restarts, they all knock until it is back."""
    script, devices = ward.script, ward.add(count)
    ward.devices = np.concatenate([ward.devices, devices])
    starts = script.pick(
        [_EARLIER, _EARLIER, script.rng.uniform(0, min(script.duration, script.scale(0.5, 60)), count)]
    )
    if script.chance(0.6):
        _telemetry(ward, devices, ward.broker, period, starts)
    else:
        down = script.moment()
        back = down + script.scale(1, 60)
        _telemetry(ward, devices, ward.broker, period, starts, down)
        which, time = script.ticks(count, script.scale(0.5, 10), down, back)
        knock(script, time, devices[which], ward.broker, MQTT_PORT, closed=script.chance(0.7))
        _telemetry(ward, devices, ward.broker, period, back + script.rng.uniform(0, script.scale(0.1, 10), count))
    station = Sessions(script, _EARLIER, ward.one(), ward.broker, MQTT_PORT).say(messages.SUBSCRIBE)
    station.every(max(period / count, 0.05, script.duration / 20_000), messages.publish(200).back()).play()
    for server, port, every in ((ward.gateway, 123, 256), (ward.resolver, 53, 300)):
        which, time = script.ticks(count, every)
        script.ask(time, devices[which], server, port, 48, 48)
    which, time = script.ticks(count, script.scale(40, 600))
    script.resolve(time, devices[which], ward.gateway, direct=script.chance(0.5))


def waveforms(ward: Ward) -> None:
    """An ECG or a bridge that publishes many times a second, and a device that flushes its backlog."""
    script = ward.script
    rate, start = script.scale(5, 260), script.pick([_EARLIER, script.moment()])
    _telemetry(ward, ward.one(), ward.broker, 1 / rate, start, max(start, 0) + 6000 / rate)
    late = Sessions(script, _EARLIER, ward.one(), ward.broker, MQTT_PORT)
    late.every(script.scale(2, 30), messages.publish(80))
    burst = script.moment() + np.linspace(0, script.scale(0.05, 3), script.count(10, 500))
    late.at(np.zeros(len(burst), int), burst, messages.publish(80), 0.2).play()
    pictures = Sessions(script, _EARLIER, ward.one(), ward.broker, MQTT_PORT)
    pictures.every(
        max(script.scale(0.3, 30), script.duration / 500), messages.publish(script.count(5000, 60_000))
    ).play()


def brief_mqtt(ward: Ward) -> None:
    """Clients that connect for each message, check the broker's health, idle, or have an old password."""
    script = ward.script
    hello = messages.CONNECT, messages.CONNACK
    for period, dialogue in (
        (script.scale(0.15, 30), (*hello, messages.publish(60), messages.DISCONNECT)),
        (script.scale(0.7, 60), (*hello, messages.DISCONNECT)),
        (script.scale(4, 60), (messages.CONNECT, script.pick([messages.BAD_LOGIN, messages.BROKER_FULL]))),
    ):
        start = script.moment()
        starts = script.ticks(1, period, start, start + 500 * period)[1]
        Sessions(script, starts, ward.one(), ward.broker, MQTT_PORT, script.chance(0.3)).say(*dialogue).close().play()
    starts = script.moment() + script.rng.uniform(0, script.scale(0.01, 60), script.count(1, 12))
    idle = Sessions(script, starts, ward.one(), ward.broker, MQTT_PORT).say(*hello)
    idle.every(60, messages.KEEP_ALIVE).play()
    Sessions(script, script.moment(), ward.one(), ward.broker, MQTT_PORT).say(*hello, messages.MALFORMED[0]).play()


def shared_address(ward: Ward) -> None:
    """Many devices behind one address translator, all connecting at once."""
    script, count = ward.script, ward.script.count(5, 150)
    starts = script.moment() + script.rng.uniform(0, script.scale(0.5, 30), count)
    sessions = Sessions(script, starts, ward.one(), ward.broker, MQTT_PORT)
    sessions.say(messages.CONNECT, messages.CONNACK, messages.SUBSCRIBE, messages.SUBACK)
    sessions.every(max(2, count * script.duration / 10_000), messages.publish(120)).play()


def hl7_feeds(ward: Ward) -> None:
    script = ward.script
    senders = ward.add(script.count(1, 6))
    ward.devices = np.concatenate([ward.devices, senders])
    which, time = script.ticks(len(senders), script.scale(5, 60))
    Sessions(script, time, senders[which], ward.engine, 2575).say(messages.HL7_RESULT, messages.HL7_ACK).close().play()
    feed = Sessions(script, _EARLIER, ward.routed(1), ward.engine, script.pick([2575, 6661]))
    feed.every(script.scale(1, 20), messages.HL7_RESULT).play()


def imaging(ward: Ward) -> None:
    """Large DICOM studies, and a modality that opens an association for each image."""
    script, modality = ward.script, ward.one()
    opening, port = (messages.DICOM_ASSOCIATE, messages.DICOM_ACCEPT), script.pick([104, 11112])
    study = Sessions(script, script.events(1200), modality, ward.archive, port).say(*opening)
    study.transfer(script.scale(1e6, 1e8), script.scale(1, 60), script.chance(0.7)).close().play()
    count = script.count(5, 200)
    starts = script.moment() + np.arange(count) / script.scale(1, 25)
    Sessions(script, starts, modality, ward.archive, port).say(*opening).transfer(6000, 0.01).close().play()


def one_way_telemetry(ward: Ward) -> None:
    """Syslog and waveforms by UDP, which nobody answers, and devices that ping their gateway."""
    script = ward.script
    period = script.scale(0.5, 30)
    count = script.count(1, min(1500, 6000 * period / script.duration))
    senders = script.pick([ward.add, ward.add, ward.routed])(count)
    which, time = script.ticks(count, period)
    ports = script.pick([None, script.ephemeral(count)[which]])
    if script.chance(0.7):
        script.ask(time, senders[which], ward.one(), script.pick([514, 24105, 162]), script.count(30, 900), 0, ports)
    else:
        script.ping(time, senders[which], ward.gateway, script.chance(0.9))
    start, rate = script.moment(), script.scale(2, 1200)
    time = start + np.arange(script.count(rate, 6000)) / rate
    source = script.pick([ward.add, ward.outside])(1)
    size = script.count(40, 1400) if rate < 200 else script.rng.integers(script.pick([100, 1300]), 1400, len(time))
    steady = rate < 20 and script.chance(0.5)
    script.ask(time, source, ward.one(), script.pick([2055, 5004, 9000]), size, 0, script.ephemeral(), constant=steady)
    rate = script.scale(1, 40)  # a logger that takes a new port for each line
    script.ask(script.moment() + np.arange(script.count(5, 600)) / rate, ward.one(), ward.engine, 514, 150)


def video(ward: Ward) -> None:
    script, rate = ward.script, ward.script.scale(50, 4000)
    numbers = np.arange(1, script.count(rate, 8000))
    stream = {"src_port": script.ephemeral(), "dst_port": 5004, "prefix": script.prefix(messages.RTP)}
    script.send(script.moment() + numbers / rate, ward.one(), ward.one(), UDP, size=1200, seq=numbers, **stream)


def vendor_cloud(ward: Ward) -> None:
    """Devices that report to their makers, fetch firmware, and now and then upload a log."""
    script, device = ward.script, ward.one()
    cloud = Sessions(script, script.pick([_EARLIER, script.rng.uniform(0, 30)]), device, ward.outside(1), 443, True)
    period = max(script.scale(0.2, 60), script.duration / 2000)
    cloud.say(*messages.TLS_HELLO).every(period, Say(messages.TLS_DATA, script.count(100, 60_000))).play()
    for client, size in ((True, script.scale(1e3, 4e5)), (False, script.scale(1e5, 3e7))):
        sender = script.pick([device, *ward.some(ward.devices, 1)])
        session = Sessions(script, script.moment(), sender, ward.outside(1), 443, True).say(*messages.TLS_HELLO)
        session.transfer(size, script.scale(0.2, 30), client).close().play()
