"""One process for each service, with PostgreSQL and Triton."""

from contextlib import ExitStack

import pytest

from tests.outside.installation import Cluster, Process, environment, fetch
from tests.outside.otlp import Receiver
from tests.outside.postgres import Postgres
from tests.outside.traffic import Call, cut, scanned, ward
from tests.outside.triton import Triton
from tests.outside.waiting import until
from wardwatch.client import Client
from wardwatch.client.spool import Spool
from wardwatch.client.uplink import Uplink
from wardwatch.runtime import revisions
from wardwatch.runtime.database import Database
from wardwatch.runtime.identity import Role


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Started in the worst order: ingest first, and what it needs last."""
    pytest.importorskip("tritonclient")
    with ExitStack() as stack:
        receiver, postgres = stack.enter_context(Receiver()), stack.enter_context(Postgres())
        tracing = ["mode=opentelemetry", f"opentelemetry,url={receiver.http_url}", "level=TIMESTAMPS", "rate=0"]
        tracing += ["opentelemetry,bsp_schedule_delay=200", "opentelemetry,resource=service.name=triton"]
        triton = Triton(tmp_path_factory.mktemp("triton"), *(f"--trace-config={option}" for option in tracing))
        url = postgres.new_database()
        postgres.kill()
        exporting = {"OTEL_EXPORTER_OTLP_ENDPOINT": receiver.grpc_url, "OTEL_BSP_SCHEDULE_DELAY": 200}
        settings = {"database_url": url, "triton": triton.address, "log_level": "debug", "checkpoint_seconds": 3600}
        cluster = stack.enter_context(Cluster(tmp_path_factory.mktemp("home"), **settings, **exporting))
        cluster.receiver, cluster.exporting, cluster.url = receiver, exporting, url
        cluster.parts = cluster.services | {"postgresql": postgres, "triton": triton}
        for service in reversed(cluster.services.values()):
            service.start()
        for service in cluster.services.values():
            until(lambda service=service: fetch(service.probe, "/healthz")[0] == 200, 300)
            assert not service.is_ready()
        postgres.start()
        until(cluster.services["likelihood"].is_ready)
        assert not cluster.services["detector"].is_ready()
        assert not cluster.services["ingest"].is_ready()
        stack.enter_context(triton)
        cluster.wait_until_ready()
        yield cluster


def test_one_trace_covers_the_whole_way_and_the_logs_name_it(cluster, wardwatch, capture):
    client = cluster.client()
    sensor = cluster.credentials(client.site, Role.SENSOR).folder
    wardwatch("sensor", "--file", capture, env=environment(cluster.home, credentials=sensor, **cluster.exporting))
    assert list(client.incidents()) == scanned(client.site)
    assert list(client.devices())

    def whole_trace():
        spans = list(cluster.receiver.spans)
        for root in (span for span in spans if span.service == "sensor"):
            trace = [span for span in spans if span.trace == root.trace]
            services = {span.id: span.service for span in trace}
            hops = {(services.get(span.parent), span.service) for span in trace}
            callees = {("ingest", name) for name in ("detector", "likelihood", "knowledge")}
            if hops >= {("sensor", "ingest"), *callees, ("detector", "triton")}:
                return root.trace
        return None

    assert until(whole_trace) in {entry.get("trace_id") for entry in cluster.services["ingest"].logged()}


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["ingest", "detector", "likelihood", "knowledge", "triton", "postgresql"])
def test_a_kill_in_mid_stream_loses_and_doubles_nothing(cluster, victim):
    client, batches, part = cluster.client(), cut(ward(), 60), cluster.parts[victim]
    spool, ingest = Spool(), cluster.services["ingest"]
    with Uplink(client, "ward", spool, ordered=True) as uplink:
        for flows in batches[:10]:
            uplink.send(flows)
        uplink.drain()
        for flows in batches[10:40]:
            uplink.send(flows)
        until(lambda: uplink.status.stored > 20)
        acknowledged = {incident.id: incident.packets for incident in client.incidents()}
        part.kill()
        for flows in batches[40:]:
            uplink.send(flows, last=flows is batches[-1])
        assert victim == "ingest" or until(lambda: not ingest.is_ready())
        assert not uplink.drain(4)  # long enough for ingest to give the stream up, so that it must be replayed
        part.start()
        cluster.wait_until_ready()
        assert uplink.drain(120)
    final = list(client.incidents())
    assert final == scanned(client.site)
    assert acknowledged
    assert all(client.incident(id).packets >= packets for id, packets in acknowledged.items())
    with Database(cluster.url).read() as connection:
        bodies = [revision.body for revision in revisions.history(connection, client.site)]
    assert len(bodies) == len(set(bodies))


@pytest.mark.slow
def test_a_second_replica_takes_over_from_the_database_alone(cluster, tmp_path):
    first = cluster.services["ingest"]
    shared = {name: value for name, value in first.settings.items() if "listen" not in name}
    second = Process(tmp_path, "serve", "ingest", credentials=cluster.home / "credentials/service", **shared)
    cluster.callback(second.kill)
    second.start()
    second.wait_until_ready()
    client, batches = cluster.client(), cut(ward(), 12)
    call = Call(client)
    for sequence, flows in enumerate(batches[:6], 1):
        call.send(sequence, flows)
    call.checkpoint()
    with Client(client.credentials, second.address) as elsewhere:
        resumed = Call(elsewhere)
        assert resumed.send_rest(batches, resumed.opened.checkpoint).finished
    assert resumed.opened.checkpoint == 6
    assert list(client.incidents()) == scanned(client.site)
