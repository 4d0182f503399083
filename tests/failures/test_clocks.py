"""Wrong clocks and certificates that are out of date."""

from contextlib import closing
from datetime import timedelta

import pytest

from tests.outside.attacks import port_scan
from tests.outside.installation import Embedded, environment
from tests.outside.traffic import cut, scanned, ward
from tests.outside.waiting import until
from wardwatch.client import Client, enrol
from wardwatch.client.spool import Spool
from wardwatch.client.uplink import Uplink
from wardwatch.ingest import upkeep
from wardwatch.runtime import retention
from wardwatch.runtime.certificates import Authority
from wardwatch.runtime.errors import OutOfDateError
from wardwatch.runtime.tables import members, now


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("home")) as services:
        yield services


def reissue(services, credentials, **lifetime):
    credentials.issue(Authority.load(services.home / "authority"), credentials.identity(), timedelta(**lifetime))


def causes(caplog):
    return " ".join(getattr(record, "cause", "") for record in caplog.records)


def test_a_command_names_the_certificates_end_and_the_clock(wardwatch, services, tmp_path):
    reissue(services, credentials := services.credentials("site-a"), minutes=-1)
    result = wardwatch("incidents", status=2, env=environment(tmp_path, credentials=credentials.folder))
    assert "has expired: it ended at" in result.stderr and "this machine's clock says" in result.stderr


def test_a_clock_that_is_behind_the_certificate_is_named(services, monkeypatch):
    monkeypatch.setattr("wardwatch.runtime.certificates.CLOCK_SKEW", timedelta(hours=-1))
    with pytest.raises(OutOfDateError, match=r"begins at .* correct the clock"):
        services.client().send_flows("ward", [ward()])


def test_a_live_sensor_spools_through_an_expired_certificate_until_it_is_enrolled_again(services, tmp_path, caplog):
    admin, batches = services.client(), cut(ward(), 4)
    credentials = enrol(admin.create_token("icu", "sensor"), tmp_path, address=services.address)
    reissue(services, credentials, seconds=3)
    with (
        Client(credentials, services.address) as sensor,
        closing(Spool(tmp_path / "spool.db")) as spool,
        Uplink(sensor, "ward", spool, ordered=True) as uplink,
    ):
        uplink.send(batches[0])
        until(lambda: "has expired" in causes(caplog))
        for flows in batches[1:]:
            uplink.send(flows, last=flows is batches[-1])
        with services.host.runtime.database.write() as connection:
            connection.execute(members.update().filter_by(site=admin.site).values(expires_at=now()))
        enrol(admin.create_token("icu", "sensor"), tmp_path, address=services.address)
        assert uplink.drain(120)
    assert list(admin.incidents()) == scanned(admin.site)


def test_a_sensor_says_when_its_clock_differs_from_the_services(services, caplog, monkeypatch):
    services.client().send_flows("right", [port_scan()])
    assert "clock differs" not in caplog.text
    monkeypatch.setattr("wardwatch.ingest.session.now", lambda: now() - timedelta(hours=1))
    services.client().send_flows("wrong", cut(port_scan(), 3))
    [warning] = (record for record in caplog.records if "clock differs" in record.message)
    assert warning.seconds_ahead == pytest.approx(3600, abs=60)


@pytest.mark.parametrize("days", [-3650, 3650])
def test_a_step_of_the_sensors_clock_hides_no_attack(services, days):
    client, start = services.client(), 1_800_000_000
    client.send_flows(
        "ward", [port_scan("10.0.0.66", end=start), port_scan("10.0.0.67", end=start + 86_400 * days)], True
    )
    assert [incident.packets for incident in client.incidents()] == [300, 300]


def test_a_clock_that_jumps_ahead_erases_nothing_until_it_has_run_on_for_a_week(tmp_path, monkeypatch, caplog):
    with Embedded(tmp_path) as services:
        client, database = services.client(), services.host.runtime.database
        client.send_flows("ward", [port_scan()])
        for ahead, kept in ((0, 1), (3650, 1), (3656, 1), (0, 1), (3657.5, 1), (9000, 1), (9006, 1), (9007.5, 0)):
            monkeypatch.setattr(retention, "now", lambda ahead=ahead: now() + timedelta(ahead))
            upkeep.retain(database, 400)
            assert len(list(client.incidents())) == kept, ahead
    assert "the clock has jumped ahead" in caplog.text
