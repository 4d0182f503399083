import pytest

from tests.traffic.packets import dialogue, flows_of
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import App
from wardwatch.traffic.timeline import read_flows

CONNECT = (True, b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x3c\x00\x00")
ACCEPTED, BAD_PASSWORD = (False, b"\x20\x02\x00\x00"), (False, b"\x20\x02\x00\x04")
PUBLISH = b"\x30\x06\x00\x03a/bx"
LONG_PUBLISH = b"\x30\xd0\x0f\x00\x03a/b" + b"\xff" * 1995
BASIC, DENIED = b"GET / HTTP/1.1\r\nAuthorization: Basic eDp4\r\n\r\n", b"HTTP/1.1 401 Unauthorized\r\n\r\n"


def counters(*messages, port=4321):
    (flow,) = flows_of(dialogue(*messages, port=port))
    return {
        n.removeprefix("mqtt_"): int(flow[n]) for n in flow.dtype.names if n.startswith(("mqtt", "login")) and flow[n]
    }


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([CONNECT, ACCEPTED], {"connects": 1, "idle": 1}),
        ([CONNECT, ACCEPTED, (True, PUBLISH * 3), (False, PUBLISH)], {"connects": 1, "publishes": 3}),
        ([CONNECT, BAD_PASSWORD], {"connects": 1, "idle": 1, "refusals": 1, "login_failures": 1}),
        ([CONNECT, (True, PUBLISH), (True, b"\x36\x06\x00\x03a/bx")], {"connects": 1, "publishes": 1, "malformed": 1}),
        (
            [CONNECT, (True, LONG_PUBLISH[:1400]), (True, LONG_PUBLISH[1400:]), (True, PUBLISH)],
            {"connects": 1, "publishes": 2},
        ),
        (
            [CONNECT, (True, PUBLISH), *((True, bytes([b])) for b in PUBLISH), (True, b"\xff\xff")],
            {"connects": 1, "publishes": 1},
        ),
        ([(True, b"GET / HTTP/1.1\r\n\r\n"), (False, DENIED)], {}),
        ([(True, BASIC), (False, DENIED)], {"login_failures": 1}),
        ([(True, b"\x00\xff just some bytes")], {}),
    ],
    ids=["idle", "publishes", "refused", "malformed", "long", "byte by byte", "challenge", "bad password", "foreign"],
)
def test_messages_are_counted_on_any_port(messages, expected):
    assert counters(*messages) == expected


@pytest.mark.parametrize(
    ("payload", "app"),
    [
        (CONNECT[1], App.MQTT),
        (b"\x0bMSH|^~\\&|PUMP|WARD\r\x1c\r", App.HL7),
        (b"\x01\x00\x00\x00\x00\x44\x00\x01\x00\x00" + b" " * 64, App.DICOM),
        (b"SSH-2.0-OpenSSH_9.2\r\n", App.SSH),
        (b"nothing in particular", App.NONE),
    ],
)
def test_protocols_are_told_by_content(payload, app):
    assert flows_of(dialogue((True, payload), port=80))["app"].tolist() == [app]


@pytest.mark.parametrize(("pattern", "app"), [("mqtt*", App.MQTT), ("dicom*", App.DICOM), ("hl7*", App.HL7)])
def test_real_protocols_are_recognised_and_nothing_is_malformed(data, pattern, app):
    paths = list(data.glob(f"captures/benign/{pattern}"))
    assert paths
    for path in paths:
        batches = list(read_flows([path], ReadStats()))
        assert any((flows["app"] == app).any() for flows in batches), path.name
        assert not any(flows["mqtt_malformed"].any() for flows in batches), path.name
