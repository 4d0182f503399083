from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.browser import HOSTILE, fits_a_phone
from wardwatch.categories import FAMILIES
from wardwatch.incident import Evidence, Incident, Party, Severity
from wardwatch.report import write_report
from wardwatch.report.timeline import Timeline
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch_models.pages.attack import technique_name


def at(seconds):
    return datetime(2026, 3, 1, 10, tzinfo=UTC) + timedelta(seconds=seconds)


SCAN = Incident(
    "a1", "local", "recon", Severity.MEDIUM, 0.997, at(100), at(199), 2011, [Party("10.0.0.9", "02:00:00:00:00:09")], 1,
    [Party("10.0.0.20", None)], 1, [22, 80], "10.0.0.9 scanned 1,000 ports on 10.0.0.20.",
    [Evidence("ports", 1000, 2, "It tried 1,000 ports.")], ["T1046"], "sha256:ab",
)  # fmt: skip
FLOOD = replace(
    SCAN,
    id="b2",
    category="ddos",
    severity=Severity.CRITICAL,
    first_seen=at(300),
    last_seen=at(300),
    source_count=40_000,
)
ACTIVITY = [(at(second), 50) for second in range(400)]


@pytest.fixture
def report(show, tmp_path):
    def opened(incidents, activity=ACTIVITY, stats=None, sources=("ward.pcap",)):
        write_report(tmp_path / "r.html", incidents, stats or ReadStats(20_000), list(sources), activity, "sha256:ab")
        return show((tmp_path / "r.html").read_text(encoding="utf-8"))

    return opened


def test_the_worst_incident_comes_first_and_each_says_who_whom_what_and_why(report):
    page = report([SCAN, FLOOD])
    assert page.inner_text("h1") == "2 incidents need attention"
    flood, scan = page.locator("article").all_inner_texts()
    assert "and 39,999 more" in flood
    for fact in (
        "10.0.0.9",
        "02:00:00:00:00:09",
        "10.0.0.20",
        "22, 80",
        "99 seconds",
        "T1046 Network Service Discovery",
    ):
        assert fact in scan
    assert page.locator("#incident-2 .evidence td").all_inner_texts()[:3] == ["It tried 1,000 ports.", "1,000", "2"]
    assert fits_a_phone(page)


def test_an_incident_lies_over_its_packets_and_leads_to_its_details(report):
    page = report([SCAN])
    span, bars = page.locator("#timeline .span"), page.locator("#timeline .packets")
    first, last, box = bars.first.bounding_box(), bars.last.bounding_box(), span.bounding_box()
    axis = last["x"] + last["width"] - first["x"]
    assert ((box["x"] - first["x"]) / axis, box["width"] / axis) == pytest.approx((0.25, 0.25), abs=0.01)
    span.click()
    assert page.locator("article:target").count() == 1


def test_a_quiet_scan_is_told_from_one_that_read_nothing(report):
    assert report([]).inner_text("h1") == "No incidents found"
    assert report([replace(SCAN, severity=Severity.LOW)]).inner_text("h1") == "No alerts; 1 incident worth a look"
    page = report([], [], ReadStats(0, Counter({"dns event": 7})))
    assert page.inner_text("h1") == "There was no traffic to judge"
    assert "7: dns event" in page.inner_text("main")


def test_text_from_the_input_stays_text(report):
    party = [Party(HOSTILE, HOSTILE)]
    texts = dict.fromkeys(("id", "category", "summary"), HOSTILE)
    incident = replace(
        SCAN, **texts, sources=party, evidence=[Evidence("f", 0, 0, HOSTILE)], techniques=[HOSTILE, "javascript:1"]
    )
    page = report(
        [incident] * 2, stats=ReadStats(1, Counter({HOSTILE: 1}), [HOSTILE]), sources=[HOSTILE, "\udcff.pcap"]
    )
    assert page.inner_text("article > p") == page.inner_text(".warnings li") == HOSTILE
    assert page.locator("a:not([href^='#'])").count() == 0


def test_incidents_past_the_limit_are_still_counted(report, monkeypatch):
    monkeypatch.setattr("wardwatch.report.DETAILED", 3)
    page = report([SCAN] * 3 + [FLOOD])
    assert page.locator("article").count() == 3
    assert "3 most severe of 4" in page.inner_text("main")
    assert "b2" in page.inner_text("#incident-1")


def test_a_jump_of_years_is_cut_out_of_the_axis():
    jump = 3 * 365 * 86_400
    timeline = Timeline(ACTIVITY + [(time + timedelta(seconds=jump), count) for time, count in ACTIVITY], [SCAN])
    assert [seconds for _, _, seconds in timeline.cuts()] == [jump - 400]
    assert timeline.span(SCAN)[1] == pytest.approx(0.49 / 4)
    assert [day for _, _, day in timeline.ticks() if day] == ["2026-03-01", "2029-02-28"]


@given(st.lists(st.integers(-(10**9), 10**9) | st.integers(0, 500), unique=True))
def test_everything_falls_on_the_axis(seconds):
    timeline = Timeline([(at(second), 1) for second in sorted(seconds)], [SCAN])
    for left, width, *_ in (*timeline.bars(), *timeline.cuts(), timeline.span(SCAN)):
        assert 0 <= left <= left + width <= 1.0001
    assert 1 <= len(timeline.ticks()) <= 12


def test_every_technique_that_a_scan_cites_has_a_name():
    assert all(technique_name(technique) for family in FAMILIES for technique in family.techniques.values())
