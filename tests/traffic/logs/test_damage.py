import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.traffic.logs.samples import LOGS, WIRESHARK, read, table
from wardwatch.traffic.readers.logs import recognise
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch_models.errors import InputError
from wardwatch_models.tables import delimited

ALL = LOGS | {"wireshark": WIRESHARK, "flow table": table(LOGS["zeek"]).write_csv()}
PIECES = [
    b"",
    b'"',
    b",",
    b"\t",
    b"\\",
    b"\r",
    b"\0",
    b"\xff",
    b"-",
    b"{",
    b"}",
    b"[",
    b"9" * 25,
    b"e99",
    b"nan",
    b" ",
    b".",
]
edits = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 9), st.sampled_from(PIECES)), min_size=1, max_size=4)


def mutated(content, changes):
    for at, length, piece in changes:
        at = at * len(content) // 1000
        content = content[:at] + piece + content[at + length :]
    return content


def header_and_lines(kind):
    content = ALL[kind].encode()
    start = recognise(content, kind).header_bytes
    return content[:start], [line for line in content[start:].splitlines(keepends=True) if not line.startswith(b"#")]


@pytest.mark.parametrize("kind", ALL)
@settings(max_examples=30)
@given(changes=edits)
def test_a_damaged_line_costs_only_itself(kind, changes):
    header, (first, second, third) = header_and_lines(kind)
    intact, _ = read(ALL[kind])
    records, stats = read(header + first + b"".join([second[:1], mutated(second[1:-1], changes), b"\n"]) + third)
    assert (stats.records_read, stats.records_used) == (3, len(records))
    same = ["time", "src_lo", "dst_lo", "protocol"]
    assert records[same][[0, -1]].tolist() == intact[same][[0, -1]].tolist()


@pytest.mark.parametrize("kind", ALL)
@settings(max_examples=25)
@given(changes=edits)
def test_damage_anywhere_gives_records_or_a_clear_refusal(kind, changes):
    try:
        records, stats = read(mutated(ALL[kind].encode(), changes))
    except InputError as refusal:
        assert str(refusal).startswith("the.log")
    else:
        assert len(records) == stats.records_used <= 3


@pytest.mark.parametrize("kind", ALL)
def test_a_log_cut_off_in_mid_line_gives_what_came_before_and_says_so(kind):
    header, (first, second, third) = header_and_lines(kind)
    records, stats = read(header + first + second + third[:-12])
    assert len(records) == 2
    assert stats.skipped == {"cut off": 1}
    assert "cut off" in stats.warnings[0]


def test_an_overlong_line_is_passed_over(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1 << 18)
    records, stats = read(LOGS["eve"] + "x" * 3 * delimited.LONGEST_LINE + "\n" + LOGS["eve"])
    assert len(records) == 6
    assert stats.skipped == {"broken line of over 1 MiB": 1}


def test_json_that_nests_too_deeply_is_a_broken_line():
    stats = ReadStats()
    log = recognise(LOGS["eve"].encode(), "eve.json")
    assert not list(log.parse(b'{"a":' * 10_000 + b"1" + b"}" * 10_000 + b"\n", stats))
    assert stats.skipped == {"broken line": 1}


@pytest.mark.parametrize(
    ("right", "wrong", "reason"),
    [
        ("40001", "70000", "src_port"),
        ("\t60\t", "\t-60\t", "src_bytes"),
        ("\t60\t", "\tsixty\t", "src_bytes"),
        ("fe80::2", "ward", "dst_ip"),
    ],
)
def test_a_value_that_cannot_be_right_is_named_and_never_wraps_around(right, wrong, reason):
    records, stats = read(LOGS["zeek"].replace(right, wrong))
    assert len(records) == 2
    assert stats.skipped == {f"unreadable {reason}": 1}
    assert reason in stats.warnings[0]
