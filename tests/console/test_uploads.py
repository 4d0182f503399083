import gzip
import tempfile
from datetime import timedelta
from functools import cache

import pytest

from tests.outside.traffic import scanned, simulation, ward
from tests.outside.waiting import until
from wardwatch.console.tables import uploads
from wardwatch.runtime.tables import now


@cache
def capture():
    return gzip.compress(b"".join(simulation().pcap()), 1)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """No upload may stay on the disk."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield
    until(lambda: not list(tmp_path.glob("wardwatch-upload-*")))


def outcome(analyst, content, name="ward.pcap"):
    upload = analyst.api("POST", "/uploads", content=content, params={"name": name}, status=202)
    return until(
        lambda: (latest := analyst.api("GET", f"/uploads/{upload['id']}"))["state"] != "scanning" and latest, 300
    )


def test_an_upload_gives_the_incidents_of_scan_once_and_blocks_nothing(site):
    site.admin.api("PATCH", "/blocking", {"mode": "enforce", "evidence_seconds": 0})
    first = outcome(site.analyst, capture())
    incidents = site.viewer.api("GET", "/incidents")["incidents"]
    assert sorted(one["summary"] for one in incidents) == sorted(one.summary for one in scanned(site.name))
    assert {one["upload"] for one in incidents} == {first["id"]}
    assert first["stats"]["records_read"] == len(simulation().script.lines())
    site.analyst.api("PATCH", f"/incidents/{first['incidents'][0]}", {"verdict": "true_positive"})
    assert outcome(site.analyst, capture())["incidents"] == first["incidents"]
    assert len(site.viewer.api("GET", "/incidents?status=open")["incidents"]) == len(incidents) - 1
    assert site.viewer.api("GET", "/blocks")["blocks"] == []
    site.sensor.send_flows("ward", [ward()], ordered=True)
    assert len(site.viewer.api("GET", "/incidents")["incidents"]) == 2 * len(incidents)


@pytest.mark.slow
def test_the_sites_allowlist_applies(site):
    [scan] = (one for one in scanned(site.name) if one.category == "recon")
    site.analyst.api("POST", "/allowlist", {"source": scan.sources[0].ip, "reason": "=Ours", "categories": ["recon"]})
    assert outcome(site.analyst, capture())["found"] == len(scanned(site.name)) - 1


def test_a_file_that_is_no_capture_fails_under_its_own_name(site, tmp_path):
    failed = outcome(site.analyst, b"%PDF-1.7\n\0\0", "../notes.pdf")
    assert (failed["state"], "../notes.pdf" in failed["problem"], str(tmp_path) in failed["problem"]) == (
        "failed",
        True,
        False,
    )
    assert "could not be scanned" in site.viewer.get(f"/uploads/{failed['id']}").text
    assert "empty" in site.analyst.api("POST", "/uploads", content=b"", status=400)["detail"]
    assert "--data-binary" in site.analyst.api("POST", "/uploads", files={"file": b"x"}, status=400)["detail"]


def test_size_time_and_the_number_of_scans_are_bounded(console, site):
    with console.replica(console_upload_mib=1, console_scan_seconds=0.001) as replica:
        analyst = replica.person({site.name: "analyst"})
        for content in (bytes(2 << 20), iter([bytes(1 << 19)] * 3)):
            assert (
                analyst.api("POST", "/uploads", content=content, status=413)["detail"]
                == "the file is larger than 1 MiB"
            )
        assert "the scan took over" in outcome(analyst, b"anything")["problem"]
        with replica.parts.uploads.place(), replica.parts.uploads.place():
            analyst.api("POST", "/uploads", content=b"a third", status=429)


def test_a_scan_whose_replica_has_gone_is_reported_as_failed(console, site):
    lost = {"name": "lost", "size": 1, "by": "analyst", "state": "scanning", "result": {}, "created_at": now()}
    with console.database.write() as connection:
        connection.execute(uploads.insert().values(site=site.name, id="a", heard_at=now() - timedelta(hours=1), **lost))
    assert "upload the file again" in site.viewer.api("GET", "/uploads/a")["problem"]
