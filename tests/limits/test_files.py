"""Each stated limit on a file, just below and just above, through the commands and under caps on memory and time."""

import gzip
import io
import struct
import subprocess
import sys
import zipfile

import polars as pl
import pytest

from tests.fuzz.targets import table_bundle
from tests.traffic.logs.samples import EVE_RECORDS, LOGS, json_lines
from tests.traffic.packets import block, dialogue, ethernet, ipv4, pcap, pcapng, udp
from wardwatch.traffic.model import SHIPPED
from wardwatch_models import archive

pytestmark = pytest.mark.slow

MIB = 1 << 20
NOTE = b"#" * 999 + b"\n"
FRAMES = dialogue((True, b"question"))
ZEEK, EVE, TABLE = LOGS["zeek"].encode(), LOGS["eve"].encode(), b"flag,delay\nok,0.5\n"
# A child's peak memory starts at its parent's, so a small process stands between.
WATCHER = """
import resource, subprocess, sys
print(subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def capped(*arguments):
    """The exit status and the messages. The processor's time is capped, which a busy machine does not stretch."""
    command = ["prlimit", "--cpu=90", f"--data={6 << 30}", sys.executable, "-m", "wardwatch", *map(str, arguments)]
    outcome = subprocess.run([sys.executable, "-c", WATCHER, *command], capture_output=True, text=True, check=True)
    status, kib = map(int, outcome.stdout.split())
    assert kib < 1 << 20
    assert "Traceback" not in outcome.stderr
    return status, outcome.stderr


def bomb(head, filler, mib=1024, tail=b""):
    """Expands about a thousandfold."""
    return gzip.compress(head) + gzip.compress(filler * (16 * MIB // len(filler))) * (mib // 16) + gzip.compress(tail)


def with_record_of(size):
    return pcap(FRAMES) + struct.pack("<IIII", 0, 0, size - 16, size - 16) + FRAMES[0].ljust(size - 16, b"\0")


def with_interfaces(count):
    return pcapng(FRAMES) + block(1, struct.pack("<HxxI", 1, 0)) * (count - 1) + pcapng(FRAMES)[len(pcapng([])) :]


def with_tags(count):
    return pcap([*FRAMES, ethernet(b"\x00\x05\x81\x00" * (count - 1) + b"\x00\x05\x08\x00" + ipv4(udp(), 17), 0x8100)])


def with_event(**more):
    return EVE + json_lines([EVE_RECORDS[0] | more]).encode()


def nested(depth):
    return [nested(depth - 1)] if depth else 0


SCANNED = {
    "a record of 16 MiB": (lambda: with_record_of(16 * MIB), 0, "Read 5 records."),
    "a longer record": (lambda: with_record_of(16 * MIB + 1), 0, "1 damaged record"),
    "4,096 interfaces": (lambda: with_interfaces(4096), 0, "Read 8 records."),
    "more interfaces": (lambda: with_interfaces(4097), 0, "1 damaged record"),
    "24 headers": (lambda: with_tags(22), 0, "Read 5 records."),
    "more headers": (lambda: with_tags(25), 0, "Read 5 records; skipped: 1"),
    "a line of 1 MiB": (lambda: with_event(note="x" * (MIB - 1000)), 0, "Read 4 records."),
    "a line of 1 GiB": (lambda: bomb(EVE, b"x", tail=b"\n" + EVE), 0, "7 records; skipped: 1 broken line of over 1"),
    "JSON 64 deep": (lambda: with_event(note=nested(63)), 0, "Read 4 records."),
    "deeper JSON": (lambda: with_event(note=nested(64)), 0, "skipped: 1 broken line"),
    "a header within 256 KiB": (lambda: NOTE * 250 + ZEEK, 0, "Read 3 records."),
    "a later header": (lambda: NOTE * 270 + ZEEK, 2, "Zeek"),
    "4 GiB of zeros": (lambda: bomb(b"", b"\0", 4096), 2, "not a capture"),
    "a capture of empty frames": (lambda: bomb(pcap(FRAMES), b"\0", 256), 0, "16,777,216"),
    "a log of empty lines": (lambda: bomb(ZEEK, b"\n", 256), 0, "Read 3 records."),
    "a log of empty objects": (lambda: bomb(EVE, b"{ }\n", 16), 0, "4,194,304 other event"),
    "a log of one record, repeated": (lambda: bomb(ZEEK, ZEEK.splitlines(True)[4], 128), 0, "Read 1,"),
}


@pytest.mark.parametrize("case", SCANNED)
def test_scan(case, tmp_path):
    content, status, message = SCANNED[case]
    (tmp_path / "input").write_bytes(content())
    outcome = capped("scan", tmp_path / "input")
    assert outcome[0] == status
    assert message in outcome[1]


def with_columns(count):
    return b"flag,delay," + ",".join(f"c{n}" for n in range(count - 2)).encode() + b"\nok,1" + b",0" * (count - 2)


def workbook_of(mib):
    content = io.BytesIO()
    with (
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        for _ in range(mib):
            sheet.write(bytes(MIB))
    return content.getvalue()


def parquet_of(rows):
    content = io.BytesIO()
    pl.select(flag=pl.repeat("ok", rows), delay=0.5).write_parquet(content)
    return content.getvalue()


PREDICTED = {
    "10,000 columns": (lambda: with_columns(10_000), 0, "1 "),
    "more columns": (lambda: with_columns(10_001), 2, "at most 10,000"),
    "a line of 1 MiB": (lambda: TABLE + b"x" * (MIB - 10) + b",1\n", 0, "2 "),
    "a line of 1 GiB": (lambda: bomb(TABLE, b"x"), 2, "longer than 1 MiB"),
    "a quote that 1 GiB does not close": (lambda: bomb(TABLE + b'"', b"x" * 15 + b"\n"), 2, "not closed"),
    "256 MiB of empty lines": (lambda: bomb(TABLE, b"\n", 256), 0, "1 "),
    "a workbook of over 1 GiB": (lambda: workbook_of(1025), 2, "more than 1024 MiB"),
    "a tiny Parquet file of many rows": (lambda: parquet_of(2_000_000), 0, "2,000,000 "),
}


@pytest.mark.parametrize("case", PREDICTED)
def test_predict(case, tmp_path):
    content, status, message = PREDICTED[case]
    (tmp_path / "input").write_bytes(content())
    table_bundle().save(tmp_path / "model")
    outcome = capped("predict", tmp_path / "input", "--model", tmp_path / "model", "--out", tmp_path / "out.csv")
    assert outcome[0] == status
    assert message in outcome[1]
    assert (tmp_path / "out.csv").exists() == (status == 0)


def shipped_with(extras):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        for name, member in (archive.unpack(SHIPPED.read_bytes()) | extras).items():
            bundle.writestr(name, member)
    return content.getvalue()


MODELS = {
    "64 members": (lambda: {f"extra/{n}": b"" for n in range(58)}, 0, "Read 4 records."),
    "more members": (lambda: {f"extra/{n}": b"" for n in range(59)}, 2, "more than 64 members"),
    "250 MiB": (lambda: {"extra/large": bytes(250 * MIB)}, 0, "Read 4 records."),
    "more": (lambda: {"extra/large": bytes(256 * MIB)}, 2, "more than 256 MiB"),
    "8 million JSON values": (lambda: {"metrics.json": b'{"x":[%b0]}' % (b"{}," * 3_900_000)}, 0, "Read 4 records."),
    "more values": (lambda: {"metrics.json": b'{"x":[%b0]}' % (b"{}," * 4_000_000)}, 2, "8,000,000 values"),
    "endless nesting": (lambda: {"metrics.json": b"[" * MIB}, 2, "malformed"),
}


@pytest.mark.parametrize("case", MODELS)
def test_model(case, tmp_path):
    extras, status, message = MODELS[case]
    (tmp_path / "model").write_bytes(shipped_with(extras()))
    (tmp_path / "input").write_bytes(pcap(FRAMES))
    outcome = capped("scan", tmp_path / "input", "--model", tmp_path / "model")
    assert outcome[0] == status
    assert message in outcome[1]
