"""`wardwatch ledger ...`, as an auditor runs it."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.ledger.exports import SAMPLES
from tests.ledger.gateways import Gateway
from tests.ledger.incidents import publish, raise_incidents
from tests.outside.waiting import until
from wardwatch.cli.app import main
from wardwatch.runtime.identity import Role


@pytest.fixture
def ledger(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, which spares an interpreter's start for each."""
    monkeypatch.setenv("WARDWATCH_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["wardwatch", "ledger", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert (stop.value.code or 0) == status, out + err
        return err if status == 2 else out

    return run


@pytest.mark.parametrize("backend", ["embedded", "fabric"])
def test_an_audit_works_with_the_service_running_and_with_it_stopped(ledger, request, tmp_path, monkeypatch, backend):
    variables = {"WARDWATCH_LEDGER_TRAIL": "commands"}
    if backend == "fabric":
        variables |= request.getfixturevalue("network").environment("Org1")
    with Gateway(tmp_path / "home", variables) as gateway:
        admin = gateway.credentials(Role.ADMIN, "north")
        admin.remember(gateway.host.runtime.address)
        monkeypatch.setenv("WARDWATCH_CREDENTIALS", str(admin.folder))
        raise_incidents(gateway.database, "a", "b")
        block = publish(gateway.database, "block.approved", by="analyst")
        until(lambda: "waiting       0" in ledger("status"))
        assert "3 audited events and 2 incident revisions" in ledger("verify")
        assert json.loads(ledger("events", "--topic", "block.approved"))["position"] == block
        (tmp_path / "kept").write_text(ledger("checkpoint"))
        ledger("export", "ledger.jsonl")
        ledger("proof", "a", "--out", "a.json")
    name = json.loads((tmp_path / "ledger.jsonl").read_text().splitlines()[0])["hash"]
    assert name in ledger("verify", "ledger.jsonl", "--checkpoint", "kept")
    assert "10.0.0.9" in ledger("verify-proof", "a.json", "--ledger", name.upper())

    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    (tmp_path / "block.json").write_text(ledger("proof", "--event", block, "--site", "north"))
    assert "block.approved" in ledger("verify-proof", "block.json")
    assert ledger("verify", "--checkpoint", (tmp_path / "kept").read_text()).startswith("OK")
    with closing(sqlite3.connect(tmp_path / "home" / "wardwatch.db")) as database, database:
        database.execute("UPDATE revisions SET body = replace(body, '10.0.0.9', '10.0.0.7') WHERE incident = 'b'")
    assert (
        ledger("verify", status=1) == "FAILED: incident 'b' of 'north': revision 1 was changed after it was recorded\n"
    )


def test_an_export_saved_on_windows_verifies_and_a_damaged_one_exits_with_1(ledger, tmp_path):
    lines, copy = (SAMPLES / "embedded.jsonl").read_text().splitlines(), tmp_path / "copy.jsonl"
    copy.write_text("\r\n".join([*lines, "", ""]), encoding="utf-8-sig")
    assert ledger("verify", copy) == ledger("verify", SAMPLES / "embedded.jsonl")
    for damaged, entry in ((lines[:2] + lines[3:], 2), ([*lines[:-1], lines[-1][:99]], 5), ([], 0)):
        copy.write_text("\n".join(damaged))
        assert ledger("verify", copy, status=1).startswith(f"FAILED: entry {entry}:")
    assert ledger("verify-proof", SAMPLES / "embedded-proof.json", "--ledger", "0" * 64, status=1).startswith("FAILED")


def test_mistakes_get_one_clear_line_and_lose_nothing(ledger, tmp_path, monkeypatch):
    (tmp_path / "earlier.jsonl").write_text("kept")
    ledger("package", "packaged", "--address", "chaincode.example:9999")
    for arguments, cause in (
        (["export", "earlier.jsonl"], "wardwatch up"),
        (["verify", "absent.jsonl"], "No such file"),
        (["verify", "earlier.jsonl", "--checkpoint", "7"], "INDEX:HASH"),
        (["verify", "earlier.jsonl", "--checkpoint", ""], "INDEX:HASH"),
        (["proof"], "--event"),
        (["package", "new", "--address", "no port"], "HOST:PORT"),
        (["package", "packaged", "--address", "chaincode.example:9999"], "holds a package already"),
    ):
        [line] = ledger(*arguments, status=2).splitlines()
        assert cause in line
    assert (tmp_path / "earlier.jsonl").read_text() == "kept"
    pytest.importorskip("fabric_protos")
    monkeypatch.setenv("WARDWATCH_DATABASE_URL", f"sqlite:///{tmp_path}/other.db")
    monkeypatch.setenv("WARDWATCH_FABRIC_CHANNEL", "forgot-the-rest")
    assert "WARDWATCH_FABRIC_PEER" in ledger("status", status=2)
