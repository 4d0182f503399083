from ipaddress import ip_network

import pytest

from wardwatch.knowledge import inventory
from wardwatch.knowledge.sightings import Sightings
from wardwatch.knowledge.tables import devices
from wardwatch.runtime.errors import RefusalError
from wardwatch.traffic.addresses import ip_halves, ip_text
from wardwatch.traffic.records import ARP, FLOW, SECOND, TCP, UNKNOWN, App, blank, join

PHILIPS = 0x0009FB010203


def talks(sources, target="10.0.0.1", second=100, **fields):
    flows = blank(FLOW, len(sources))
    flows[["src_hi", "src_lo"]] = [ip_halves(source) for source in sources]
    flows["dst_hi"], flows["dst_lo"] = ip_halves(target)
    usual = {"protocol": TCP, "established": True, "answered": True, "src_packets": 3, "dst_packets": 2}
    for name, value in (usual | {"time": second * SECOND} | fields).items():
        flows[name] = value
    return flows


def sighted(flows, networks=()):
    sightings = Sightings(networks)
    sightings.push(flows)
    return sightings.take()


def test_a_device_has_its_vendor_protocols_and_times_in_whatever_order_they_come(admin):
    admin.set_criticality("10.0.0.7", " High ")
    admin.send_flows("later", [talks(["10.0.0.7"], second=900, src_mac=PHILIPS, app=App.HL7)])
    admin.send_flows("earlier", [talks(["10.0.0.7"], src_mac=0x020000000001, app=App.MQTT)])
    _, device = admin.devices()
    assert (device.ip, device.mac, device.criticality) == ("10.0.0.7", "00:09:fb:01:02:03", "high")
    assert "philips" in device.vendor.lower()
    assert device.protocols == ["tcp", "mqtt", "hl7"]
    assert (device.first_seen.seconds, device.last_seen.seconds) == (100, 900)


def test_a_long_inventory_comes_whole_and_in_order(admin):
    addresses = [*map(str, list(ip_network("10.1.0.0/21").hosts())[:1500]), "fd00::1"]
    admin.send_flows("ward", [talks(addresses[::-1], "192.0.2.1")])
    assert [device.ip for device in admin.devices()] == addresses


def test_forged_and_outside_addresses_are_no_devices():
    forged = talks([f"10.2.0.{number}" for number in range(200)], established=False)
    real = talks(["10.0.0.7", "198.51.100.4", "203.0.113.9"])
    rows = sighted(join([forged, real], FLOW), [ip_network("198.51.100.0/24")])
    assert {ip_text(row["hi"], row["lo"]) for row in rows} == {"10.0.0.1", "10.0.0.7", "198.51.100.4"}


def test_an_arp_claim_does_not_replace_a_known_mac():
    flows = join([talks(["10.0.0.7"], src_mac=PHILIPS), talks(["10.0.0.7"], protocol=ARP, src_mac=2)], FLOW)
    assert sighted(flows)[0]["mac"] == PHILIPS


def test_the_zero_mac_of_loopback_is_no_mac():
    assert sighted(talks(["10.0.0.7"], src_mac=0))[0]["mac"] == UNKNOWN


def test_a_full_inventory_updates_its_devices_and_counts_the_rest(database):
    before = inventory.LEFT_OUT._value.get()
    with database.write() as connection:
        inventory.observe(connection, "north", sighted(talks(["10.0.0.9"])), limit=3)
        inventory.observe(connection, "north", sighted(talks([f"10.0.0.{n}" for n in range(5, 10)], second=200)), 3)
        rows = connection.execute(devices.select().order_by(devices.c.address)).all()
    assert [(inventory.ip_of(row.address), row.last_seen.timestamp()) for row in rows] == [
        (ip, 200) for ip in ("10.0.0.1", "10.0.0.5", "10.0.0.9")
    ]
    assert inventory.LEFT_OUT._value.get() - before == 3


@pytest.mark.parametrize(("ip", "criticality", "field"), [("pump", "high", "ip"), ("10.0.0.1", "vital", "criticality")])
def test_a_bad_rating_names_its_field(admin, ip, criticality, field):
    with pytest.raises(RefusalError, match=f"^{field}:"):
        admin.set_criticality(ip, criticality)
