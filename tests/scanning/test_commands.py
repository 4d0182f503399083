import gzip
import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tests.traffic.packets import CLIENT, EPOCH, SERVER, dialogue, ethernet, frame, pcap, tcp
from wardwatch.traffic.records import SYN

SECRET = b"PID|1||DOE^JANE"


@pytest.fixture
def capture(tmp_path):
    frames = [*(frame(tcp(SYN, dport=port), 6) for port in range(1, 301)), ethernet(bytes(50), 0x88CC)]
    frames += dialogue((True, b"\x0bMSH|^~\\&|\r" + SECRET), port=2575, client="10.0.0.77")
    (tmp_path / "scan.pcap").write_bytes(pcap(frames, EPOCH + np.arange(len(frames)) / 100))
    return tmp_path / "scan.pcap"


def test_an_incident_has_the_documented_fields(wardwatch, capture, tmp_path):
    result = wardwatch("scan", capture, "--format", "jsonl", "--stats", tmp_path / "stats.json")
    (incident,) = map(json.loads, result.stdout.splitlines())
    expected = {
        "site": "local",
        "category": "recon",
        "severity": "medium",
        "first_seen": "2027-01-15T08:00:00Z",
        "last_seen": "2027-01-15T08:00:02Z",
        "packets": 300,
        "sources": [{"ip": CLIENT, "mac": "02:00:0a:00:00:09"}],
        "source_count": 1,
        "targets": [{"ip": SERVER, "mac": "02:00:0a:00:00:14"}],
        "target_count": 1,
        "ports": list(range(1, 21)),
        "summary": f"{CLIENT} scanned 300 ports on {SERVER} with 300 TCP packets.",
        "techniques": ["T1046"],
    }
    assert {name: incident.pop(name) for name in expected} == expected
    assert set(incident) == {"id", "likelihood", "evidence", "model"}
    assert set(incident["evidence"][0]) == {"feature", "value", "usual", "text"}
    stats = json.loads((tmp_path / "stats.json").read_text())
    assert (stats["records_read"], stats["records_used"], stats["skipped"]) == (305, 304, {"not IP or ARP": 1})


@pytest.mark.parametrize(("severity", "status"), [("medium", 1), ("HIGH", 0)])
def test_fail_on_sets_the_exit_status(wardwatch, capture, severity, status):
    assert "scanned 300 ports" in wardwatch("scan", capture, "--fail-on", severity, status=status).stdout


def test_gzip_on_standard_input_gives_the_same(wardwatch, capture, tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(capture.read_bytes()))
    with (tmp_path / "packed").open("rb") as packed:
        assert wardwatch("scan", "-", stdin=packed).stdout == wardwatch("scan", capture).stdout


def test_a_cut_off_capture_gives_results_and_says_so(wardwatch, capture):
    capture.write_bytes(capture.read_bytes()[:15_000])
    result = wardwatch("scan", capture)
    assert "recon" in result.stdout and "cut off" in result.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["missing"],
        ["."],
        ["empty"],
        ["foreign"],
        ["scan.pcap", "--model", "foreign"],
        ["scan.pcap", "--report", "scan.pcap"],
        ["scan.pcap", "--stats", "no/folder"],
        ["scan.pcap", "--format", "xml"],
        [],
    ],
    ids=" ".join,
)
def test_bad_input_gets_one_line(wardwatch, capture, tmp_path, arguments):
    (tmp_path / "empty").touch()
    (tmp_path / "foreign").write_bytes(b"%PDF-1.7\n\x00\x80\xff" * 20)
    before = capture.read_bytes()
    result = wardwatch("scan", *arguments, status=2, cwd=tmp_path)
    assert (result.stdout, len(result.stderr.splitlines()), capture.read_bytes()) == ("", 1, before)


def test_the_flow_table_holds_every_packet_and_no_payload(wardwatch, capture, tmp_path):
    wardwatch("flows", capture, "--out", tmp_path / "flows.csv")
    table = pl.read_csv(tmp_path / "flows.csv")
    assert table["src_packets"].sum() + table["dst_packets"].sum() == 304
    assert table.row(-1, named=True).items() >= {"src_ip": "10.0.0.77", "dst_port": 2575, "app": "hl7"}.items()
    assert b"JANE" not in (tmp_path / "flows.csv").read_bytes()


def test_the_demo_finds_what_it_played(wardwatch, tmp_path):
    output = wardwatch("demo", cwd=tmp_path).stdout
    labels = [json.loads(line) for line in (tmp_path / "wardwatch-demo/ward.labels.jsonl").read_text().splitlines()]
    assert len(labels) == output.count("HIGH") + output.count("MEDIUM") == 6
    report = (tmp_path / "wardwatch-demo/report.html").read_text()
    assert all(label["category"] in output and label["targets"][0]["ip"] in report for label in labels)


def test_scanning_loads_no_training_or_serving_library(capture):
    command = [sys.executable, "-X", "importtime", "-m", "wardwatch", "scan", capture]
    imported = {
        line.rpartition("|")[2].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "onnxruntime" in imported
    assert not imported & {"torch", "xgboost", "sklearn", "polars", "grpc", "sqlalchemy"}
