"""The REST API under input that no client should send."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.outside.attacks import guessing

pytestmark = pytest.mark.parametrize("console", ["postgresql"], indirect=True)  # It refuses more than SQLite does.
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/incidents?q=%00", None, 400),
        ("GET", "/incidents?q=fe80::1%25eth0", None, 200),
        ("GET", "/incidents?since=0001-01-01T00:00:00%2B14:00", None, 400),
        ("GET", "/incidents?since=2026-03-01T10:00:00", None, 400),
        ("GET", "/incidents?page_token=ff", None, 400),
        ("GET", "/incidents/%00", None, 400),
        ("GET", "/devices?page_token=00", None, 400),
        ("GET", "/devices/1.2.3", None, 400),
        ("GET", f"/ledger/events?before={2**63}", None, 400),
        ("GET", "/me?site=_", None, 400),
        ("PUT", "/incidents", None, 405),
        ("POST", "/allowlist", b"{", 400),
        ("POST", "/allowlist", b"\xff", 400),
        ("POST", "/allowlist", b"[" * 100_000, 400),
        ("POST", "/allowlist", rb'{"source": "10.0.0.1", "reason": "\ud800"}', 400),
        ("POST", "/allowlist", rb'{"\ud800": 1, "source": "10.0.0.1", "reason": "r"}', 400),
        ("POST", "/allowlist", b'{"source": "10.0.0.1", "reason": "r", "expires": 30}', 400),
        ("GET", "/incidents?since=7", None, 400),
        ("GET", "/incidents?since=2026-03-01T10:00:00%2B01:00", None, 200),
        ("GET", "/slots/traffic/roll-back", None, 405),
        ("PATCH", "/blocking", b'{"seconds": 4294967296}', 400),
        ("PATCH", "/blocking", b'{"seconds": NaN}', 400),
        ("PATCH", "/devices/10.0.0.1", b'{"protected": "no"}', 400),
    ],
    ids=lambda value: str(value)[:40],
)
def test_odd_input_gets_a_plain_answer(console, admin, method, path, body, status):
    reply = admin.api(method, path, content=body, headers=JSON, status=status)
    assert status == 200 or 0 < len(reply["detail"]) <= 1000


def test_a_wrong_method_is_told_all_the_right_ones(admin):
    assert admin.put("/api/blocking").headers["Allow"] == "GET, PATCH"
    assert admin.post("/login/static/console.css").headers["Allow"] == "GET"


def test_a_large_body_is_refused_even_before_a_login(console, admin):
    assert admin.post("/api/allowlist", content=b" " * (2 << 20), headers=JSON).status_code == 413
    assert console.stranger().post("/login", data={"username": "x" * (2 << 20)}).status_code == 413


@pytest.fixture(scope="module")
def admin(console):
    return console.site().admin


@pytest.mark.slow
def test_schemathesis_finds_no_fault_and_no_reply_outside_the_description(console, site, tmp_path):
    pytest.importorskip("schemathesis")
    site.sensor.send_flows("ward", [guessing()])
    admin = console.person({site.name: "admin"})
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"query.site" = "{site.name}"\n')
    headers = {"Cookie": f"wardwatch-session={admin.cookies['wardwatch-session']}", "X-CSRF-Token": admin.csrf()}
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{console.url}/api/openapi.json"]
    command += ["--checks", checks, "--phases", "fuzzing", "--max-examples", "10", "--seed", "1"]
    command += ["--generation-with-security-parameters", "false"]
    command += ["--exclude-operation-id", "scan_upload", "--suppress-health-check", "all", "--request-timeout", "120"]
    command += [f"--header={name}: {value}" for name, value in headers.items()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-6000:]
