import gzip
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.traffic.packets import EPOCH, block, dialogue, frame, packets_of, pcap, pcapng, same, udp
from wardwatch.traffic.readers.source import read_records
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import PACKET, SECOND, join
from wardwatch_models.errors import InputError

FRAMES = dialogue((True, b"question"), (False, b"answer"))


def read(path):
    stats = ReadStats()
    return join(list(read_records(path, stats)), PACKET), stats


@pytest.mark.parametrize("container", [pcap, pcapng])
def test_a_cut_off_file_gives_what_came_before_and_says_so(container):
    stats = ReadStats()
    assert len(packets_of(container(FRAMES)[:-9], stats)) == 4
    assert (stats.records_read, stats.skipped) == (5, {"cut off record": 1})
    assert "cut off" in stats.warnings[0]


def test_an_absurd_record_length_ends_the_file_with_a_warning():
    stats = ReadStats()
    assert len(packets_of(pcap(FRAMES) + struct.pack("<IIII", 0, 0, 2**31, 2**31) + bytes(99), stats)) == 5
    assert "damaged" in stats.warnings[0]


@pytest.mark.parametrize(
    ("options", "ticks", "nanoseconds"),
    [
        (b"\x09\x00\x01\x00\x09\0\0\0", EPOCH * SECOND + 7, EPOCH * SECOND + 7),
        (b"\x09\x00\x01\x00\x8a\0\0\0", EPOCH * 1024 + 512, EPOCH * SECOND + SECOND // 2),
        (b"\x0e\x00\x08\x00" + struct.pack("<q", EPOCH), 10**6, (EPOCH + 1) * SECOND),
        (b"", 2**64 - 1, 0),
    ],
    ids=["nanoseconds", "binary", "offset", "absurd"],
)
def test_pcapng_times_follow_their_interface(options, ticks, nanoseconds):
    assert packets_of(pcapng(FRAMES[:1], options, ticks))["time"].tolist() == [nanoseconds]


def test_records_larger_than_one_read_are_whole():
    frames = [frame(udp(bytes(60_000)), 17)] * 150
    assert len(packets_of(pcapng(frames[:1]) + block(0xBAD, bytes(9 << 20)) + pcapng(frames))) == 151


def test_gzip_is_told_by_content(tmp_path):
    (tmp_path / "a.bin").write_bytes(gzip.compress(pcap(FRAMES)))
    assert same(read(tmp_path / "a.bin")[0], packets_of(pcap(FRAMES)))


def test_cut_off_gzip_gives_what_came_before(tmp_path):
    content = gzip.compress(pcap([frame(udp(str(n).encode()), 17) for n in range(3000)]))
    (tmp_path / "a.gz").write_bytes(content[: len(content) // 2])
    packets, stats = read(tmp_path / "a.gz")
    assert 1000 < len(packets) < 2000
    assert any("gzip data is cut off" in warning for warning in stats.warnings)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (gzip.compress(b""), "is empty"),
        (b"\x1f\x8bnot gzip at all", "gzip data is damaged"),
        (pcap([])[:10], "ends inside its pcap header"),
        (b"\n\r\r\n" + bytes(40), "damaged before its first packet"),
        (pcap(FRAMES, link=253), "link type 253 is not supported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_are_refused_by_cause(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a")


@settings(max_examples=600)
@given(
    st.sampled_from([pcap, pcapng]),
    st.lists(st.tuples(st.integers(4, 600), st.integers(0, 255)), min_size=1, max_size=5),
)
def test_a_mutated_file_is_accounted_for_or_refused(container, changes):
    content, stats = bytearray(container(FRAMES)), ReadStats()
    for at, value in changes:
        content[max(4, at % len(content))] = value
    try:
        packets = packets_of(bytes(content), stats)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert len(packets) == stats.records_used <= stats.records_read <= len(content) // 12
        assert (packets["time"] >= 0).all()
