"""A real sensor on a gateway between namespaces. Only ordinary connections cross it."""

import os
import subprocess
from contextlib import ExitStack

import pytest

from tests.blocking.calls import Blocking
from tests.outside.attacks import OUTSIDER, guessing
from tests.outside.installation import COMMAND, Embedded, environment
from tests.outside.namespaces import Network
from tests.outside.waiting import until
from wardwatch.runtime.identity import Role

NEIGHBOUR = "203.0.113.10"


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("home")) as services:
        yield services


@pytest.fixture
def network(tmp_path):
    with Network() as network:
        network.lend_nft(tmp_path)
        (tmp_path / "conn.log").touch()
        until(lambda: network.reaches(OUTSIDER))
        yield network


@pytest.fixture
def variables(services, admin, tmp_path):
    def of(role):
        folder = services.credentials(admin.site, role, f"the-{role}").folder
        return environment(tmp_path, credentials=folder, PATH=f"{tmp_path}:{os.environ['PATH']}")

    return of


@pytest.fixture
def start_sensor(network, variables, tmp_path):
    with ExitStack() as stack:

        def start():
            command = [*COMMAND, "sensor", "--follow", tmp_path / "conn.log", "--gateway"]
            sensor = stack.enter_context(subprocess.Popen(command, env=variables(Role.SENSOR)))
            stack.callback(sensor.kill)
            return sensor

        yield start


def confirmed(site, block):
    return until(lambda: site.get(block).gateways)


def test_the_attacker_is_cut_off_its_neighbour_is_not_and_undo_and_expiry_restore_it(network, start_sensor, admin):
    site = Blocking(admin, mode="enforce")
    network.gateway.command("nft add table inet hospital")
    sensor = start_sensor()
    with network.connect(OUTSIDER, "10.0.0.20", 22, 10) as session:
        admin.send_flows("attack", [guessing()], ordered=True)
        [block] = site.listed("active")
        assert confirmed(site, block)[0].startswith("the-sensor@")
        assert not network.reaches(OUTSIDER)
        assert network.reaches(NEIGHBOUR, seconds=10) and network.reaches(OUTSIDER, port=443, seconds=10)
        session.sendall(b"open before the block")
        assert not network.reaches(OUTSIDER)
        state, received, *_ = network.inside.command(f"ss -Htn dport = {session.getsockname()[1]}").split()
        assert (state, received) == ("ESTAB", "0")
    site.undo(block)
    until(lambda: network.reaches(OUTSIDER))

    brief = site.block(NEIGHBOUR, seconds=4)
    until(lambda: not network.reaches(NEIGHBOUR))
    until(lambda: network.reaches(NEIGHBOUR) and site.get(brief).state == "expired")

    confirmed(site, site.block(OUTSIDER))
    sensor.terminate()
    assert sensor.wait() == 0
    assert network.gateway.command("nft list tables") == "table inet hospital\n"


def test_a_killed_sensors_blocks_time_out_and_a_restart_reconciles_the_rest(network, start_sensor, admin):
    site, sensor = Blocking(admin, mode="approve"), start_sensor()
    undone, kept = site.block(OUTSIDER), site.block("2001:db8:1::9")
    confirmed(site, kept)
    site.block(NEIGHBOUR, seconds=4)
    until(lambda: not network.reaches(NEIGHBOUR))
    sensor.kill()
    until(lambda: network.reaches(NEIGHBOUR))
    site.undo(undone)
    new = site.block(NEIGHBOUR)
    assert not network.reaches(OUTSIDER) and not site.standing().gateways[0].in_step

    start_sensor()
    confirmed(site, new)
    assert network.reaches(OUTSIDER, seconds=10)
    assert not network.reaches(NEIGHBOUR) and not network.reaches("2001:db8:1::9", "fd00::20")
    assert site.lift_all() == 2
    until(lambda: network.reaches(NEIGHBOUR) and site.standing().gateways[0].in_step)


def test_a_firewall_that_fails_is_reported_and_a_flushed_one_is_mended(
    network, start_sensor, admin, tmp_path, monkeypatch
):
    monkeypatch.setattr("wardwatch.blocking.gateways.WAIT_SECONDS", 0.2)
    site = Blocking(admin, mode="approve")
    start_sensor()
    confirmed(site, block := site.block(OUTSIDER))
    (tmp_path / "broken").write_text("#!/bin/sh\necho 'Error: out of memory' >&2; exit 1\n")
    (tmp_path / "broken").chmod(0o755)
    (tmp_path / "broken").replace(tmp_path / "nft")
    until(lambda: site.standing().gateways[0].problem == "Error: out of memory")
    network.gateway.command("nft flush ruleset")
    assert network.reaches(OUTSIDER, seconds=10) and not site.get(block).gateways
    network.lend_nft(tmp_path)
    confirmed(site, block)
    assert not network.reaches(OUTSIDER)


def test_a_sensor_that_may_not_change_the_firewall_refuses_to_start(wardwatch, variables, tmp_path):
    (tmp_path / "nft").write_text("#!/bin/sh\necho 'Operation not permitted' >&2; exit 1\n")
    (tmp_path / "nft").chmod(0o755)
    result = wardwatch("sensor", "--follow", tmp_path / "nft", "--gateway", status=2, env=variables(Role.SENSOR))
    assert "CAP_NET_ADMIN; nft says: Operation not permitted" in result.stderr


def test_the_commands_show_the_rule_before_it_is_applied(wardwatch, variables, admin):
    site, env = Blocking(admin), variables(Role.ADMIN)

    def blocks(*arguments, **options):
        return wardwatch("blocks", *arguments, env=env, **options)

    assert "Mode      approve" in blocks("policy", "--mode", "approve", "--for", "30m").stdout
    id = blocks("propose", "10.0.4.17", "--port", 22, "--reason", "A test").stdout.strip()
    asked = blocks("approve", id, "--by", "analyst", "--for", "2m", input="n\n", status=2).stderr
    assert "ipv4_source_port { 10.0.4.17 . tcp . 22 timeout 120s }" in asked and "protected device" in asked
    assert site.in_force() == []
    blocks("approve", id, "--by", "analyst", input="y\n")
    assert "TCP from 10.0.4.17 to port 22 on any address" in blocks().stdout
    assert site.in_force() == ["10.0.4.17"]
    assert blocks("lift-all").stdout == "Lifted 1; the mode is observe\n"
