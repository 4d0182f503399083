"""What the shipped bundle must find, and must leave alone."""

import csv

import numpy as np
import pytest

from bench import evasion
from bench.detection import alerts, names
from tests.traffic.packets import CLIENT, EPOCH, SERVER, flows_of, frame, tcp
from wardwatch.scanning import scan
from wardwatch.traffic.model import SHIPPED, TrafficModel
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, SYN, join
from wardwatch.traffic.simulator.captures import simulate
from wardwatch.traffic.timeline import read_flows

FAINT = ("scan_icmp_slips", "flood_icmp_lab", "arp_spoof_short")


@pytest.fixture(scope="module")
def model():
    return TrafficModel.load()


def test_the_shipped_bundle_is_small_and_its_first_stage_was_measured(model):
    assert SHIPPED.stat().st_size <= 5_000_000
    assert model.bundle.metrics["first_stage_recall"] > 0.99


def test_every_public_attack_is_one_explained_incident(data, model):
    labels = list(csv.DictReader((data / "attacks.csv").read_text().splitlines()))
    assert labels
    for label in labels:
        path = data / label.pop("file")
        incidents = scan(read_flows([path], ReadStats()), model)
        (incident,) = incidents if path.stem in FAINT else alerts(incidents)
        assert names(incident, *label.values()), path.name
        assert incident.techniques and incident.evidence
        assert all(evidence.value > evidence.usual for evidence in incident.evidence)


def test_public_ordinary_captures_raise_no_alert(data, model):
    paths = [path for path in data.glob("captures/[bf]*/**/*.pcap*") if "netlink" not in path.name]
    assert len(paths) > 60
    assert not [path.name for path in paths if alerts(scan(read_flows([path], ReadStats()), model))]


def test_the_scan_in_a_zeek_log_is_found(data, model):
    (incident,) = alerts(scan(read_flows([data / "logs/zeek/scan_vertical.conn.log"], ReadStats()), model))
    assert names(incident, "recon", "192.168.1.9")


def test_a_public_flood_counts_every_forged_source(data, model):
    flows = join(list(read_flows([data / "captures/attacks/flood_syn_spoofed.pcap"], ReadStats())), FLOW)
    (incident,) = scan([flows], model)
    assert (incident.source_count, len(incident.sources)) == (len(np.unique(flows["src_lo"])), 20)
    assert incident.packets == flows["src_packets"].sum()


def test_a_scan_spread_over_ten_minutes_is_found_from_its_first_probe(model):
    flows = flows_of([frame(tcp(SYN, dport=port), 6) for port in range(1, 61)], EPOCH + 10 * np.arange(60))
    (incident,) = alerts(scan([flows], model))
    assert names(incident, "recon", CLIENT, SERVER)
    assert (incident.first_seen.timestamp(), incident.packets) == (EPOCH, 60)


@pytest.mark.parametrize("seed", [101, 102])
def test_an_ordinary_day_raises_no_alert(model, seed):
    assert not alerts(scan(simulate(12, 24 * 60, [], seed).flows(), model))


@pytest.mark.parametrize("kind", evasion.KINDS[:5], ids=lambda kind: kind.play.__name__)
def test_a_long_attack_does_not_become_the_usual(model, kind):
    [(count, hours)] = evasion.lasting(model, 1, 6, [kind])
    assert (count, hours) == (1, pytest.approx(6, abs=0.01))
