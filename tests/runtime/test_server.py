from concurrent.futures import ThreadPoolExecutor

from grpc_health.v1 import health_pb2, health_pb2_grpc

from wardwatch.runtime.channel import Channel
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.host import Host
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
