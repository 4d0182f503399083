import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from itertools import count

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wardwatch.aggregator.gate import Gate
from wardwatch.aggregator.rounds import IN_A_ROW, Rounds
from wardwatch.aggregator.tables import updates
from wardwatch.federation.sandbox import Direct
from wardwatch.federation.site import Journal
from wardwatch.runtime.errors import ExhaustedError, PreconditionError, UnavailableError
from wardwatch.runtime.signing import digest_of
from wardwatch.runtime.tables import now
from wardwatch.v1 import aggregator_pb2 as pb
from wardwatch_models.errors import InputError
from wardwatch_models.federation.coordinator import Update
from wardwatch_models.federation.parcel import Parcel


class Sending:
    def __init__(self, content):
        self.content = content

    def answer(self, shared):
        return Update(self.content(len(shared.weights)), 60)


def finish(run):
    for _ in range(run.terms.rounds + 1):
        run.sandbox.play_round(run.sites)
    return run.sites[0].result


def change_updates(run, site=None, **values):
    with run.sandbox.database.write() as connection:
        chosen = {"federation": run.name} | ({"site": site.name} if site else {})
        connection.execute(updates.update().filter_by(**chosen).values(**values))


def pass_deadline(run):
    change_updates(run, received_at=now() - timedelta(seconds=run.terms.deadline))
    run.tick()


def sent_by(site):
    """Has the site answer the open round, and returns what it sent."""
    requests, stub = [], site.aggregator

    class Watching:
        GetTask = staticmethod(stub.GetTask)

        def SendUpdate(self, request):
            requests.append(request)
            return stub.SendUpdate(request)

    replace(site, aggregator=Watching()).step()
    return requests[0]


def test_every_round_is_on_the_ledger_and_starts_from_the_last(trial):
    run = trial()
    result = finish(run)
    first, second = run.recorded(1), run.recorded(2)
    assert (second.starting_model, second.model) == (first.model, digest_of(result.pack()))
    assert {update.site: update.digest for update in second.updates if update.aggregated} == {
        site.name: digest_of(site.journal.update.content) for site in run.sites
    }
    status = run.status()
    assert (status.federation.state, status.federation.trained) == ("finished", 2)
    assert status.rounds[1].loss < status.rounds[0].loss
    with run.sandbox.database.read() as connection:
        assert not connection.execute(updates.select().filter_by(federation=run.name)).all()


def test_a_round_needs_both_its_quorum_and_its_deadline_and_a_dropped_site_rejoins(trial):
    run = trial()
    run.sites[0].step()
    pass_deadline(run)
    assert not run.status().rounds[0].closed
    run.sites[1].step()
    change_updates(run, received_at=now())
    run.tick()
    assert (run.status().rounds[0].closed, run.status().rounds[0].received) == (False, 2)
    pass_deadline(run)
    assert run.left_out() == {2: "absent"}
    run.sandbox.play_round(run.sites)
    assert run.status().rounds[1].aggregated == 3


def test_late_repeated_and_second_updates_never_count(trial):
    run = trial()
    first, stub = sent_by(run.sites[0]), run.sites[0].aggregator
    stub.SendUpdate(first)
    other = pb.SendUpdateRequest.FromString(first.SerializeToString())
    other.content += b"\0" * 4
    with pytest.raises(PreconditionError, match="another update"):
        stub.SendUpdate(other)
    assert run.status().rounds[0].received == 1
    run.sandbox.play_round(run.sites)
    with pytest.raises(PreconditionError, match="takes no updates"):
        stub.SendUpdate(first)
    first.round = 2  # replayed under a signature for round 1
    stub.SendUpdate(first)
    run.sandbox.play_round(run.sites)
    assert run.left_out(2) == {0: "bad_signature"}


@pytest.mark.parametrize(
    ("reason", "content"),
    [
        ("wrong_shape", lambda size: Parcel(values=np.ones(size - 1, np.float32)).pack()),
        ("not_finite", lambda size: Parcel(values=np.full(size, np.nan, np.float32)).pack()),
        ("outsized", lambda size: Parcel(values=np.full(size, 3e38, np.float32)).pack()),
        ("malformed", lambda size: b"\x80\x04not a parcel"),
    ],
)
def test_an_unsound_update_is_left_out_with_the_reason(trial, reason, content):
    run = trial(rounds=1)
    run.sites[2].participant = Sending(content)
    assert np.abs(finish(run).weights).max() < 1
    assert run.left_out() == {2: reason}


def test_an_oversized_update_is_refused_at_once_and_recorded(trial):
    run = trial()
    run.sites[2].participant = Sending(lambda size: bytes(100 * size))
    with pytest.raises(ExhaustedError, match="may have"):
        run.sites[2].step()
    run.sandbox.play_round(run.sites)
    assert run.left_out() == {2: "oversized"}


@pytest.mark.parametrize("reason", ["digest_mismatch", "bad_signature", "revoked"])
def test_what_the_ledger_refuses_is_not_aggregated(trial, reason):
    run, without = trial(rounds=1), trial(rounds=1)
    if reason == "bad_signature":
        run.sites[2].key = Ed25519PrivateKey.generate()
    for site in run.sites + without.sites[:2]:
        site.step()
    if reason == "digest_mismatch":
        change_updates(run, run.sites[2], content=run.sites[1].journal.update.content)
    if reason == "revoked":
        assert Direct(run.sandbox.api).RevokeKey(pb.RevokeKeyRequest(site=run.sites[2].name)).revoked
    pass_deadline(without)
    assert run.left_out() == {2: reason}
    assert run.recorded().model == without.recorded().model


def test_a_federation_fails_after_rounds_without_a_quorum_of_sound_updates(trial):
    run = trial()
    for site in run.sites[1:]:
        site.participant = Sending(lambda size: b"")
    for _ in range(IN_A_ROW):
        run.sandbox.play_round(run.sites)
    assert (run.recorded(IN_A_ROW).model, run.sites[0].journal.made) == ("", 1)
    with pytest.raises(InputError, match="2 malformed"):
        run.sites[0].step()


@pytest.mark.parametrize("trained", [0, 1])
def test_stopping_leaves_the_model_so_far(trial, trained):
    run = trial(rounds=5)
    for _ in range(trained):
        run.sandbox.play_round(run.sites)
    Direct(run.sandbox.api).StopFederation(pb.StopFederationRequest(site=run.name, federation=run.name))
    run.tick()
    assert run.status().federation.state == ("finished" if trained else "failed")
    assert (run.recorded(trained + 1).closed, run.recorded(trained + 1).model) == (True, "")


def test_an_aggregator_that_dies_around_any_ledger_call_resumes_to_the_same_model(trial):
    expected = finish(trial()).weights
    run, calls, deaths = trial(), count(), set()

    class Dying:
        """Dies once before each call takes effect, and once after."""

        def __getattr__(self, method):
            def call(request, timeout=None):
                for moment in ("before", "after"):
                    if (key := (method, getattr(request, "round", 0), moment)) not in deaths:
                        deaths.add(key)
                        raise UnavailableError("killed")
                    reply = getattr(run.sandbox.ledger, method)(request)
                return reply

            return call

    while run.sites[0].result is None:
        assert next(calls) < 100
        for site in run.sites:
            site.step()
        try:
            Rounds(run.sandbox.database, Gate(Dying())).tick()
        except UnavailableError:
            continue
    assert len(deaths) >= 18
    assert np.array_equal(run.sites[0].result.weights, expected)
    assert [each.aggregated for each in run.status().rounds] == [3, 3]


def test_two_replicas_side_by_side_give_the_result_of_one(trial):
    expected = finish(trial(rounds=5)).weights
    run, done = trial(rounds=5), threading.Event()

    def replica():
        rounds = Rounds(run.sandbox.database, Gate(run.sandbox.ledger))
        while not done.wait(0.002):
            rounds.tick()

    with ThreadPoolExecutor(5) as pool:
        replicas = [pool.submit(replica) for _ in range(2)]

        def keep_up():
            assert not any(each.done() for each in replicas), [each.exception(0) for each in replicas if each.done()]

        try:
            results = list(pool.map(lambda site: site.run(keep_up), run.sites))
        finally:
            done.set()
    assert all(np.array_equal(result.weights, expected) for result in results)
    assert [each.aggregated for each in run.status().rounds] == [3] * 5


def test_a_restarted_site_sends_the_same_bytes_and_keeps_to_its_budget(trial, tmp_path):
    run = trial(rounds=2, epsilon=1)
    site = run.sites[0]
    task = site.aggregator.GetTask(pb.GetTaskRequest(federation=run.name))
    noisy = Update(Parcel(values=np.random.default_rng().normal(0, 0.01, 192).astype(np.float32)).pack(), 60)
    Journal(tmp_path / "journal", made=1).keep(digest_of(task.model), noisy)
    site.journal = Journal(tmp_path / "journal")
    assert sent_by(site).content == noisy.content
    run.sandbox.play_round(run.sites)
    with pytest.raises(InputError, match="more than the privacy budget"):
        site.step()
