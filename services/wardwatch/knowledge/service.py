"""Explanations and the inventory as a service."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from wardwatch.knowledge import devices, drift, inventory, links
from wardwatch.knowledge.explanation import explain
from wardwatch.knowledge.protection import protected_among
from wardwatch.knowledge.sightings import LINK, SIGHTING
from wardwatch.likelihood.cases import Case
from wardwatch.runtime import retention
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.handlers import Api
from wardwatch.runtime.identity import Role
from wardwatch.runtime.paging import MAX_PAGE
from wardwatch.runtime.service import INTERNAL_MESSAGE_LIMIT, Job, Runtime, Service
from wardwatch.traffic.records import Records
from wardwatch.v1 import devices_pb2, inventory_pb2
from wardwatch.v1 import knowledge_pb2 as pb
from wardwatch_models.errors import InputError

API = pb.DESCRIPTOR.services_by_name["KnowledgeService"]
DEVICES = devices_pb2.DESCRIPTOR.services_by_name["DeviceService"]
INVENTORY = inventory_pb2.DESCRIPTOR.services_by_name["InventoryService"]
_LINKS_AT_ONCE = 2000  # in one transaction, which on SQLite holds up alerts


def _records(field: str, content: bytes, dtype: np.dtype[Any]) -> Records:
    if len(content) % dtype.itemsize:
        raise InputError(f"{field}: each takes {dtype.itemsize} bytes")
    return np.frombuffer(content, dtype)


@dataclass(frozen=True)
class Knowledge:
    runtime: Runtime

    @allow(Role.SERVICE)
    def Explain(self, request: pb.ExplainRequest, call: Call) -> pb.ExplainResponse:
        site = call.site(request.site)
        cases = [Case.from_bytes(case.content) for case in request.cases]
        bundles = [self.runtime.shelf.get(site, case.model) for case in cases]
        with self.runtime.database.read() as connection:
            ratings = inventory.Ratings(connection, site)
            incidents = [explain(case, bundle, site, ratings) for case, bundle in zip(cases, bundles, strict=True)]
        return pb.ExplainResponse(incidents=[json.dumps(incident.as_json()) for incident in incidents])

    @allow(Role.SERVICE)
    def Observe(self, request: pb.ObserveRequest, call: Call) -> pb.ObserveResponse:
        site, database = call.site(request.site), self.runtime.database
        sightings, seen = _records("sightings", request.sightings, SIGHTING), _records("links", request.links, LINK)
        bundle = self.runtime.shelf.get(site, request.model) if request.rows and request.model else None
        with database.write() as connection:
            inventory.observe(connection, site, sightings, self.runtime.settings.max_devices)
            if bundle:
                drift.note(connection, site, bundle, request.rows)
        for start in range(0, len(seen), _LINKS_AT_ONCE):
            with database.write() as connection:
                links.observe(connection, site, seen[start : start + _LINKS_AT_ONCE])
        return pb.ObserveResponse()

    @allow(Role.SERVICE)
    def FindProtected(self, request: pb.FindProtectedRequest, call: Call) -> pb.FindProtectedResponse:
        site, networks = call.site(request.site), self.runtime.settings.networks
        if len(request.ips) > MAX_PAGE:
            raise InputError(f"ips: at most {MAX_PAGE:,}")
        with self.runtime.database.read() as connection:
            return pb.FindProtectedResponse(protected=protected_among(connection, site, request.ips, networks))

    @allow(Role.SERVICE)
    def GetDrift(self, request: pb.GetDriftRequest, call: Call) -> pb.GetDriftResponse:
        with self.runtime.database.read() as connection:
            rows = drift.days(connection, call.site(request.site), request.model)
        return pb.GetDriftResponse(days=[pb.DriftDay(day=str(r.day), rows=r.rows, outside=r.outside) for r in rows])

    def retain(self) -> None:
        if (before := retention.horizon(self.runtime.database, self.runtime.settings.retention_days)) is None:
            return
        with self.runtime.database.write() as connection:
            inventory.forget(connection, before)
            links.forget(connection)
            drift.forget(connection)


def build(runtime: Runtime) -> Service:
    knowledge, listed = Knowledge(runtime), devices.Devices(runtime)
    return Service(
        [Api(API, knowledge), Api(DEVICES, listed), Api(INVENTORY, listed)],
        [Job("device retention", 3600, knowledge.retain)],
        message_limit=INTERNAL_MESSAGE_LIMIT,
    )
