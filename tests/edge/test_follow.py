import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.outside.zeek import HEADER, probes
from wardwatch.edge import follow
from wardwatch.edge.follow import Follower
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch_models.errors import InputError


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def ports(follower):
    found = []
    for _ in range(4):  # A rotation takes a few looks.
        while (flows := follower.read()) is not None:
            found += flows["dst_port"].tolist()
    return found


@settings(max_examples=25)
@given(
    steps=st.lists(
        st.tuples(st.sampled_from(["grow", "rename", "copytruncate"]), st.booleans(), st.integers(0, 200)), max_size=6
    )
)
def test_every_line_is_read_once_through_rotations_restarts_and_torn_writes(tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("logs") / "conn.log"
    path.write_text(HEADER + probes([1]))
    follower, written = Follower(path, "", ReadStats()), 1
    found = ports(follower)
    for number, (change, restart, tear) in enumerate(steps):
        append(path, probes([written + 1]))
        if change != "grow":
            (shutil.move if change == "rename" else shutil.copy)(path, path.with_name(f"conn.{number}.log"))
            path.write_text(HEADER)
        lines = probes([written + 2, written + 3, written + 4])
        written += 4
        append(path, lines[:tear])
        if restart:
            follower.close()
            follower = Follower(path, follower.position, ReadStats())
        found += ports(follower)
        append(path, lines[tear:])
        found += ports(follower)
    follower.close()
    assert found == list(range(1, written + 1))


def test_it_waits_for_the_header_of_a_new_log(tmp_path):
    path = tmp_path / "conn.log"
    path.touch()
    follower = Follower(path, "", ReadStats())
    for line in HEADER.splitlines(keepends=True):
        assert ports(follower) == []
        append(path, line)
    append(path, probes([7]))
    assert ports(follower) == [7]


def test_an_overlong_line_is_counted_and_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(follow, "BLOCK", 1000)
    path, stats = tmp_path / "conn.log", ReadStats()
    path.write_text(HEADER + probes([1]) + "x" * 3500 + "\n" + probes([2]))
    assert ports(Follower(path, "", stats)) == [1, 2]
    assert stats.skipped.total() == 1


def test_unusable_records_are_reported_at_once_and_once(tmp_path, caplog):
    (path := tmp_path / "conn.log").write_text(HEADER)
    follower = Follower(path, "", ReadStats())
    for _ in range(2):
        append(path, "not a record\n")
        assert ports(follower) == []
        assert caplog.text.count("skipping records") == 1


def test_a_log_without_line_feeds_is_refused_and_not_waited_for(tmp_path):
    (tmp_path / "conn.log").write_text((HEADER + probes([1])).replace("\n", "\r"))
    with pytest.raises(InputError, match="no line feeds"):
        Follower(tmp_path / "conn.log", "", ReadStats()).read()


def test_a_foreign_file_is_refused(tmp_path):
    (tmp_path / "syslog").write_text("Jan 1 kernel: hello\n" * 50)
    with pytest.raises(InputError, match="not a Zeek, Suricata or Argus log"):
        Follower(tmp_path / "syslog", "", ReadStats()).read()
