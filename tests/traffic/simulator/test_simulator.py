import shutil
import subprocess

import pytest

from wardwatch.traffic.simulator.captures import simulate
from wardwatch.traffic.simulator.catalogue import ATTACKS
from wardwatch.traffic.simulator.scenes import scene
from wardwatch_models.errors import InputError


def content(seed):
    return b"".join(simulate(4, 1, ["syn_flood"], seed).pcap(128))


def test_the_seed_decides_the_capture():
    assert content(1) == content(1) != content(2)


def test_every_attack_is_labelled():
    assert [label["attack"] for label in simulate(4, 5, ["all"], 0).labels()] == list(ATTACKS)


def test_scenes_are_in_time_order_and_varied():
    scenes = [scene([7, number]) for number in range(60)]
    assert all((some.flows["time"][1:] >= some.flows["time"][:-1]).all() for some in scenes)
    assert len({attack.name for some in scenes for attack in some.attacks}) > 12


@pytest.mark.parametrize(
    ("arguments", "cause"), [((10, 1, ["teleport"]), "no attack 'teleport'"), ((20_000, 600, []), "at most")]
)
def test_impossible_requests_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        simulate(*arguments, seed=0)


@pytest.mark.skipif(not shutil.which("tshark"), reason="tshark is not installed")
def test_tshark_finds_sound_packets_of_the_clinical_protocols(tmp_path):
    simulate(6, 1, [], 3).write(tmp_path / "ward.pcap", snap=1600)
    checks = ["-o", "ip.check_checksum:true", "-o", "tcp.check_checksum:true", "-o", "tcp.desegment_tcp_streams:false"]
    fields = ["-T", "fields", "-e", "frame.protocols", "-e", "ip.checksum.status", "-e", "tcp.checksum.status"]
    output = subprocess.check_output(["tshark", "-nr", tmp_path / "ward.pcap", *checks, *fields], text=True)
    rows = [line.split("\t") for line in output.splitlines()]
    assert {"mqtt", "hl7", "dicom", "arp"} <= {layer for row in rows for layer in row[0].split(":")}
    assert not [row for row in rows if "0" in row[1:]]  # 0 is a bad checksum
