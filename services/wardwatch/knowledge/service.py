"""Explanations and the inventory as a service."""

import json
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from wardwatch.knowledge import devices, inventory
from wardwatch.knowledge.explanation import explain
from wardwatch.knowledge.sightings import SIGHTING
from wardwatch.likelihood.cases import Case
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.handlers import Api
from wardwatch.runtime.identity import Role
from wardwatch.runtime.service import INTERNAL_MESSAGE_LIMIT, Job, Runtime, Service
from wardwatch.runtime.tables import now
from wardwatch.v1 import devices_pb2
from wardwatch.v1 import knowledge_pb2 as pb
from wardwatch_models.errors import InputError

API = pb.DESCRIPTOR.services_by_name["KnowledgeService"]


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
        site, content = call.site(request.site), request.sightings
        if len(content) % SIGHTING.itemsize:
            raise InputError(f"sightings: each takes {SIGHTING.itemsize} bytes")
        with self.runtime.database.write() as connection:
            inventory.observe(connection, site, np.frombuffer(content, SIGHTING), self.runtime.settings.max_devices)
        return pb.ObserveResponse()

    def retain(self) -> None:
        with self.runtime.database.write() as connection:
            inventory.forget(connection, now() - timedelta(self.runtime.settings.retention_days))


def build(runtime: Runtime) -> Service:
    knowledge = Knowledge(runtime)
    return Service(
        [Api(API, knowledge), Api(devices_pb2.DESCRIPTOR.services_by_name["DeviceService"], devices.Devices(runtime))],
        [Job("device retention", 3600, knowledge.retain)],
        message_limit=INTERNAL_MESSAGE_LIMIT,
    )
