"""The public API, put together."""

import threading
from types import ModuleType
from typing import Any

from wardwatch.blocking import upkeep as blocking
from wardwatch.blocking.api import Blocks
from wardwatch.blocking.gateways import Gateways
from wardwatch.ingest import upkeep
from wardwatch.ingest.allowlist import Allowances
from wardwatch.ingest.flows import Flows
from wardwatch.ingest.incidents import Incidents
from wardwatch.ingest.members import Members
from wardwatch.ingest.models import Models
from wardwatch.ingest.records import Records
from wardwatch.ingest.sensors import Sensors
from wardwatch.ingest.stages import PEERS, Stages
from wardwatch.ingest.turns import Turns
from wardwatch.ingest.verdicts import Verdicts
from wardwatch.outputs.api import Outputs
from wardwatch.outputs.courier import LOOK_SECONDS, Courier
from wardwatch.outputs.settings import configured
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.acting import acting
from wardwatch.runtime.handlers import Api
from wardwatch.runtime.identity import Role
from wardwatch.runtime.service import Job, Runtime, Service
from wardwatch.v1 import (
    allowlist_pb2,
    blocks_pb2,
    devices_pb2,
    flows_pb2,
    incidents_pb2,
    members_pb2,
    models_pb2,
    outputs_pb2,
    records_pb2,
    sensors_pb2,
    verdicts_pb2,
)


def _api(module: ModuleType, servicer: object) -> Api:
    [descriptor] = module.DESCRIPTOR.services_by_name.values()
    return Api(descriptor, servicer)


class _ForwardedDevices:
    """The inventory is the knowledge service's; callers need only ingest's address."""

    def __init__(self, runtime: Runtime) -> None:
        self._knowledge = runtime.peer("knowledge", devices_pb2.DESCRIPTOR.services_by_name["DeviceService"])

    @allow(Role.READER, Role.ADMIN, Role.SERVICE)
    def ListDevices(self, request: devices_pb2.ListDevicesRequest, call: Call) -> Any:
        request.site = call.site(request.site)
        return self._knowledge.ListDevices(request)

    @allow(Role.ADMIN, Role.SERVICE)
    def SetCriticality(self, request: devices_pb2.SetCriticalityRequest, call: Call) -> Any:
        request.site, request.by = call.site(request.site), acting(call, request.by)
        return self._knowledge.SetCriticality(request)


def build(runtime: Runtime) -> Service:
    stages, database, settings = Stages(runtime), runtime.database, runtime.settings
    models, warm = Models(runtime, stages), threading.Event()
    turns = Turns(remote="detector" not in runtime.names)
    sensors, outputs = Sensors(runtime), configured()
    couriers = {name: Courier(database, name, output, runtime.stopping) for name, output in outputs.items()}
    apis = [
        _api(flows_pb2, Flows(runtime, stages, models, turns)),
        _api(records_pb2, Records(stages, models)),
        _api(incidents_pb2, Incidents(database)),
        _api(models_pb2, models),
        _api(members_pb2, Members(runtime)),
        _api(sensors_pb2, sensors),
        _api(allowlist_pb2, Allowances(database)),
        _api(verdicts_pb2, Verdicts(database)),
        _api(outputs_pb2, Outputs(database, outputs)),
        Api(blocks_pb2.DESCRIPTOR.services_by_name["BlockService"], Blocks(database, stages.protected)),
        Api(blocks_pb2.DESCRIPTOR.services_by_name["GatewayService"], Gateways(database)),
    ]
    if "knowledge" not in runtime.names:
        apis.append(_api(devices_pb2, _ForwardedDevices(runtime)))

    def check() -> None:
        model = models.shipped()
        for peer in PEERS:
            runtime.check_peer(peer)
        if not warm.is_set():
            upkeep.warm_up(settings.site, stages, model)
            warm.set()

    def close() -> None:
        turns.close()
        for courier in couriers.values():
            courier.close()

    jobs = [
        Job("retention", 3600, lambda: upkeep.retain(database, settings.retention_days, list(outputs))),
        Job("backlog", 10, lambda: upkeep.measure_backlog(database)),
        Job("silence", 5, sensors.watch),
        Job("block expiry", 1, lambda: blocking.expire(database)),
        Job("block review", 2, lambda: blocking.review(database, stages.protected)),
        *(Job(f"output {name}", LOOK_SECONDS, courier.run) for name, courier in couriers.items()),
    ]
    return Service(apis, jobs, check, close)
