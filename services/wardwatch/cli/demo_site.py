"""Fills the site of `up --demo`. The simulator's flows go through the real services, and are sent on no interface."""

import random
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import timedelta
from ipaddress import IPv4Address
from typing import Any

import numpy as np

from wardwatch.client import Client
from wardwatch.client.spool import DEFAULT_LIMIT, Spool
from wardwatch.client.uplink import Uplink
from wardwatch.console.access.roles import Person, Role
from wardwatch.console.api import allowlist, incidents, models
from wardwatch.console.desk import Desk
from wardwatch.console.parts import Parts
from wardwatch.console.queue import Wanted
from wardwatch.console.uploads import Upload
from wardwatch.federation.demo import play
from wardwatch.runtime import identity
from wardwatch.runtime.certificates import Authority
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.service import Job
from wardwatch.runtime.tables import now
from wardwatch.runtime.triage import Triage, triage
from wardwatch.traffic.records import FLOW, SECOND, Records, join
from wardwatch.traffic.simulator.captures import START, Simulation, simulate
from wardwatch.traffic.simulator.script import Script
from wardwatch.traffic.simulator.ward import Ward
from wardwatch.traffic.watcher import MAX_BATCH

SEED, DEVICES, MINUTES = 1, 24, 12  # The same three give the same ward, whatever the attacks.
# By how many days ago. The first attack of a capture always comes from the same host: here, the site's own scanner.
EARLIER = {
    23: ("port_scan", "syn_flood", "password_guessing"),
    16: ("host_sweep", "mqtt_publish_flood"),
    9: ("port_scan", "udp_flood", "os_scan", "mqtt_connect_flood"),
    3: ("host_sweep", "arp_spoofing", "icmp_flood"),
}
TODAY = ("port_scan", "os_scan", "password_guessing", "arp_spoofing", "distributed_flood", "slowite", "exfiltration")
LIVE_SECONDS = 240  # of today's capture that are still to come, so that its last attack arrives while someone watches
_KINDS = (("Infusion pump", "critical"), ("Patient monitor", "high"), ("Ventilator", "critical"), ("Scale", "low"))
_NTP = 123


def _ip(number: int) -> str:
    return str(IPv4Address(int(number) & 0xFFFFFFFF))


def _ending_at(simulation: Simulation, end: float) -> Records:
    flows = join(list(simulation.flows()), FLOW)
    flows["time"] += (int(end) - 60 * MINUTES - START) * SECOND
    return flows


def _batches(flows: Records) -> Sequence[Records]:
    return [flows[start : start + MAX_BATCH] for start in range(0, len(flows), MAX_BATCH)]


class DemoSite(ExitStack):
    def __init__(self, parts: Parts) -> None:
        super().__init__()
        self._runtime, site = parts.runtime, parts.runtime.settings.site
        self._desk = Desk(parts, Person("demo", {site: Role.ADMIN}), site)

    def _sensor(self, name: str) -> Client:
        settings = self._runtime.settings
        credentials = Credentials(settings.home / "demo" / name)
        who = identity.Identity(settings.site, identity.Role.SENSOR, name)
        credentials.issue(
            Authority.load_or_create(settings.authority_folder()), who, timedelta(settings.certificate_days)
        )
        return self.enter_context(Client(credentials, self._runtime.address))

    def _uplink(self, sensor: str) -> Uplink:
        spool = self.enter_context(closing(Spool(None, DEFAULT_LIMIT)))
        return Uplink(self._sensor(sensor), f"demo:{time.time_ns()}", spool, True, self._runtime.stopping)

    def fill(self) -> Job:
        """Plays the past, unless an earlier run has. The job plays the rest of today as its time comes."""
        today = simulate(DEVICES, MINUTES, TODAY, SEED)
        flows = _ending_at(today, time.time() + LIVE_SECONDS)
        if not self._desk.parts.uploads.listed(self._desk.site):
            self._describe(flows)
            self._play_earlier(_ip(today.attacks[0].sources["ip"].item()))
            self._upload()
        play(self._runtime)
        uplink = self.enter_context(self._uplink("icu"))

        def send_due() -> None:
            nonlocal flows
            due, flows = np.split(flows, [np.searchsorted(flows["time"] // SECOND, int(time.time()))])
            for batch in _batches(due):
                uplink.send(batch)

        send_due()
        uplink.drain(60)
        return Job("demo", 1, send_due)

    def _describe(self, flows: Records) -> None:
        ward = Ward(Script(np.random.default_rng(SEED), 60 * MINUTES))
        servers = {"Gateway": ward.gateway, "DNS server": ward.resolver, "MQTT broker": ward.broker}
        never = [{"network": _ip(host["ip"]), "reason": name} for name, host in servers.items()]
        servers |= {"HL7 engine": ward.engine, "Image archive": ward.archive}
        changes = [
            {"ip": _ip(host["ip"]), "name": name, "location": "Server room", "criticality": "high"}
            for name, host in servers.items()
        ]
        keeps_time = (flows["dst_port"] == _NTP) & (flows["dst_lo"] & 0xFFFFFFFF == ward.gateway["ip"])
        for number, address in enumerate(np.unique(flows["src_lo"][keeps_time])[:DEVICES]):
            bed, (name, criticality) = number // len(_KINDS) + 1, _KINDS[number % len(_KINDS)]
            described = {"name": f"{name} {bed}", "location": f"ICU bed {bed}", "criticality": criticality}
            changes.append({"ip": _ip(address), **described})
        self._desk.ask("UpdateDevices", changes=changes)
        self._desk.ask("UpdateBlockPolicy", mode="approve", add_never_block=never)

    def _play_earlier(self, scanner: str) -> None:
        """The scanner's first scan is closed as a false alarm and allowed; the other incidents are closed as true."""
        desk, sensor = self._desk, self._sensor("icu")
        for days, attacks in EARLIER.items():
            end = time.time() - 86_400 * days - random.Random(days).uniform(0, 20_000)
            sensor.send_flows(
                f"file:{days}", _batches(_ending_at(simulate(DEVICES, MINUTES, attacks, SEED), end)), True
            )
            for incident in incidents.list_incidents(desk, Wanted(status="new"))["incidents"]:
                change = Triage(verdict="true_positive", comment="Traced to a contractor's laptop, now removed.")
                if incident["sources"][0]["ip"] == scanner:
                    change = Triage(verdict="false_positive", comment="This is our own vulnerability scanner.")
                elif days == min(EARLIER):
                    change = Triage(
                        status="acknowledged",
                        assignee=desk.person.name,
                        comment="Asked the network team for the switch port.",
                    )
                with self._runtime.database.write() as connection:
                    triage(connection, desk.site, incident["id"], desk.person.name, change)
            for block in desk.ask("ListBlocks", states=["proposed"])["blocks"]:
                desk.ask("UndoBlock", id=block["id"])
            if days == max(EARLIER):
                entry: dict[str, Any] = {
                    "source": scanner,
                    "categories": ["recon"],
                    "reason": "The weekly vulnerability scan",
                }
                allowlist.add_allowance(desk, allowlist.NewAllowance(**entry, expires=now() + timedelta(90)))
        with self._uplink("radiology") as unplugged:  # It raises the alert of a silent sensor two minutes from now.
            unplugged.send(np.zeros(0, FLOW))
            unplugged.drain(60)

    def _upload(self) -> None:
        desk = self._desk
        with desk.parts.uploads.place() as (file, held):
            simulate(8, 2, ["mqtt_malformed"], SEED + 1).write(file, snap=256)
            desk.parts.uploads.start(
                Upload(desk.site, "theatre.pcap", desk.person.name, file), models.serving(desk), held
            )
