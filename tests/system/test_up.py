"""`wardwatch up` and the client commands, as a user runs them."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.outside.bundles import table_bundle, twin
from tests.outside.installation import COMMAND, Process, environment, fetch
from tests.outside.tools import tool
from tests.outside.traffic import scanned
from tests.outside.waiting import until
from tests.outside.zeek import HEADER, probes
from wardwatch.client import Client
from wardwatch.runtime.credentials import Credentials
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, join
from wardwatch.traffic.timeline import read_flows


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    process = Process(tmp_path_factory.mktemp("home"), "up")
    process.start()
    try:
        process.wait_until_ready()
        yield process
    finally:
        process.kill()


@pytest.fixture
def run(up, wardwatch):
    def run(*arguments, home=up.home, **options):
        return wardwatch(*arguments, env=environment(home), **options)

    return run


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_file_gives_the_output_of_scan_and_sending_it_again_changes_nothing(up, run, capture):
    assert up.out.read_text().startswith("wardwatch is ready")
    run("sensor", "--file", capture)
    stored, revisions = run("incidents", "--format", "jsonl").stdout, up.metric("wardwatch_incident_revisions_total")
    assert stored == run("scan", capture, "--format", "jsonl").stdout != ""
    run("sensor", "--file", capture)
    assert up.metric("wardwatch_incident_revisions_total") == revisions > 0
    device = lines(run("devices", "--format", "jsonl"))[0]
    run("devices", "rate", device["ip"], "CRITICAL")
    assert re.search(rf"(?m)^{device['ip']} .* critical$", run("devices").stdout)


def test_a_new_site_enrols_follows_a_log_through_a_restart_and_is_revoked(up, run, tmp_path):
    office, gateway, log = tmp_path / "office", tmp_path / "gateway", tmp_path / "conn.log"
    run("enrol", "-", home=office, input=run("members", "found", "north").stdout)
    run("enrol", "-", home=gateway, input=run("members", "invite", "icu", home=office).stdout)
    log.write_text(HEADER + probes(range(1, 400)))
    with Client(Credentials(office / "credentials/admin"), up.address) as client:
        for end, ending in ((400, signal.SIGKILL), (800, signal.SIGTERM)):
            (tmp_path / "whole").write_text(HEADER + probes(range(1, end)))
            expected = scanned("north", join(list(read_flows([tmp_path / "whole"], ReadStats())), FLOW))
            sensor = subprocess.Popen([*COMMAND, "sensor", "--follow", log], env=environment(gateway))
            try:
                until(lambda expected=expected: list(client.incidents()) == expected)
            finally:
                sensor.send_signal(ending)
            assert sensor.wait(60) == (0 if ending == signal.SIGTERM else -ending)
            log.rename(log.with_suffix(f".{end}"))
            log.write_text(HEADER + probes(range(400, 800)))
    run("members", "revoke", "icu", home=office)
    assert "revoked" in run("sensor", "--file", log, home=gateway, status=2).stderr


def test_models_are_pushed_promoted_and_rolled_back(run, tmp_path):
    bundle = twin("pushed")
    bundle.save(tmp_path / "ward.bundle")
    assert run("models", "push", tmp_path / "ward.bundle").stdout.strip() == bundle.id
    run("models", "promote", bundle.sha256[:8])
    shipped, pushed = lines(run("models", "list", "--format", "jsonl"))
    assert (shipped["serving"], pushed["serving"]) == (False, True)
    assert shipped["model"] in run("models", "rollback").stdout


def test_the_documented_grpcurl_examples_work(up):
    grpcurl = tool("grpc/bin/grpcurl")
    page = (Path(__file__).parents[2] / "docs/api.md").read_text()
    script = "\n".join(re.findall(r"(?s)```sh\n(.*?)```", page))
    variables = environment(up.home)
    variables["PATH"] = f"{grpcurl.parent}:{variables['PATH']}"
    with Client(Credentials(up.home / "credentials/admin"), up.address) as client:
        client.promote(client.push_bundle(table_bundle().content).model)
    output = subprocess.check_output(["bash", "-ec", script], env=variables, text=True)
    for expected in ("wardwatch.v1.FlowService", '"SERVING"', '"finished": true', '"predictions"', '"10.0.4.17"'):
        assert expected in output


def test_metrics_need_their_token_and_probes_do_not(up):
    assert [fetch(up.probe, path, "wrong")[0] for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 401]
    assert up.metric("wardwatch_ready") == 1


def test_mistakes_get_one_clear_line(up, run, wardwatch, tmp_path):
    (tmp_path / "empty").touch()
    again = environment(up.home, **up.settings)
    for result, cause in (
        (wardwatch("up", env=again, status=2), "running already"),
        (wardwatch("up", env=again | {"WARDWATCH_MAX_STREAMS": "many"}, status=2), "WARDWATCH_MAX_STREAMS"),
        (run("incidents", home=tmp_path, status=2), "wardwatch up"),
        (run("serve", "coffee", status=2), "choose from"),
        (run("sensor", status=2), "give one of"),
        (run("sensor", "--file", tmp_path / "empty", status=2), "is empty"),
    ):
        [line] = result.stderr.splitlines()
        assert cause in line


def test_it_stops_gracefully_and_comes_back_with_everything(up, run):
    run("members", "revoke", "local-sensor")
    before = run("incidents", "--format", "jsonl").stdout
    up.process.terminate()
    assert up.process.wait(60) == 0
    assert up.logged()[-1]["message"] == "stopped"
    assert "is unavailable" in run("incidents", status=2).stderr
    up.start()
    up.wait_until_ready()
    assert run("incidents", "--format", "jsonl").stdout == before
    with Client(Credentials(up.home / "credentials/sensor"), up.address) as sensor:
        sensor.send_flows("with the new certificate", [])
