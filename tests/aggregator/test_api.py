import json
import subprocess
import sys

import pytest

from tests.outside.installation import Installation
from tests.outside.waiting import free_port, until
from wardwatch.aggregator.federations import MAX_RUNNING
from wardwatch.aggregator.gate import LEDGER, Gate
from wardwatch.federation import demo
from wardwatch.federation.site import API
from wardwatch.runtime.errors import DeniedError, ExhaustedError, NotFoundError, PreconditionError, RefusalError
from wardwatch.runtime.host import Host
from wardwatch.runtime.identity import Role
from wardwatch.runtime.settings import Settings
from wardwatch.v1 import aggregator_pb2 as pb
from wardwatch_models.federation.parcel import Parcel

WATCHING, TAKING_PART = {"ListFederations", "ListRounds"}, {"Join", "GetTask", "SendUpdate"}
ALLOWED = {
    Role.SENSOR: set(),
    Role.READER: WATCHING,
    Role.SITE: WATCHING | TAKING_PART,
    Role.ADMIN: set(API.methods_by_name),
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home, address = tmp_path_factory.mktemp("served"), f"127.0.0.1:{free_port()}"
    settings = Settings(home=home, listen=address, probe_listen="127.0.0.1:0", shutdown_seconds=0.5)
    with Host(settings, ["ledger", "aggregator"]) as host, Installation(home, address) as installation:
        until(host.ready.is_set, 120)
        installation.runtime = host.runtime
        yield installation


def create(stub, name, sites=("site-a", "site-b"), public=b"", **terms):
    request = pb.CreateFederationRequest(name=name, sites=sites, terms_json=json.dumps(terms), public_set=public)
    return stub.CreateFederation(request).federation


@pytest.mark.parametrize("role", ALLOWED)
def test_each_role_may_call_only_its_own_methods(served, role):
    stub, denied = served.client(role=role).stub(API), set()
    for method in API.methods_by_name:
        try:
            getattr(stub, method)(getattr(pb, f"{method}Request")())
        except DeniedError:
            denied.add(method)
        except RefusalError as error:
            assert type(error) is RefusalError
    assert set(API.methods_by_name) - denied == ALLOWED[role]


def test_a_federation_is_hidden_from_strangers_and_stopped_only_by_its_owner(served):
    owner, member, stranger = (served.client(site).stub(API) for site in ("site-a", "site-b", "site-z"))
    create(owner, "private")
    assert "private" in [each.name for each in member.ListFederations(pb.ListFederationsRequest()).federations]
    assert not stranger.ListFederations(pb.ListFederationsRequest()).federations
    for method in ("ListRounds", "Join", "GetTask", "StopFederation"):
        with pytest.raises(NotFoundError):
            getattr(stranger, method)(getattr(pb, f"{method}Request")(federation="private"))
    with pytest.raises(DeniedError):
        stranger.ListRounds(pb.ListRoundsRequest(site="site-a", federation="private"))
    with pytest.raises(DeniedError, match="only site-a"):
        member.StopFederation(pb.StopFederationRequest(federation="private"))
    with pytest.raises(NotFoundError, match="has not joined"):
        member.GetTask(pb.GetTaskRequest(federation="private"))


def test_creating_again_is_harmless_but_a_name_is_never_taken_over(served):
    owner, other = served.client().stub(API), served.client().stub(API)
    made = create(owner, "once", rounds=3)
    until(lambda: Gate(served.runtime.peer("ledger", LEDGER)).is_taken("once"))
    assert create(owner, "once", rounds=3) == made
    for stub, changed in ((owner, {"rounds": 4}), (owner, {"rounds": 3, "sites": ("x", "y")}), (other, {"rounds": 3})):
        with pytest.raises(PreconditionError, match="another federation"):
            create(stub, "once", **changed)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"sites": ["alone", "alone"]}, "sites"),
        ({"sites": ["a", "b/c"]}, "sites"),
        ({"rounds": 0}, "rounds"),
        ({"quorum": 3}, "quorum"),
        ({"deadline": float("nan")}, "deadline"),
        ({"exact": True}, "elm"),
        ({"epsilon": 2}, "--public"),
        ({"changes": ["units=many"]}, "units"),
        ({"colour": "red"}, "colour"),
        ({"public": b"rows"}, "damaged"),
        ({"public": Parcel({"agreed": {"size": "large"}}).pack()}, "malformed"),
        ({"public": Parcel({"agreed": {"size": 2**40, "head": 1, "shares": [1]}}).pack()}, "units"),
    ],
)
def test_bad_terms_are_refused_with_the_cause(served, given, cause):
    with pytest.raises(RefusalError, match=cause) as refusal:
        create(served.client().stub(API), "bad", **given)
    assert type(refusal.value) is RefusalError


def test_a_site_runs_a_bounded_number_of_federations(served):
    stub = served.client().stub(API)
    for number in range(MAX_RUNNING):
        create(stub, f"many-{number}")
    with pytest.raises(ExhaustedError, match="stop one"):
        create(stub, "one-more")
    assert len(stub.ListFederations(pb.ListFederationsRequest()).federations) == MAX_RUNNING


def test_a_lost_key_is_replaced_only_after_its_revocation(served):
    client = served.client()
    stub = client.stub(API)
    create(stub, "keys", (client.site, "other"))
    stub.Join(pb.JoinRequest(federation="keys", public_key=b"a" * 32))
    with pytest.raises(PreconditionError, match="revoke"):
        stub.Join(pb.JoinRequest(federation="keys", public_key=b"b" * 32))
    assert stub.RevokeKey(pb.RevokeKeyRequest()).revoked
    assert stub.Join(pb.JoinRequest(federation="keys", public_key=b"b" * 32)).organisation == "local"


def test_the_demonstration_leaves_out_its_poisoned_site_and_plays_once(served):
    stub, asked = served.client("local").stub(API), pb.ListRoundsRequest(federation=demo.NAME)
    demo.play(served.runtime)
    first = stub.ListRounds(asked)
    assert first.federation.state == "finished"
    assert [[each.site for each in closed.left_out] for closed in first.rounds] == [["demo-e"]] * 6
    demo.play(served.runtime)
    assert stub.ListRounds(asked) == first


def test_the_aggregator_needs_nothing_of_the_train_extra():
    loaded = "import sys, wardwatch.aggregator.service, wardwatch.federation.demo; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", loaded], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "sklearn", "scipy", "onnx", "xgboost", "opacus"} & set(modules)
