"""A full disk gives a clear message, and what was stored or is still to be stored survives it."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.outputs.receivers import courier, incidents, problem, store
from tests.outside.attacks import port_scan
from tests.outside.installation import COMMAND, Embedded, Installation, Process, environment
from tests.outside.traffic import cut, scanned, ward
from tests.outside.waiting import until
from tests.traffic.packets import frame, pcap, tcp
from wardwatch.client.spool import Spool
from wardwatch.client.uplink import Uplink
from wardwatch.runtime.database import Database
from wardwatch.runtime.files import write_whole
from wardwatch.traffic.records import SYN
from wardwatch_models.errors import InputError


@pytest.fixture
def capture(tmp_path):
    (path := tmp_path / "scan.pcap").write_bytes(pcap([frame(tcp(SYN, dport=port), 6) for port in range(1, 301)]))
    return path


@pytest.mark.parametrize(
    ("command", "option", "name"),
    [
        ("scan", "--report", "old.html"),
        ("scan", "--stats", "old.json"),
        ("flows", "--out", "old.csv"),
        ("flows", "--out", "old.parquet"),
    ],
)
def test_an_output_keeps_its_old_content_and_the_incidents_are_still_printed(
    wardwatch, disk, capture, command, option, name
):
    (path := disk.folder / name).write_text("last week's")
    disk.fill()
    result = wardwatch(command, capture, option, path, status=2)
    assert f"wardwatch: {path}: No space left on device" in result.stderr.splitlines()[-1]
    assert path.read_text() == "last week's" and {entry.name for entry in disk.folder.iterdir()} == {name, "filler"}
    assert ("scanned 300 ports" in result.stdout) == (command == "scan")


@pytest.mark.parametrize("form", ["text", "jsonl"])
def test_standard_output_on_a_full_disk_is_an_error(disk, capture, form):
    command, buffered = [*COMMAND, "scan", capture, "--format", form], environment(disk.folder, PYTHONUNBUFFERED="")
    with (disk.folder / "incidents").open("w") as out:
        disk.fill()
        result = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True, env=buffered)
    assert result.returncode == 2 and result.stderr.endswith("wardwatch: standard output: No space left on device\n")


def test_a_key_or_certificate_is_never_half_replaced(disk):
    write_whole(path := disk.folder / "tls.crt", b"old")
    disk.fill()
    with pytest.raises(OSError, match=r"No space left on device: .*tls\.crt"):
        write_whole(path, b"new")
    assert path.read_bytes() == b"old" and len(list(disk.folder.iterdir())) == 2


def test_a_spool_keeps_what_it_had_and_a_restarted_sensor_goes_on_from_there(disk, tmp_path):
    batches, path = cut(ward(), 12), disk.folder / "spool.db"
    with Embedded(tmp_path / "home") as services:
        client = services.client()
        services.stop()
        disk.fill(but=ward().nbytes // 2)
        with (
            closing(Spool(path)) as spool,
            Uplink(client, "ward", spool, ordered=True) as uplink,
            pytest.raises(InputError, match=f"cannot write to the spool {path}: database or disk is full"),
        ):
            for number, flows in enumerate(batches, 1):
                uplink.send(flows, position=str(number))
        disk.free()
        services.start()
        with closing(Spool(path)) as spool, Uplink(client, "ward", spool, ordered=True) as uplink:
            assert 0 < int(spool.position) < len(batches)
            for flows in batches[int(spool.position) :]:
                uplink.send(flows, last=flows is batches[-1])
            assert uplink.drain()
        assert list(client.incidents()) == scanned(client.site)


def test_a_full_database_makes_sensors_wait_and_the_ledger_stays_whole(wardwatch, disk, tmp_path, caplog):
    up = Process(tmp_path / "home", "up", database_url=f"sqlite:///{disk.folder}/wardwatch.db")
    with Installation(up.home, up.address) as services, ThreadPoolExecutor() as pool:
        services.callback(up.kill)
        up.start()
        up.wait_until_ready()
        client = services.client("local")
        client.send_flows("before", [port_scan(end=86_400)], ordered=True)
        disk.fill(but=40_000)
        try:
            sending = pool.submit(client.send_flows, "ward", cut(ward(), 20), ordered=True)
            until(lambda: any("its disk is full" in getattr(record, "cause", "") for record in caplog.records))
            assert not sending.done() and next(client.incidents()).packets == 300
        finally:
            disk.free()
        sending.result(300)
        assert list(client.incidents())[1:] == scanned("local")
        wardwatch("ledger", "verify", env=environment(up.home))
        assert any("disk is full" in (line.get("cause") or "") for line in up.logged())


def test_a_file_output_waits_and_then_gets_every_alert(disk, tmp_path, monkeypatch):
    monkeypatch.setattr("wardwatch.outputs.courier.MAX_PAUSE", 1e-9)
    with closing(Database(f"sqlite:///{tmp_path}/test.db")) as database:
        database.migrate()
        store(database, *incidents())
        sender = courier(database, (path := disk.folder / "findings").as_uri())
        disk.fill(but=4096)
        sender.run()
        assert problem(database) == "No space left on device"
        disk.free()
        sender.run()
    lines = path.read_text().splitlines()[-len(incidents()) :]
    assert [json.loads(line)["finding_info"]["uid"] for line in lines] == [incident["id"] for incident in incidents()]
