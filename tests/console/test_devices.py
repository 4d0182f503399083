import csv
import io

import numpy as np
import pytest

from tests.console.consoles import ON_BOTH_DATABASES
from tests.ingest.test_devices import PHILIPS, talks
from tests.outside.bundles import twin
from tests.outside.traffic import ward
from wardwatch.knowledge import links
from wardwatch.traffic.model import TrafficModel
from wardwatch.v1 import knowledge_pb2

REGISTER = "ip,name,location,criticality,protected\n10.0.0.7,Pump 1,Süd 2,high,yes\n10.0.0.8,Kiosk,Lobby,low,no\n"
READ = [("10.0.0.7", "Pump 1", "Süd 2", "high", True), ("10.0.0.8", "Kiosk", "Lobby", "low", False)]


def listed(site, **wanted):
    devices = site.admin.api("GET", "/devices", params=wanted)["devices"]
    return [tuple(one[name] for name in ("ip", "name", "location", "criticality", "protected")) for one in devices]


def imported(site, text, **options):
    return site.admin.api("POST", "/devices", content=text if isinstance(text, bytes) else text.encode(), **options)


@pytest.mark.parametrize(
    "text",
    [
        REGISTER,
        "\ufeff" + REGISTER.replace("\n", "\r\n").replace(",", ";"),
        "Asset register\n\n" + REGISTER.replace(",", "\t") + "\t\t\t\t\n",
        REGISTER.replace("ip,name,location", "IP Address, Device Name ,Ward").replace("high,yes", " High ,TRUE"),
        REGISTER + REGISTER,
    ],
)
def test_a_register_is_read_as_people_save_it(site, text):
    assert imported(site, text) == {"added": 2, "changed": 0, "unchanged": 0, "ignored_columns": []}
    assert listed(site) == READ


def test_a_bad_register_says_why_and_changes_nothing(site):
    for text, cause in (
        (REGISTER + "10.0.0.300,Scale,,,\n", "'10.0.0.300' is not an IPv4"),
        (REGISTER + "10.0.0.9,Scale,,vital,\n", "criticality of 10.0.0.9 must be one of"),
        (REGISTER + "10.0.0.9,Scale,,,maybe\n", "protected of 10.0.0.9 must be yes or no"),
        (REGISTER + "::ffff:10.0.0.7,Other,,,\n", "10.0.0.7 has two rows"),
        (REGISTER + ",Scale,,,\n", "'Scale' has no address"),
        (REGISTER + f"10.0.0.9,{'x' * 201},,,\n", "name of 10.0.0.9: at most 200"),
        ("host,name\n10.0.0.9,Scale\n", "no column is named ip"),
        (REGISTER.encode("cp1252"), "CSV UTF-8"),
        (b"", "empty"),
    ):
        detail = imported(site, text, status=400)["detail"]
        assert cause in detail and "/tmp" not in detail
    assert listed(site) == []


@ON_BOTH_DATABASES
def test_an_export_holds_no_formula_and_comes_back_unchanged(site):
    names = ["=1+1", "+cmd|x", "-a", "@SUM(A1)", 'a "b", c;', "007", "NA", "'quoted"]
    for number, name in enumerate(names, 1):
        site.analyst.api("PATCH", f"/devices/10.0.0.{number}", {"name": name})
    export = site.viewer.get("/api/devices.csv").content
    cells = [row["name"] for row in csv.DictReader(io.StringIO(export.decode()))]
    assert cells[:7] == ["'=1+1", "'+cmd|x", "'-a", "'@SUM(A1)", *names[4:7]]
    assert imported(site, export)["unchanged"] == len(names)


def test_an_empty_cell_changes_nothing_and_a_long_inventory_is_exported_whole(site):
    assert site.viewer.get("/api/devices.csv").text.count("\n") == 1
    imported(site, REGISTER)
    many = "".join(f"10.1.{number >> 8}.{number & 255},,x\n" for number in range(1200))
    reply = imported(site, f"ip,name,serial\n10.0.0.7,,x\n{many}")
    assert reply == {"added": 1200, "changed": 0, "unchanged": 1, "ignored_columns": ["serial"]}
    assert listed(site)[:2] == READ
    assert site.viewer.get("/api/devices.csv").text.count("\n") == 1203


@ON_BOTH_DATABASES
def test_devices_are_found_by_address_subnet_mac_name_and_vendor(site):
    imported(site, REGISTER + "10.0.70.1,100% sure,,,\n")
    site.sensor.send_flows("ward", [talks(["10.0.0.7"], "192.0.2.1", src_mac=PHILIPS)])
    for text in ("10.0.0.7", "10.0.0.6/31", "00:09:FB", "pump", "süd", "philips"):
        assert listed(site, q=text) == READ[:1], text
    assert [len(listed(site, q=text)) for text in ("10.0.0", "10.0.", "%", "_", "999")] == [2, 3, 1, 0, 0]
    assert listed(site, only="unprotected") == READ[1:]


@ON_BOTH_DATABASES
def test_a_device_is_learning_for_five_minutes_and_its_page_says_so(site):
    for second, is_learning in ((100, True), (399, True), (400, False)):
        site.sensor.send_flows(str(second), [talks(["10.0.0.7"], second=second)])
        assert site.viewer.api("GET", "/devices/10.0.0.7")["device"]["learning"] is is_learning
        assert ("still learning this device" in site.viewer.get("/devices/10.0.0.7").text) is is_learning


@ON_BOTH_DATABASES
def test_who_talks_to_whom_leaves_out_forged_sources_and_is_bounded(console, site):
    site.sensor.send_flows("real", [talks(["10.0.0.7", "10.0.0.8"], dst_port=1883)])
    site.sensor.send_flows("forged", [talks(["10.0.0.9"], dst_port=1883, established=False)])
    assert site.viewer.api("GET", "/servers")["servers"] == [
        {"ip": "10.0.0.1", "protocol": "tcp", "port": 1883, "clients": 2}
    ]
    [link] = site.viewer.api("GET", "/devices/10.0.0.7")["links"]
    assert (link["client"], link["server"]) == ("10.0.0.7", "10.0.0.1")
    with console.database.write() as connection:
        links.forget(connection, limit=1)
    assert site.viewer.api("GET", "/devices/10.0.0.1")["link_count"] == 1


@ON_BOTH_DATABASES
def test_only_an_admin_lifts_protection_and_it_returns_with_another_mac(site):
    site.sensor.send_flows("kiosk", [talks(["10.0.0.7"], src_mac=0x020000000001)])
    site.analyst.api("PATCH", "/devices/10.0.0.7", {"protected": False}, status=403)
    assert not site.admin.api("PATCH", "/devices/10.0.0.7", {"protected": False})["device"]["protected"]
    site.sensor.send_flows("pump", [talks(["10.0.0.7"], second=900, src_mac=PHILIPS)])
    assert site.viewer.api("GET", "/devices/10.0.0.7")["device"]["protected"]


def test_drift_is_none_on_the_simulators_ward_and_names_a_feature_that_moves(console, site):
    bundle = TrafficModel.load().bundle
    for stream in "ab":
        site.sensor.send_flows(stream, [ward()], ordered=True)
    model = site.viewer.api("GET", f"/models/{bundle.id}")
    assert (model["sampled_rows"] >= 50, model["drifted"]) == (True, [])
    moved = site.client.push_bundle(twin("moved").content).model
    assert site.viewer.api("GET", f"/models/{moved}")["features"][0]["outside"] is None
    rows = np.tile(bundle.usual, (100, 1))
    rows[:40, 3] = bundle.graph.features[3].high + 1
    knowledge = console.host.runtime.peer("knowledge", knowledge_pb2.DESCRIPTOR.services_by_name["KnowledgeService"])
    knowledge.Observe(knowledge_pb2.ObserveRequest(site=site.name, model=moved, rows=rows.tobytes()))
    model = site.viewer.api("GET", f"/models/{moved}")
    assert model["drifted"] == [bundle.graph.features[3].name]
    assert sorted(feature["outside"] for feature in model["features"])[-2:] == [0, 0.4]
    assert "1 feature has drifted" in site.viewer.get(f"/models/{moved}").text
