from tests.cluster.release import CHARTS, SERVICES, Release, run

TWIN = """
from wardwatch.traffic.model import TrafficModel
open("twin.bundle", "wb").write(TrafficModel.load().bundle.attach(metadata={"note": "twin"}).content)
"""


def contents(release):
    query = "SELECT count(*), md5(string_agg(md5(t::text), '' ORDER BY md5(t::text))) FROM {} t"
    return {table: release.sql(query.format(table)) for table in ("incidents", "revisions", "bundles", "promotions")}


def test_a_backup_gives_a_new_installation_everything_and_its_members_carry_on(release, toolbox, tmp_path):
    site, folder = toolbox.site(), tmp_path / "backup"
    model = site.shell("python - && wardwatch models push twin.bundle --promote", input=TWIN).strip()
    site.send()
    incidents = site.incidents()
    assert {incident["model"] for incident in incidents} == {model}
    run(CHARTS / "backup", release.namespace, "wardwatch", folder)
    assert folder.stat().st_mode & 0o077 == 0
    assert "exists already" in run(CHARTS / "backup", release.namespace, "wardwatch", folder, status=2).stderr
    assert "overwrites nothing" in run(CHARTS / "restore", release.namespace, "wardwatch", folder, status=2).stderr

    release.apply(paused=True)  # The first installation is lost.
    with Release() as fresh:
        changes = [f"{name}.replicas=1" for name in SERVICES] + ["telemetry.otlpEndpoint=", "telemetry.tritonEndpoint="]
        restored = run(CHARTS / "restore", fresh.namespace, "wardwatch", folder, "--set", ",".join(changes))
        assert restored.stdout.count("OK: entries 0 to") == 1
        assert "Only --checkpoint" not in restored.stderr
        assert contents(fresh) == contents(release)

        site.shell(f"echo wardwatch-gateway.{fresh.namespace}:7443 >credentials/admin/address")
        fresh.until(lambda: site.shell("wardwatch incidents", status=None))
        assert site.incidents() == incidents
        site.send(seed=5)
        assert len(site.incidents()) > len(incidents)
        assert {incident["model"] for incident in site.incidents()} == {model}
        assert contents(fresh) != contents(release)
        assert site.shell(f"wardwatch ledger verify --checkpoint {(folder / 'checkpoint').read_text()}").startswith(
            "OK"
        )
