"""The other side of each choice in the values, and the optional parts that need no operator."""

import json
import random
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cluster.release import Release, Toolbox, is_ready

pytestmark = pytest.mark.long
SYSLOG = """
import socket
with socket.create_server(("", 5514)) as server:
    server.settimeout(300)
    print(server.accept()[0].makefile().readline())
"""
PEER = """
import grpc, sys
files = (open(f"package/service/{name}", "rb").read() for name in ("ca.crt", "tls.key", "tls.crt"))
channel = grpc.secure_channel("wardwatch-chaincode:9999", grpc.ssl_channel_credentials(*files))
sys.stdout.buffer.write(next(channel.stream_stream("/protos.Chaincode/Connect")(iter([]), timeout=30)).hex().encode())
"""


def give(release, name, data):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data}
    release.kubectl("create", "--filename=-", input=json.dumps(secret))


@pytest.fixture(scope="module")
def variant():
    """Its database and secrets are those of a paused release in another namespace."""
    with Release() as provider, Release(security="privileged") as release:
        provider.apply(paused=True, networkPolicy={"enabled": False})
        for name in ("authority", "tls", "keys", "postgres"):
            give(release, f"own-{name}", provider.get(f"secret/wardwatch-{name}")["data"])
        addresses = release.get("nodes")["items"][0]["status"]["addresses"]
        host = next(one["address"] for one in addresses if one["type"] == "InternalIP")
        ports = dict(zip(("ingest", "ledger", "aggregator"), random.sample(range(30000, 30086), 3), strict=True))
        release.apply(
            database={"secret": "own-postgres"},
            certificates={"authoritySecret": "own-authority", "serviceSecret": "own-tls"},
            keysSecret="own-keys",
            gateway={"type": "NodePort", "host": host, "ports": ports},
            triton={"enabled": False},
            defaults={"autoscaling": {"enabled": True, "minReplicas": 1, "maxReplicas": 1}},
            web={"host": f"{release.namespace}.invalid", "ingress": {"enabled": True}},
            telemetry={"dashboard": {"enabled": True}},
        )
        release.sql, release.toolbox = provider.sql, Toolbox(release)
        yield release


def test_an_external_database_given_secrets_and_node_ports_serve_a_site_and_its_siem(variant):
    assert " incident " in variant.helm("test", "--logs")
    site, gateway = variant.toolbox.site(), variant.values["gateway"]
    assert site.shell("cat credentials/admin/address").strip() == f"{gateway['host']}:{gateway['ports']['ingest']}"
    siem = variant.get("pod/toolbox")["status"]["podIP"]
    with ThreadPoolExecutor() as background:
        received = background.submit(site.shell, "python -", input=SYSLOG)
        variant.apply(outputs={"siem": {"url": f"tcp://{siem}:5514", "site": site.name}})
        site.send()
        assert any(incident["id"] in received.result() for incident in site.incidents())
    assert site.shell("wardwatch ledger verify").startswith("OK")
    assert variant.sql(
        "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'wardwatch'"
    ) == ["t"]


def test_the_chaincode_service_registers_with_whoever_dials_it(variant):
    shell = variant.toolbox.shell
    package = shell("wardwatch ledger package package --address wardwatch-chaincode:9999").strip()
    files = ("ca.crt", "tls.crt", "tls.key", "package-id")
    give(variant, "chaincode", {name: shell(f"base64 -w0 package/service/{name}") for name in files})
    variant.apply(chaincode={"enabled": True, "secret": "chaincode", "resources": {"requests": {"cpu": "20m"}}})
    assert package.encode().hex() in variant.until(lambda: shell("python -", input=PEER, status=None), 60)


def test_the_sensor_enrols_once_and_reports_a_nodes_loopback(variant):
    site = variant.toolbox.site()
    labels = variant.get("nodes")["items"][-1]["metadata"]
    node, hostname = labels["name"], {"kubernetes.io/hostname": labels["labels"]["kubernetes.io/hostname"]}
    give(variant, "tokens", {node: b64encode(site.shell(f"wardwatch members invite {node}").encode()).decode()})
    place = {
        "hostPath": f"/var/lib/{variant.namespace}",
        "nodeSelector": hostname,
        "tolerations": [{"operator": "Exists"}],
    }
    variant.apply(sensor={"enabled": True, "interface": "lo", "tokenSecret": "tokens", **place})

    def stored():
        return int(*variant.sql(f"SELECT coalesce(max(stored), 0) FROM streams WHERE site = '{site.name}'"))

    variant.until(stored, 180)
    variant.kubectl("delete", "secret", "tokens")
    variant.kubectl("delete", "pod", "--selector=app.kubernetes.io/component=sensor")
    before = stored()
    variant.until(lambda: stored() > before and all(map(is_ready, variant.pods("sensor"))), 180)
