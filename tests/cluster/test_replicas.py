import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.cluster.release import SERVICES, Toolbox, lines
from tests.outside.bundles import vitals

STREAMS = 9
WORK = {
    "ingest": ("wardwatch_flows_total", {}),
    "detector": ("wardwatch_detector_rows_total", {}),
    "likelihood": ("wardwatch_calls_total", {"method": "wardwatch.v1.LikelihoodService/Weigh"}),
}


def test_open_streams_spread_over_new_replicas(release, toolbox):
    def spreads(service):
        metric, labels = WORK[service]
        last = {}

        def each_has_a_share():
            now = toolbox.metric(service, metric, **labels)
            done = [now[pod] - last.get(pod, now[pod]) for pod in now]
            last.update(now)
            return len(done) == 3 and min(done) > sum(done) / 12

        release.until(each_has_a_share, 240)

    release.scale(1)
    site = toolbox.site()
    with ThreadPoolExecutor() as background:
        sending = background.submit(site.shell, f"python /inside/streams.py {STREAMS}")
        try:
            release.until(lambda: sending.done() or len(site.incidents()) == STREAMS)
            # First behind the one ingest replica, whose connections are already made.
            release.apply(detector={"replicas": 3}, likelihood={"replicas": 3})
            spreads("detector")
            spreads("likelihood")
            release.apply(ingest={"replicas": 3})
            spreads("ingest")
        finally:
            site.shell("touch stop")
        sending.result()
    assert len({incident["targets"][0]["ip"] for incident in site.incidents()}) == len(site.incidents()) == STREAMS


@contextmanager
def audited_load(release):
    """The chart's Locust job, whose users compare each stream's incidents with those of `scan`."""

    def incidents():
        return int(*release.sql("SELECT count(*) FROM incidents WHERE site = 'loadtest'"))

    def has_begun():
        assert all(pod["status"]["phase"] != "Failed" for pod in release.pods("loadtest")), "Locust has failed"
        return incidents() > before

    before = incidents()
    release.apply(loadtest={"enabled": True, "classes": ["Audited"], "users": 4, "seconds": 3600})
    release.until(has_begun)
    [name] = (pod["metadata"]["name"] for pod in release.pods("loadtest"))
    yield
    meanwhile = incidents()
    release.until(lambda: incidents() > meanwhile, 120)
    release.kubectl("exec", name, "--container=main", "--", "sh", "-c", "kill 1")  # It finishes the open streams.
    release.until(lambda: release.get(f"pod/{name}")["status"]["phase"] != "Running")
    log = release.kubectl("logs", name, "--container=main")
    done, failed = map(int, re.search(r"audited stream +(\d+) +(\d+)", log).groups())
    assert (release.get(f"pod/{name}")["status"]["phase"], failed) == ("Succeeded", 0), log
    assert done > 4
    assert "spooling until the service is back" in log, "no stream was disturbed"
    release.apply(loadtest={"enabled": False})
    assert release.sql("SELECT count(*) FROM revisions GROUP BY site, incident, body HAVING count(*) > 1") == []
    assert release.inside("ledger", "wardwatch", "ledger", "verify").startswith("OK")
    print(f"{done} streams, {incidents() - before} incidents")


def test_a_rolling_upgrade_and_deleted_pods_lose_and_double_nothing(release):
    release.scale(2)
    with audited_load(release):
        release.apply(defaults={"podAnnotations": {"upgrade": "1"}})
        for name in ("postgres", *SERVICES):
            release.kubectl("delete", "pod", release.pods(name)[0]["metadata"]["name"])
        release.settle()


@pytest.mark.long
def test_killing_every_pod_in_turn_loses_and_doubles_nothing(release):
    release.scale(2)
    with audited_load(release):
        for pod in [pod for name in (*SERVICES, "postgres") for pod in release.pods(name)]:
            release.kubectl("delete", "pod", pod["metadata"]["name"], "--grace-period=1")
            release.settle()


def test_a_visit_to_the_console_may_change_replica_at_every_request(release, toolbox):
    release.scale(2)
    site = toolbox.site()
    site.send()
    incidents = site.incidents()
    site.shell(f"wardwatch federate create waiting --site {site.name} --site absent --method elm")
    hosts = " ".join(pod["status"]["podIP"] for pod in release.pods("console"))
    [seen] = lines(site.shell(f"python /inside/browse.py {site.name} ward.pcap {hosts}"))
    assert {incident["id"] for incident in seen["incidents"]["incidents"]} == {incident["id"] for incident in incidents}
    assert len(seen["devices"]["devices"]) >= 12
    assert seen["ledger"]["checkpoint"]
    assert [federation["name"] for federation in seen["federations"]["federations"]] == ["waiting"]
    assert seen["triaged"]["status"] == "acknowledged"
    assert (seen["upload"]["state"], seen["upload"]["found"]) == ("done", len(incidents))


@pytest.mark.long
def test_two_sites_finish_a_federation_on_two_aggregators(release):
    release.scale(2)
    training = Toolbox(release, "-train", "sites")
    sites, table = [training.site(), training.site()], vitals()
    invited = " ".join(f"--site {site.name}" for site in sites)
    sites[0].shell(f"wardwatch federate create trial {invited} --method elm --rounds 1 --quorum 2")

    def join(site, rows):
        site.shell("cat >rows.csv", input=rows.write_csv())
        return lines(site.shell("wardwatch federate join trial rows.csv --label label --out m.bundle --promote --json"))

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(join, sites, (table[::2], table[1::2])))
    for [result] in results:
        assert result["promoted"]
        assert result["macro_f1"] > 0.8
    last = lines(sites[1].shell("wardwatch federate status trial --format jsonl"))[-1]
    assert (last["purpose"], last["closed"], last["aggregated"]) == ("training", True, 2)
    assert last["model"] in sites[0].shell("wardwatch ledger export entries && wardwatch ledger verify && cat entries")
