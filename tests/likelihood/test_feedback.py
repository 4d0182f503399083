"""From an analyst's verdict to a bundle that has learned it."""

import numpy as np
import pytest

from tests.outside.attacks import INSIDER, OUTSIDER, guessing, port_scan, together
from tests.outside.installation import environment
from tests.outside.traffic import Call, cut, scanned, ward
from tests.scanning.test_adapt import habit
from tests.traffic.packets import EPOCH, flows_of
from wardwatch import feedback
from wardwatch.categories import CLASSES
from wardwatch.traffic.model import TrafficModel
from wardwatch.training.adaptation import survey
from wardwatch.training.verdicts import read_verdicts
from wardwatch.v1 import incidents_pb2, verdicts_pb2
from wardwatch_models.errors import InputError
from wardwatch_models.settings import ALERTING


def close(client, incident, verdict):
    request = incidents_pb2.TriageIncidentRequest(id=incident.id, verdict=verdict, comment="Bed 4")
    client.stub(*incidents_pb2.DESCRIPTOR.services_by_name.values()).TriageIncident(request)


def export(client, path):
    stub = client.stub(*verdicts_pb2.DESCRIPTOR.services_by_name.values())
    path.write_text("\r\n".join(stub.ListVerdicts(verdicts_pb2.ListVerdictsRequest()).verdicts), "utf-8-sig")
    return read_verdicts(path)


def test_a_verdict_carries_the_rows_that_raised_its_incident(services, admin, tmp_path):
    admin.send_flows("attacks", cut(together(guessing(end=EPOCH), port_scan(end=EPOCH + 9)), 7), ordered=True)
    assert export(admin, tmp_path / "verdicts") == []
    guess, scan = admin.incidents()
    close(admin, guess, "false_positive")
    close(admin, scan, "true_positive")
    verdicts = {verdict.category: verdict for verdict in export(admin, tmp_path / "verdicts")}
    assert (verdicts["brute_force"].label, verdicts["recon"].label) == (0, CLASSES.index("recon"))
    assert len(verdicts["brute_force"].rows) == feedback.MAX_ROWS
    for category, verdict in verdicts.items():
        assert set(TrafficModel.load().bundle.score(verdict.rows).argmax(1)) == {CLASSES.index(category)}
    assert "Bed 4" not in (tmp_path / "verdicts").read_text()
    assert export(services.client(), tmp_path / "others") == []


def test_what_comes_after_a_verdict_is_not_taught(admin, tmp_path):
    call, parts = Call(admin), cut(guessing(sessions=240), 4)
    call.send(1, parts[0])
    close(admin, *admin.incidents(), "false_positive")
    [before] = export(admin, tmp_path / "verdicts")
    call.send_rest(parts, 1)
    assert np.array_equal(export(admin, tmp_path / "verdicts")[0].rows, before.rows)


@pytest.mark.parametrize("services", ["sqlite"], indirect=True)
def test_a_confirmed_attack_in_a_capture_is_not_learned_as_ordinary(admin, tmp_path):
    flows = together(flows_of(*habit(EPOCH - 9000))[:3], guessing(OUTSIDER, EPOCH), port_scan(INSIDER, end=EPOCH + 9))
    admin.send_flows("attacks", [flows], ordered=True)
    close(admin, next(one for one in admin.incidents() if one.category == "recon"), "true_positive")
    bundle = TrafficModel.load().bundle
    for verdicts, learned in (([], {"brute_force", "recon"}), (export(admin, tmp_path / "verdicts"), {"brute_force"})):
        rows, warned = survey([flows], 0, verdicts)
        shares = bundle.score(np.unique(rows, axis=0))
        assert {CLASSES[n] for n in shares[bundle.attack_likelihood(shares) >= ALERTING].argmax(1)} == learned
        assert {incident.category for incident in warned} == learned


@pytest.mark.parametrize("line", ["[]", "{", '{"format": 1}', '{"format": 2}', "[" * 100_000, "x" * (2 << 20)], ids=len)
def test_a_line_that_is_no_verdict_is_refused_by_number(tmp_path, line):
    (tmp_path / "verdicts").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match="line 2"):
        read_verdicts(tmp_path / "verdicts")


def test_rows_that_expand_past_the_limit_are_refused():
    rows = np.ones((feedback.MAX_ROWS + 1, *feedback.to_rows(feedback.from_rows(np.zeros(0))).shape[1:]))
    assert len(feedback.to_rows(feedback.from_rows(rows[1:]))) == feedback.MAX_ROWS
    with pytest.raises(ValueError):
        feedback.to_rows(feedback.from_rows(rows))


@pytest.mark.slow
@pytest.mark.parametrize("services", ["sqlite"], indirect=True)
def test_a_false_alarm_goes_away_and_true_attacks_are_still_found(wardwatch, admin, tmp_path):
    def run(*arguments):
        return wardwatch(*arguments, env=environment(tmp_path, credentials=admin.credentials.folder), cwd=tmp_path)

    def alerts(name, flows):
        before = {incident.id for incident in admin.incidents()}
        admin.send_flows(name, [flows], ordered=True)
        return [incident for incident in admin.incidents("medium") if incident.id not in before]

    monday, tuesday = EPOCH, EPOCH + 86_400
    [relay] = alerts("monday", flows_of(*habit(monday)))
    close(admin, relay, "false_positive")
    run("verdicts", "--out", "verdicts.jsonl")
    assert "warning" not in run("adapt", "--verdicts", "verdicts.jsonl", "--out", "ours.bundle", "--scenes", 400).stderr
    run("models", "push", "ours.bundle", "--promote")

    assert alerts("tuesday", flows_of(*habit(tuesday))) == []
    assert [one.category for one in alerts("guessing", guessing(end=tuesday + 9000))] == [relay.category]
    alerts("ward", ward())  # So few scenes make a less certain bundle; bench/feedback.py measures a full one.
    assert {one.category for one in admin.incidents()} >= {one.category for one in scanned("any")}
