import time
from contextlib import closing
from datetime import timedelta

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

from tests.outside.installation import Embedded, Installation
from tests.outside.traffic import Call, cut, scanned, ward
from tests.outside.waiting import until
from wardwatch.client import Client, enrol
from wardwatch.runtime.channel import OPTIONS, Channel, Stub
from wardwatch.runtime.errors import (
    DeniedError,
    NotFoundError,
    PreconditionError,
    RefusalError,
    UnauthenticatedError,
    UnavailableError,
)
from wardwatch.runtime.identity import Role
from wardwatch.runtime.tokens import Token
from wardwatch.v1 import incidents_pb2
from wardwatch_models.errors import InputError

INCIDENTS = incidents_pb2.DESCRIPTOR.services_by_name["IncidentService"]
READER = {"ListIncidents", "GetIncident", "WatchIncidents", "ScoreRecords", "ListDevices", "ListBundles", "Renew"}
ADMIN = {"SetCriticality", "PushBundle", "PromoteBundle", "RollBack", "CreateToken", "ListMembers", "Revoke"}
READER |= {"GetDevice", "CountDevices", "ListServers", "ListSensors"}
READER |= {"ListAllowances", "ListOutputs", "ListBlocks", "GetBlock", "GetBlockPolicy"}
ADMIN |= {"TriageIncident", "UpdateDevices", "RetireSensor", "ListVerdicts", "AddAllowances", "RemoveAllowance"}
ADMIN |= {"ProposeBlock", "ApproveBlock", "UndoBlock", "LiftAllBlocks", "UpdateBlockPolicy"}
ALLOWED = {
    Role.TOKEN: {"Enrol"},
    Role.SITE: {"Renew"},
    Role.SENSOR: {"SendFlows", "SyncBlocks", "Renew"},
    Role.READER: READER,
    Role.ADMIN: READER | ADMIN | {"SendFlows", "SyncBlocks"},
}


def methods(services):
    apis = [api for service in services.host.runtime.services.values() for api in service.apis]
    return [method for api in apis for method in api.descriptor.methods]


def is_denied(client, method, **fields):
    request = GetMessageClass(method.input_type)(**fields)
    call = getattr(client.stub(method.containing_service), method.name)
    if method.name == "WatchIncidents":
        request.cursor = 2**62  # refused, but only after the caller has been checked
    try:
        reply = call(iter([request]) if method.client_streaming else request)
        if method.server_streaming:
            next(reply)
    except RefusalError as error:
        return isinstance(error, DeniedError)
    return False


@pytest.mark.parametrize("role", ALLOWED)
def test_each_role_may_call_its_own_methods_and_no_other(services, role):
    client = services.client(role=role)
    assert {method.name for method in methods(services) if not is_denied(client, method)} == ALLOWED[role]


def test_no_method_acts_for_another_site(services, admin):
    named = [method for method in methods(services) if "site" in method.input_type.fields_by_name]
    assert len(named) > 10
    assert [method.name for method in named if not is_denied(admin, method, site="elsewhere")] == []


def test_one_site_sees_nothing_of_another(services, admin):
    admin.send_flows("ward", [ward()], ordered=True)
    admin.create_token("pump-room", "sensor")
    other = services.client()
    assert [list(other.incidents()), list(other.devices()), other.members()] == [[], [], []]
    with pytest.raises(NotFoundError):
        other.incident(next(admin.incidents()).id)
    with pytest.raises(NotFoundError):
        other.revoke("pump-room")
    assert not Call(other).send(1, ward()[:5]).finished


def test_a_caller_needs_a_certificate_from_this_authority(services, admin, tmp_path):
    own = admin.credentials.read()
    foreign = Installation(tmp_path, services.address).credentials(admin.site).read()
    for pems in (foreign._replace(authority=own.authority), own._replace(key=None, certificate=None)):
        with closing(Channel(services.address, pems)) as channel, pytest.raises(UnavailableError):
            Stub(channel, INCIDENTS).ListIncidents(incidents_pb2.ListIncidentsRequest())
    with grpc.insecure_channel(services.address, OPTIONS[1:]) as channel, pytest.raises(grpc.RpcError) as refusal:
        channel.unary_unary("/wardwatch.v1.IncidentService/ListIncidents")(b"", timeout=30)
    assert refusal.value.code() == grpc.StatusCode.UNAVAILABLE


def test_a_hospital_cannot_be_named_a_service(services):
    with pytest.raises(UnauthenticatedError, match="does not fit its role"):
        list(services.client("north", Role.SERVICE).incidents())


def test_a_token_enrols_one_machine_once(admin, tmp_path):
    token = admin.create_token("icu", "sensor")
    credentials = enrol(token, tmp_path / "first")
    who = credentials.identity()
    assert (who.site, who.role, who.name) == (admin.site, Role.SENSOR, "icu")
    assert credentials.read().key != Token.parse(token).pems.key
    assert (credentials.folder / "tls.key").stat().st_mode & 0o077 == 0
    with pytest.raises(UnauthenticatedError, match="has been used"):
        enrol(token, tmp_path / "second")
    with pytest.raises(PreconditionError, match="enrolled already"):
        admin.create_token("icu", "sensor")
    with pytest.raises(InputError, match="holds the credentials of icu"):
        enrol(admin.create_token("lab", "sensor"), tmp_path / "first")
    assert [(member.name, member.state) for member in admin.members()] == [("icu", "enrolled"), ("lab", "invited")]


def test_a_cut_replaced_or_expired_token_is_refused(admin, tmp_path):
    replaced, expired = (admin.create_token("icu", "sensor", timedelta(seconds=seconds)) for seconds in (600, 1))
    with pytest.raises(InputError, match="not a whole enrolment token"):
        enrol(replaced[:-40], tmp_path)
    with pytest.raises(UnauthenticatedError, match="replaced"):
        enrol(replaced, tmp_path)
    until(lambda: admin.members()[0].state == "expired")
    with pytest.raises(InputError, match="expired"):
        enrol(expired, tmp_path)


@pytest.mark.parametrize("role", ["service", "token", ""])
def test_no_token_makes_a_service(admin, role):
    with pytest.raises(RefusalError, match=r"^role:"):
        admin.create_token("icu", role)


def test_revocation_ends_an_open_stream_and_frees_the_name(services, admin, tmp_path):
    with Client(enrol(admin.create_token("icu", "sensor"), tmp_path), services.address) as sensor:
        call = Call(sensor)
        call.send(1, ward()[:10])
        admin.revoke("icu")
        with pytest.raises(UnauthenticatedError, match="revoked"):
            call.send(2, ward()[10:20])
        with pytest.raises(UnauthenticatedError, match="revoked"):
            sensor.send_flows("other", [ward()[:10]])
    with Client(enrol(admin.create_token("icu", "sensor"), tmp_path), services.address) as successor:
        assert Call(successor).opened.checkpoint == 1


@pytest.mark.slow
def test_both_ends_renew_their_certificates_in_mid_stream(tmp_path):
    batches = cut(ward(), 20)
    with Embedded(tmp_path, certificate_days=16 / 86400) as services:
        admin = services.client()
        credentials = enrol(admin.create_token("icu", "sensor"), tmp_path / "sensor")
        expiry = max(c.certificate().not_valid_after_utc for c in (credentials, services.host.runtime.credentials))

        def slowly():
            for flows in batches:
                time.sleep(0.9)
                yield flows

        with Client(credentials, services.address) as sensor:
            sensor.send_flows("ward", slowly(), ordered=True)
        assert time.time() > expiry.timestamp()
        assert list(services.client(admin.site).incidents()) == scanned(admin.site)
