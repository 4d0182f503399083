"""The allowlist stage, as `scan` uses it."""

import json
from datetime import UTC, datetime, timedelta
from functools import cache
from ipaddress import ip_address, ip_network

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.outside.attacks import INSIDER, OUTSIDER, guessing, port_scan, syn_flood, together
from tests.outside.traffic import simulation, ward
from tests.traffic.packets import EPOCH, SERVER, mac_of
from wardwatch.categories import CLASSES, FAMILIES, FAMILY_OF
from wardwatch.likelihood.allowlist import MAX_ENTRIES, NOT_ALLOWED, Allowance, Allowlist
from wardwatch.likelihood.allowlist_file import read_allowlist, write_allowlist
from wardwatch.scanning import scan
from wardwatch.traffic.addresses import ip_halves
from wardwatch.traffic.behaviour.exchange import CONTACT
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.trail import VERDICT, Findings
from wardwatch_models.errors import InputError

model = cache(TrafficModel.load)


def entry(source, target="", categories=(), expires=None):
    return Allowance.checked(source, target, categories, "a test", expires, id="1")


def left(flows, *entries):
    """The category and sources of what is still an incident, once every packet is accounted for."""
    suppressed = []
    incidents = scan([flows], model(), "a", Allowlist(entries), suppressed.append)
    assert sum(one.packets for one in (*incidents, *suppressed)) == sum(i.packets for i in scan([flows], model()))
    return [(incident.category, *(party.ip for party in incident.sources)) for incident in incidents]


@pytest.mark.parametrize("source", [INSIDER, "10.0.0.64/27", f"::ffff:{INSIDER}", mac_of(INSIDER).hex("-").upper()])
def test_an_address_subnet_or_mac_is_allowed_and_its_neighbour_is_not(source):
    flows = together(port_scan(end=EPOCH), port_scan("10.0.0.99", "10.0.0.21", EPOCH))
    assert left(flows, entry(source)) == [("recon", "10.0.0.99")]


def test_an_entry_covers_only_its_categories():
    flows = together(port_scan(end=EPOCH), guessing(INSIDER, EPOCH + 900))
    assert left(flows, entry(INSIDER, categories=["Recon"])) == [("brute_force", INSIDER)]


def test_an_entry_covers_only_its_targets():
    flows = together(port_scan(end=EPOCH), port_scan(target="10.0.5.1", end=EPOCH + 5))
    [incident] = scan([flows], model(), "a", Allowlist([entry(INSIDER, "10.0.0.0/24")]))
    assert ([party.ip for party in incident.targets], incident.packets) == (["10.0.5.1"], 300)


def test_an_expired_entry_covers_nothing_and_hides_no_current_one():
    past, future = (entry(INSIDER, expires=datetime.now(UTC) + timedelta(days)) for days in (-1, 1))
    assert left(port_scan(end=EPOCH), past) == [("recon", INSIDER)]
    assert left(port_scan(end=EPOCH), future, past) == []


def test_an_attacker_cannot_hide_beside_an_allowed_flood_and_bystanders_are_not_blamed():
    allowed = syn_flood(INSIDER, EPOCH)
    assert left(together(allowed, syn_flood(OUTSIDER, EPOCH, 3000)), entry(INSIDER)) == [("dos", OUTSIDER)]
    assert left(together(allowed, syn_flood(OUTSIDER, EPOCH, 9)), entry(INSIDER)) == []


def test_spoofing_is_allowed_only_by_mac():
    [forger] = next(i.sources for i in scan([ward()], model()) if i.category == "spoofing")
    assert ("spoofing", forger.ip) in left(ward(), entry("::/0", "10.0.0.0/8"))
    assert ("spoofing", forger.ip) not in left(ward(), entry(forger.mac, categories=["spoofing"]))


def findings(sources, probabilities):
    contacts, verdicts = np.zeros(len(sources), CONTACT), np.zeros(1, VERDICT)
    contacts[["src_hi", "src_lo"]] = [ip_halves(str(source)) for source in sources]
    verdicts["family"], verdicts["probabilities"] = FAMILIES.index(FAMILY_OF["recon"]), probabilities
    return Findings(verdicts, contacts, np.zeros(len(sources), int))


@given(st.lists(st.tuples(st.ip_addresses(), st.integers(0, 31)), min_size=1, max_size=8), st.integers(0, 31))
def test_the_narrowest_subnet_that_holds_an_address_matches(hosts, bit):
    hosts = [(getattr(host, "ipv4_mapped", None) or host, spare) for host, spare in hosts]
    networks = list({ip_network((host, host.max_prefixlen - spare), strict=False) for host, spare in hosts})
    sources = [type(host)(int(host) ^ flip) for host, _ in hosts for flip in (0, 1 << bit)]
    allowlist = Allowlist([entry(str(network)) for network in networks])
    matched = allowlist.match(findings(sources, np.array(CLASSES) == "recon"))
    for source, number in zip(sources, matched, strict=True):
        holders = [network for network in networks if ip_address(source) in network]
        expected = max(holders, key=lambda network: network.prefixlen, default=None)
        assert (None if number == NOT_ALLOWED else networks[number]) == expected


def test_anomaly_covers_only_rows_that_no_class_explains():
    allowlist = Allowlist([entry(INSIDER, categories=["anomaly"])])
    shares = (np.full(len(CLASSES), 1 / len(CLASSES)), np.array(CLASSES) == "recon")
    assert [allowlist.match(findings([INSIDER], share))[0] for share in shares] == [0, NOT_ALLOWED]


def read(tmp_path, text):
    (tmp_path / "list.csv").write_bytes(text.encode())
    return read_allowlist(tmp_path / "list.csv")


CLEAN = "source,target,categories,reason,expires\n10.0.0.66,,recon brute_force,Scanner,2030-03-01\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n") + ";;;;\r\n",
        "Our allowlist\n\n" + CLEAN + "# 10.0.0.1,,,gone,\n",
        'Reason,Expiry,Address,Category\n Scanner ,2030/3/1,10.0.0.66/32,"Brute force, RECON"\n',
        CLEAN.replace("03-01", "03-02T01:59:59+02:00").replace(",,", ",any,"),
        CLEAN.replace("03-01", "03-01 00:00:00"),
        CLEAN.replace("2030-03-01", "1.3.2030,ask facilities").replace("expires", "expires,Remarks"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, text):
    end = datetime(2030, 3, 1, 23, 59, 59, tzinfo=UTC)
    assert read(tmp_path, text) == [Allowance(INSIDER, "", ("brute_force", "recon"), "Scanner", end, "1")]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2030-03-01", "01/03/2030", "year first"),
        ("expires", "expirse", "'expirse' is not known"),
        ("10.0.0.66", "10.0.0.66/8", "not an address"),
        ("10.0.0.66", "0.0.0.0/0", "everyone everywhere"),
        ("recon ", "scan ", "'scan' is not one of"),
        ("recon ", "spoofing ", "only for a MAC"),
        ("Scanner", "", "reason"),
        ("Scanner", "x" * 501, "reason"),
    ],
)
def test_a_doubtful_entry_is_refused_by_name(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, CLEAN.replace(old, new))


def test_a_file_at_and_past_the_limit(tmp_path):
    text = "source,reason\n" + "".join(f"fd00::{number:x},{'x' * 500}\n" for number in range(MAX_ENTRIES))
    assert len(read(tmp_path, text)) == MAX_ENTRIES
    with pytest.raises(InputError, match="at most 5,000"):
        read(tmp_path, f"{text}10.0.0.1,x\n")


def test_an_export_reads_back_and_holds_no_formula(tmp_path):
    entries = [Allowance(INSIDER, SERVER, ("dos", "recon"), '=HYPERLINK("a,b")', datetime(2030, 1, 1, tzinfo=UTC), "1")]
    for written in ([], entries):
        write_allowlist(written, tmp_path / "list.csv")
        assert read_allowlist(tmp_path / "list.csv") == written
    assert "'=HYPERLINK" in (tmp_path / "list.csv").read_text()


def test_scan_says_what_it_suppressed(wardwatch, tmp_path):
    simulation().write(tmp_path / "ward.pcap", 256)
    before = scan([ward()], model())
    [recon] = (incident for incident in before if incident.category == "recon")
    read(
        tmp_path, f"source,categories,reason,expires\n{recon.sources[0].ip},recon,Scanner,\n10.9.9.9,,Old,2020-01-01\n"
    )
    options = "--allowlist", "list.csv", "--stats", "stats.json", "--report", "report.html", "--format", "jsonl"
    result = wardwatch("scan", "ward.pcap", *options, cwd=tmp_path)
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == [i.id for i in before if i != recon]
    [count] = json.loads((tmp_path / "stats.json").read_text())["suppressed"]
    assert (count["reason"], count["incidents"], count["packets"]) == ("Scanner", 1, recon.packets)
    for text in (result.stderr, (tmp_path / "report.html").read_text()):
        assert "suppressed 1 incident of" in text and "10.9.9.9 has expired" in text
