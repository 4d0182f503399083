import json
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.outputs.receivers import SECRET, Receiver, courier, incidents, problem, store
from tests.outside.installation import Embedded, environment
from tests.outside.rsyslog import Rsyslog, certificates
from tests.outside.traffic import Call, ward
from tests.outside.waiting import until
from wardwatch.outputs import courier as couriers
from wardwatch.outputs.settings import configured
from wardwatch.outputs.tables import outputs
from wardwatch.runtime import outbox
from wardwatch.runtime.tables import now
from wardwatch_models.errors import InputError

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(couriers, "MAX_PAUSE", 1e-9)


def numbered(count, start=0):
    return [incidents()[0] | {"id": f"i{number}"} for number in range(start, start + count)]


def tls_files(keys):
    return {"authority": keys / "ca.crt", "certificate": keys / "tls.crt", "key": keys / "tls.key"}


def backlog(database):
    with database.read() as connection:
        return outbox.backlogs(connection).get("output:siem")


@on_sqlite
@pytest.mark.parametrize("is_secure", [False, True], ids=["tcp", "tls"])
def test_rsyslog_gets_every_alert_once_across_its_restart(database, tmp_path, is_secure):
    keys = certificates(tmp_path / "keys") if is_secure else None
    with Rsyslog(tmp_path, keys) as server:
        sender = courier(database, server.url, **tls_files(keys) if keys else {})
        store(database, *numbered(250))
        sender.run()
        until(lambda: len(server.received()) == 250)
    store(database, incidents()[0] | {"id": "i250", "summary": "Zoë\n<129>1 forged|a=b", "severity": "critical"})
    sender.run()
    assert (problem(database), backlog(database)) == ("Connection refused", 1)
    with server:
        sender.run()
        until(lambda: len(server.received()) > 250)
    *_, last = received = server.received()
    assert [line["msg"].split("cs2=")[1].split()[0] for line in received] == [f"i{number}" for number in range(251)]
    assert list(last.values())[:4] == ["local0", "crit", "site-a", "wardwatch"]
    assert last["msg"].startswith("CEF:0|Wardwatch|") and "|Zoë <129>1 forged\\|a=b|10|" in last["msg"]
    assert (problem(database), backlog(database)) == ("", 0)


@on_sqlite
def test_the_largest_finding_fits_rsyslogs_default_message_size(database, tmp_path):
    crowd = [{"ip": f"2001:db8:1111:2222:3333:4444:5555:{n + 4096:x}", "mac": "02:00:00:00:00:09"} for n in range(20)]
    store(database, *(one | {"sources": crowd, "targets": crowd, "ports": [65535]} for one in incidents()))
    with Rsyslog(tmp_path) as server:
        courier(database, server.url, format="ocsf").run()
        until(lambda: len(server.received()) >= len(incidents()))
    assert [len(json.loads(line["msg"])["evidences"]) for line in server.received()] == [39] * len(incidents())


@on_sqlite
@pytest.mark.parametrize("fault", ["another authority", "expired", "no client certificate", "no tls"])
def test_nothing_counts_as_sent_to_a_tls_server_that_did_not_take_it(database, tmp_path, fault):
    keys = certificates(tmp_path / "keys", -1e-4 if fault == "expired" else 1)
    store(database, *numbered(1))
    with Rsyslog(tmp_path, keys) as server:
        url, fields, cause = {
            "another authority": (server.url, tls_files(certificates(tmp_path / "other")), "verify failed"),
            "expired": (server.url, tls_files(keys), "certificate has expired"),
            "no client certificate": (server.url, {"authority": keys / "ca.crt"}, ""),
            "no tls": (server.url.replace("tls", "tcp"), {}, ""),
        }[fault]
        courier(database, url, **fields).run()
    assert problem(database) and cause in problem(database)
    assert (backlog(database), server.received()) == (1, [])


@on_sqlite
def test_a_server_that_hangs_up_without_reading_has_not_received(database):
    store(database, *numbered(1))
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        sending = pool.submit(courier(database, f"tcp://127.0.0.1:{server.getsockname()[1]}").run)
        with server.accept()[0] as connection:
            connection.recv(1)
        sending.result()
    assert problem(database) and backlog(database) == 1


@on_sqlite
def test_a_webhook_is_signed_repeated_until_accepted_and_not_redirected(database, tmp_path):
    keys = certificates(tmp_path)
    store(database, *numbered(2), incidents()[0] | {"site": "site-b"})
    with Receiver(keys) as receiver:
        receiver.statuses, sender = [500, 307, 429], courier(database, receiver.url, authority=keys / "ca.crt")
        for status in list(receiver.statuses):
            sender.run()
            assert problem(database) == f"the server answered with status {status}"
        sender.run()
    assert receiver.ids == ["i0-1"] * 4 + ["i1-1"]
    assert [finding["finding_info"]["uid"] for finding in receiver.findings] == ["i0", "i1"]


def test_replicas_send_each_alert_once_and_hand_over(database):
    store(database, *numbered(20))
    with Receiver() as receiver, ThreadPoolExecutor() as pool:
        replicas = [courier(database, receiver.url) for _ in range(3)]
        list(pool.map(couriers.Courier.run, replicas))
        store(database, *numbered(1, 20))
        courier(database, receiver.url).run()
        assert len(receiver.ids) == 20
        for replica in replicas:
            replica.close()
        courier(database, receiver.url).run()  # It is killed, and never lets go.
        store(database, *numbered(1, 21))
        with database.write() as connection:
            connection.execute(outputs.update().values(held_at=now() - couriers.LEASE))
        courier(database, receiver.url).run()
    assert receiver.ids == [f"i{number}-1" for number in range(22)]


def test_an_output_that_is_no_longer_set_up_stops_holding_the_outbox(database, tmp_path):
    courier(database, (tmp_path / "out").as_uri()).run()
    for days, names, kept in ((6, [], 0), (8, ["siem"], 0), (8, [], None)):
        with database.write() as connection:
            connection.execute(outputs.update().values(held_at=now() - timedelta(days)))
            couriers.forget(connection, names)
        assert backlog(database) == kept


@on_sqlite
def test_a_file_gets_whole_lines_after_one_that_was_cut(database, tmp_path):
    (tmp_path / "my findings").write_text('{"cut')
    store(database, *numbered(1), incidents()[0] | {"site": "site-b"})
    courier(database, (tmp_path / "my findings").as_uri(), site="*").run()
    _, *lines = (tmp_path / "my findings").read_text().splitlines()
    assert [json.loads(line)["metadata"]["tenant_uid"] for line in lines] == ["site-a", "site-b"]


def test_a_sink_that_hangs_delays_nothing_else_and_loses_nothing(tmp_path, monkeypatch, wardwatch):
    monkeypatch.setattr("wardwatch.outputs.sinks.TIMEOUT", 600)
    with socket.create_server(("127.0.0.1", 0)) as stuck, Receiver() as receiver:
        monkeypatch.setenv("WARDWATCH_OUTPUTS__STUCK__URL", f"tcp://127.0.0.1:{stuck.getsockname()[1]}")
        monkeypatch.setenv("WARDWATCH_OUTPUTS", json.dumps({"hook": {"url": receiver.url}}))
        monkeypatch.setenv("WARDWATCH_OUTPUTS__HOOK__SECRET", SECRET)
        monkeypatch.setenv("WARDWATCH_SITE", "site-a")
        with Embedded(tmp_path, site="demo") as services:
            admin, other = services.client("site-a"), services.client("demo")
            for client in (other, admin):
                client.send_flows("ward", [ward()], ordered=True)
            wanted = {incident["id"] for incident in incidents()}
            until(lambda: {finding["finding_info"]["uid"] for finding in receiver.findings} == wanted)

            def listed(client):
                variables = environment(tmp_path, credentials=client.credentials.folder)
                return wardwatch("outputs", "--format", "jsonl", env=variables).stdout

            assert "private" not in (text := listed(admin)) and listed(other) == ""
            assert int(json.loads(text.splitlines()[1])["waiting"]) >= len(wanted)
            lines = []
            while not all(any(id in line for line in lines) for id in wanted):
                with stuck.accept()[0] as connection, connection.makefile() as stream:
                    lines += stream.readlines()
            assert not any("cs1=demo" in line for line in lines)


def test_a_silent_sensor_reaches_the_outputs(tmp_path, monkeypatch):
    monkeypatch.setenv("WARDWATCH_OUTPUTS__LOG__URL", (path := tmp_path / "findings").as_uri())
    monkeypatch.setenv("WARDWATCH_SILENT_SECONDS", "0.1")
    with Embedded(tmp_path) as services:
        Call(services.client("local", name="ward-1")).close()
        until(lambda: path.exists() and "The sensor ward-1 has fallen silent" in path.read_text())


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "https://siem.example/private"}, "needs a SECRET"),
        ({"url": "https://siem.example", "secret": "private"}, "needs a SECRET"),
        ({"url": "http://siem.example/private", "secret": SECRET}, "needs https"),
        ({"url": "udp://siem.example/private"}, "the URL is"),
        ({"url": "tls://siem.example:private"}, "the URL is"),
        ({"url": "https://me:private@siem.example", "secret": SECRET}, "the URL is"),
        ({"url": "https://siem.example/a\r\nprivate: 1", "secret": SECRET}, "the URL is"),
        ({"url": "tcp://siem.example", "authority": __file__}, "not encrypted"),
        ({"url": "tls://siem.example", "authority": "/missing"}, "AUTHORITY"),
        ({"url": "tls://siem.example", "sitee": "*"}, "SITEE"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(monkeypatch, fields, cause):
    monkeypatch.setenv("WARDWATCH_OUTPUTS", json.dumps({"siem": fields}))
    with pytest.raises(InputError, match=f"WARDWATCH_OUTPUTS__SIEM.*{cause}") as refusal:
        configured()
    assert "private" not in str(refusal.value)
