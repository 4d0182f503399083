"""Incidents depend on the traffic alone: not on batches, checkpoints or how large an attack grows."""

from dataclasses import replace

import numpy as np
import pytest

from tests.traffic.packets import CLIENT, EPOCH, SERVER, flows_of, frame, tcp
from wardwatch.incident import Severity
from wardwatch.knowledge.explanation import explain
from wardwatch.likelihood import parties
from wardwatch.likelihood.cases import Case, fold
from wardwatch.scanning import scan
from wardwatch.traffic.behaviour.exchange import CONTACT
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.records import FLOW, SYN, join
from wardwatch.traffic.simulator.captures import simulate
from wardwatch.traffic.watcher import Watcher
from wardwatch_models.errors import InputError


@pytest.fixture(scope="module")
def model():
    return TrafficModel.load()


@pytest.fixture(scope="module")
def flows():
    return join(list(simulate(10, 8, ["all"], seed=4).flows()), FLOW)


def port_scan(start):
    return flows_of(
        [frame(tcp(SYN, dport=port, seq=int(start)), 6) for port in range(1, 301)], start + np.arange(300) / 100
    )


def watch(batches, model, restart=False):
    watcher, cases = Watcher(), {}
    for number, batch in enumerate(batches, 1):
        found = watcher.observe(batch, model.gate, close=number == len(batches))
        fold(cases, watcher.attribute(found, model.bundle.score(found.values)), model.bundle.id)
        if restart:
            watcher = Watcher.from_bytes(watcher.to_bytes())
            cases = {key: Case.from_bytes(case.to_bytes()) for key, case in cases.items()}
    return list(cases.values())


@pytest.mark.parametrize("pieces", [7, 400])
def test_batches_do_not_matter(flows, model, pieces):
    cuts = np.sort(np.random.default_rng(pieces).integers(1, len(flows), pieces))
    whole = scan([flows], model)
    assert len(whole) > 10
    assert scan(np.split(flows, cuts), model) == whole


def test_checkpoints_do_not_matter(flows, model):
    cases = watch(np.array_split(flows, 12), model, restart=True)
    assert sorted((explain(c, model.bundle, "local") for c in cases), key=lambda i: (i.first_seen, i.id)) == scan(
        [flows], model
    )


def test_a_checkpoint_is_not_taken_for_something_else():
    with pytest.raises(InputError, match="behaviour checkpoint"):
        Case.from_bytes(Watcher().to_bytes())


def test_an_id_follows_from_site_and_content_and_survives_growth(model):
    (early,), (whole,), (elsewhere,) = (
        scan([port_scan(EPOCH)[:n]], model, s) for n, s in ((150, "a"), (300, "a"), (300, "b"))
    )
    assert early.id == whole.id != elsewhere.id
    assert (early.packets, whole.packets) == (150, 300)


def test_an_attack_that_returns_the_next_day_is_another_incident(model):
    first, second = scan([port_scan(EPOCH), port_scan(EPOCH + 86_400)], model)
    assert first.id != second.id and first.packets == second.packets == 300


def test_severity_follows_likelihood_and_the_target(model):
    (case,) = watch([port_scan(EPOCH)], model)
    severities = [
        explain(replace(case, likelihood=likelihood), model.bundle, "a", {vital: "critical"}).severity
        for likelihood, vital in ((0.899, SERVER), (0.9, CLIENT), (0.9, SERVER))
    ]
    assert severities == [Severity.LOW, Severity.MEDIUM, Severity.HIGH]


def test_what_no_class_explains_is_an_anomaly(model):
    (case,) = watch([port_scan(EPOCH)], model)
    incident = explain(replace(case, votes=np.ones_like(case.votes)), model.bundle, "a")
    assert (incident.category, incident.techniques) == ("anomaly", [])


def test_a_new_device_is_said_to_be_still_learned_and_a_known_one_has_its_own_baseline(model):
    routine = flows_of([frame(b"\x9c\x40\x00\x7b\x00\x09\x00\x00x", 17)] * 100, EPOCH - 1000 + 10 * np.arange(100))
    (new,), (known,) = scan([port_scan(EPOCH)], model), scan([routine, port_scan(EPOCH)], model)
    assert "still being learned" in new.evidence[0].text
    assert "for this device" in known.evidence[0].text


def test_a_crowd_past_the_bound_is_counted_closely_in_any_order():
    contacts = np.zeros(1_000_000, CONTACT)
    contacts["src_lo"] = np.arange(len(contacts))
    results = []
    for batches in (np.array_split(contacts, 3), np.array_split(contacts[::-1].copy(), 5)):
        crowd = np.zeros(0, parties.PARTY)
        for batch in batches:
            crowd = parties.added(crowd, batch, "src")
        results.append((len(crowd), parties.count(crowd)))
    assert results[0] == results[1] == (parties.MAX_PARTIES, pytest.approx(1_000_000, rel=0.01))
