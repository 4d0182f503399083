"""The listener, and the console apart from the other services."""

import re
import socket
import ssl
from datetime import timedelta

import httpx
import pytest

from tests.console.consoles import Console
from tests.console.visitors import Visitor, new_login
from tests.outside.attacks import guessing
from tests.outside.installation import Process
from tests.outside.waiting import free_port, until
from wardwatch.console.settings import ConsoleSettings
from wardwatch.runtime.certificates import Authority
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role
from wardwatch_models.errors import InputError

PAGES = "incidents devices network uploads summary blocks allowlist sensors models federations ledger users account"


@pytest.mark.parametrize(
    ("host", "is_plain"),
    [(host, True) for host in ("127.0.0.1", "127.3.2.1", "[::1]", "localhost")]
    + [
        (host, False) for host in ("0.0.0.0", "[::]", "10.0.0.5", "0", "localhost.example.org", "127.0.0.1.example.org")
    ],
)
def test_anywhere_but_on_loopback_it_speaks_tls(host, is_plain, tmp_path):
    assert ConsoleSettings(console_listen=f"{host}:8080").certificate_folder(tmp_path) == (
        None if is_plain else tmp_path
    )


def test_over_tls_cookies_are_secure_and_a_new_certificate_needs_no_restart(tmp_path):
    folder = tmp_path / "tls"

    def certify(authority):
        who = Identity(EVERY_SITE, Role.SERVICE, "console")
        Credentials(folder).issue(Authority.load_or_create(tmp_path / authority), who, timedelta(1), ["127.0.0.1"])
        return ssl.create_default_context(cafile=folder / "ca.crt")

    def answers(url, **options):
        try:
            with Visitor(url, **options) as visitor:
                return visitor.get("/health").is_success
        except httpx.TransportError:
            return False

    first = certify("first")
    with Console(tmp_path, names=["console"], console_certificate=folder) as console:
        reply = console.stranger(verify=first).sign_in(new_login(console.database, {"north": "viewer"}))
        assert re.fullmatch(r"__Host-wardwatch-session=.*; Secure", reply.headers["Set-Cookie"])
        assert "max-age" in reply.headers["Strict-Transport-Security"]
        assert not answers(console.url.replace("https", "http"))
        second = certify("second")
        until(lambda: answers(console.url, verify=second))
        assert not answers(console.url, verify=first)


def test_a_taken_port_or_a_missing_certificate_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="WARDWATCH_CONSOLE_LISTEN"):
        Console(tmp_path, names=["console"], console_listen=f"127.0.0.1:{taken.getsockname()[1]}").__enter__()
    with pytest.raises(InputError, match=r"no usable tls\.crt"):
        Console(tmp_path, names=["console"], console_certificate=tmp_path).__enter__()


def test_a_console_on_its_own_serves_every_page_over_grpc(console, site):
    site.sensor.send_flows("ward", [guessing()])
    with console.replica() as replica:
        admin = replica.person({site.name: "admin"})
        [incident], [block] = admin.api("GET", "/incidents")["incidents"], admin.api("GET", "/blocks")["blocks"]
        for path in (*PAGES.split(), f"blocks/{block['id']}", f"devices/{incident['targets'][0]['ip']}"):
            admin.get(f"/{path}").raise_for_status()
        assert block["description"] in admin.get(f"/incidents/{incident['id']}").text
        assert "On the ledger" in admin.get(f"/incidents/{incident['id']}/proof").text
        assert admin.api("PATCH", "/devices/10.0.0.7", {"name": "Pump"})["device"]["changed_by"] == admin.name
        admin.api("GET", "/blocks/none", status=404)


def test_with_the_other_services_away_incidents_can_still_be_worked(console, site):
    one = site.report()
    with console.replica(peers=None) as replica:
        analyst = replica.person({site.name: "analyst"})
        assert one in analyst.get("/incidents").text
        assert "Blocks cannot be listed" in analyst.get(f"/incidents/{one}").text
        assert "There is no proof just now" in analyst.get(f"/incidents/{one}/proof").text
        assert "Not available" in analyst.get("/summary").raise_for_status().text
        analyst.api("PATCH", f"/incidents/{one}", {"status": "acknowledged"})
        reply = analyst.get("/devices")
        assert (reply.status_code, "Not available just now" in reply.text) == (503, True)


@pytest.mark.slow
def test_without_the_database_nobody_is_let_in_and_it_recovers(tmp_path, postgres):
    with Console(tmp_path, postgres.new_database(), names=["console"]) as console:
        viewer = console.person({"north": "viewer"})
        postgres.kill()
        try:
            assert [viewer.get(path).status_code for path in ("/incidents", "/api/incidents")] == [503, 503]
        finally:
            postgres.start()
        until(lambda: viewer.get("/api/incidents").is_success)


def test_a_fault_tells_the_caller_nothing_and_metrics_hold_no_address(console, site, monkeypatch):
    from prometheus_client import generate_latest

    viewer = site.viewer
    viewer.get("/devices/10.9.8.7")
    metrics = generate_latest().decode()
    assert 'route="/devices/{ip}",status="404"' in metrics and "10.9.8.7" not in metrics
    monkeypatch.setattr("wardwatch.console.queue.find", lambda *_: {}["a private detail"])
    reply = viewer.get("/api/incidents")
    assert (reply.status_code, reply.json()) == (500, {"detail": "the console failed; its log says why"})
    assert "Content-Security-Policy" in reply.headers


@pytest.mark.slow
def test_up_with_the_demo_fills_every_page_and_stops_cleanly(tmp_path):
    listen = f"127.0.0.1:{free_port()}"
    up = Process(tmp_path, "up", "--console", listen, "--demo")
    try:
        for _ in range(2):  # The second run must add no second past.
            up.start()
            up.wait_until_ready()
            until(lambda: f"The console is at http://{listen}" in up.out.read_text())
            with Visitor(f"http://{listen}") as admin:
                if (file := tmp_path / "first-password").exists():
                    first = file.read_text().strip()
                    assert first not in up.out.read_text() + up.log.read_text()
                    admin.sign_in("admin", first)
                    admin.choose_password(first)
                admin.sign_in("admin")
                until(lambda admin=admin: admin.api("GET", "/uploads")[0]["state"] == "done")
                empty = [
                    page for page in PAGES.split() if 'class="empty"' in admin.get(f"/{page}").raise_for_status().text
                ]
                assert empty == ["sensors", "account"]  # It sets up no output, and makes no token.
                assert len(admin.api("GET", "/incidents?status=false_positive")["incidents"]) == 1
                assert admin.api("GET", "/allowlist")["allowances"][0]["suppressed_incidents"] > 0
                assert admin.api("POST", "/ledger/verify")["problem"] == ""
            up.process.terminate()
            assert up.process.wait(60) == 0
        assert [line for line in up.logged() if line["level"] == "error"] == []
    finally:
        up.kill()
