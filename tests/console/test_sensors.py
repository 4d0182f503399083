import json
from datetime import timedelta

import pytest

from tests.console.consoles import Console
from tests.outside.attacks import port_scan
from tests.outside.traffic import Call
from tests.outside.waiting import until
from wardwatch.ingest import sensors
from wardwatch.ingest.tables import streams
from wardwatch.runtime.tables import now


@pytest.fixture
def console(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr(sensors, "RECONNECT_SECONDS", 0)
    output = json.dumps({"siem": {"url": (tmp_path / "alerts").as_uri(), "site": "*"}})
    with Console(tmp_path, database_url, outputs=output) as console:
        yield console


def test_a_silent_sensor_raises_one_alert_until_it_is_heard_or_retired(console, site, monkeypatch):
    replicas = [sensors.Sensors(console.host.runtime) for _ in range(2)]

    def state(silent_for=None):
        if silent_for:
            with console.database.write() as connection:
                connection.execute(streams.update().values(heard_at=now() - timedelta(seconds=silent_for)))
        for replica in replicas:
            replica.watch()
        [sensor] = site.viewer.api("GET", "/sensors")["sensors"]
        assert ("Sensor icu is silent" in site.viewer.get("/devices").text) == (sensor["state"] == "silent")
        return sensor["state"]

    site.sensor.send_flows("whole", [port_scan()[:1]])
    Call(site.sensor, "file:interrupted").close()
    assert state(silent_for=9000) == "finished"
    Call(site.sensor, "eth0").close()
    assert state(silent_for=30) == "live"
    site.admin.api("POST", "/sensors/icu/retire", status=409)
    with monkeypatch.context() as patch:  # as just after an outage of the services
        patch.setattr(sensors, "RECONNECT_SECONDS", 3600)
        assert state(silent_for=121) == "live"
    assert state() == "silent"
    Call(site.sensor, "eth0").close()
    assert state() == "live"
    assert state(silent_for=121) == "silent"
    site.admin.api("POST", "/sensors/icu/retire")
    assert state() == "retired"
    topics = [event["topic"] for event in reversed(site.events()) if event["topic"].startswith("sensor.")]
    assert topics == ["sensor.silent", "sensor.heard", "sensor.silent", "sensor.retired"]
    until(lambda: not site.viewer.api("GET", "/outputs")["outputs"][0]["waiting"])
    alerts = [line for line in (console.home / "alerts").read_text().splitlines() if "icu" in line]
    assert [json.loads(line)["activity_name"] for line in alerts] == ["Create", "Close"] * 2
