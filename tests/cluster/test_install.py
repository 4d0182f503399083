import json

from tests.cluster.release import HERE, SERVICES, lines


def test_helm_test_finds_its_incident(release):
    assert " incident " in release.helm("test", "--logs")


def test_the_services_find_what_scan_finds_in_one_trace(release, toolbox):
    site = toolbox.site()
    site.send(environment="OTEL_EXPORTER_OTLP_ENDPOINT=http://toolbox:4317")
    scanned = lines(site.shell("wardwatch scan ward.pcap --format jsonl"))
    assert len(scanned) >= 4

    def apart_from_site(incidents):
        return sorted(json.dumps(incident | {"id": None, "site": None}, sort_keys=True) for incident in incidents)

    assert apart_from_site(site.incidents()) == apart_from_site(scanned)
    wanted = {("sensor", "ingest"), ("detector", "triton")} | {("ingest", name) for name in SERVICES["ingest"]["calls"]}

    def whole_trace():
        spans, hops = lines(release.kubectl("logs", "toolbox")), {}
        services = {id: service for service, _, _, id, _ in spans}
        for service, _, trace, _, parent in spans:
            hops.setdefault(trace, set()).add((services.get(parent), service))
        return any(found >= wanted for found in hops.values())

    release.until(whole_trace, 60)


def test_no_pod_had_to_compile_or_restart(release, toolbox):
    for name in ("ingest", "likelihood", "knowledge"):
        release.inside(name, "diff", "--recursive", "/opt/wardwatch/kernels", "/tmp/kernels")
    statuses = [pod["status"] for name in SERVICES for pod in release.pods(name)]
    assert {one["restartCount"] for s in statuses for one in s["containerStatuses"]} == {0}
    assert (
        release.inside("ingest", "python", "-c", "import importlib.util as u; print(u.find_spec('torch'))") == "None\n"
    )


def test_triton_answers_the_detector_alone(release, toolbox):
    def ask(*arguments):
        script = (HERE / "inside/ask_triton.py").read_text()
        return release.inside("detector", "python", "-", *arguments, input=script).strip()

    assert ask("127.0.0.1:8001", "/etc/wardwatch/triton") == "answered"
    assert ask("127.0.0.1:8001", "/etc/wardwatch/tls") == "refused"
    assert ask("127.0.0.1:8001") == "refused"
    sockets = [
        line.split() for line in release.inside("detector", "cat", "/proc/net/tcp", "/proc/net/tcp6").splitlines()
    ]
    listening = [fields[1].split(":") for fields in sockets if fields[3] == "0A"]
    reachable = {int(port, 16) for host, port in listening if not host.endswith("0100007F")}  # all but 127.0.0.1
    assert reachable == {7444, 7544}


def test_an_upgrade_keeps_the_secrets_and_a_rollback_runs_on_a_later_schema(release, toolbox):
    def secrets():
        items = release.get("secrets", "--selector=app.kubernetes.io/name=wardwatch")["items"]
        return {item["metadata"]["name"].removeprefix("wardwatch-"): item["data"] for item in items}

    site, before, values = toolbox.site(), secrets(), release.values
    release.apply(ingest={"settings": {"RETENTION_DAYS": 90}}, web={"host": "wardwatch.example.org"})
    after = secrets()
    assert {name for name in before if before[name] != after[name]} == {"tls"}  # for the new host
    assert before["tls"]["tls.key"] == after["tls"]["tls.key"]
    assert release.inside("ingest", "printenv", "WARDWATCH_RETENTION_DAYS") == "90\n"

    release.sql("ALTER TABLE incidents ADD later text; INSERT INTO alembic_version VALUES ('later')")
    release.helm("rollback")
    release.values = values
    release.settle()
    assert "from a later release" in release.kubectl("logs", "deployment/wardwatch-ingest")
    release.inside("ingest", "printenv", "WARDWATCH_RETENTION_DAYS", status=1)
    assert secrets() == before
    site.send()
    assert len(site.incidents()) >= 4
    release.sql("ALTER TABLE incidents DROP later; DELETE FROM alembic_version WHERE version_num = 'later'")
