from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.outside.waiting import free_port, until
from wardwatch.detector.pairing import pair
from wardwatch.runtime.certificates import Authority, is_due
from wardwatch.runtime.channel import Channel, Stub
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.errors import UnavailableError
from wardwatch.runtime.host import Host
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role
from wardwatch.runtime.settings import Settings


def test_many_handshakes_at_once_leave_the_server_certificate_in_place(tmp_path, monkeypatch):
    """Replacing it for each handshake crashed gRPC."""
    with Host(Settings(home=tmp_path, listen="127.0.0.1:0", probe_listen="127.0.0.1:0"), ["ledger"]) as host:
        assert host.ready.wait(120)
        pems, reads = host.runtime.credentials.read(), []
        monkeypatch.setattr(Credentials, "read", lambda _: reads.append(1) or pems)

        def check(_):
            with Channel(host.runtime.address, pems).current() as channel:
                return health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=60).status

        with ThreadPoolExecutor(24) as callers:
            assert len(list(callers.map(check, range(300)))) == 300
    assert len(reads) < 10


def test_a_channel_to_a_service_that_is_away_is_dialled_afresh_but_not_for_every_call(tmp_path, monkeypatch):
    """Otherwise a name that did not resolve for a while is not looked up again for minutes."""
    pair(tmp_path)
    with closing(Channel(f"127.0.0.1:{free_port()}", Credentials(tmp_path))) as away:
        first = away.current()
        for seconds, kept in ((3600, True), (0, False)):
            monkeypatch.setattr("wardwatch.runtime.channel.REDIAL_SECONDS", seconds)
            with pytest.raises(UnavailableError):
                Stub(away, health_pb2.DESCRIPTOR.services_by_name["Health"]).Check(health_pb2.HealthCheckRequest())
            assert (away.current() is first) == kept


def test_a_service_whose_given_certificate_expires_is_no_longer_ready(tmp_path):
    given, authority = Credentials(tmp_path / "given"), Authority.load_or_create(tmp_path / "authority")
    who = Identity(EVERY_SITE, Role.SERVICE, "ledger")
    given.issue(authority, who, timedelta(1))
    settings = Settings(home=tmp_path, credentials=given.folder, listen="127.0.0.1:0", probe_listen="127.0.0.1:0")
    with Host(settings, ["ledger"]) as host:
        assert host.ready.wait(120)
        given.issue(authority, who, timedelta(minutes=-1))
        until(lambda: not host.ready.is_set())


def test_a_certificate_from_a_clock_that_ran_ahead_is_due(tmp_path, monkeypatch):
    pair(tmp_path / "now")
    with monkeypatch.context() as ahead:
        ahead.setattr("wardwatch.runtime.certificates.CLOCK_SKEW", timedelta(days=-1))
        pair(tmp_path / "ahead")
    assert [is_due(Credentials(tmp_path / name).certificate()) for name in ("now", "ahead")] == [False, True]
