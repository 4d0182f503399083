"""Pushing, promoting and rolling back bundles, and finding the one that serves."""

import math
import threading
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import sqlalchemy as sa

from wardwatch.ingest.stages import Stages
from wardwatch.runtime import registry
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.acting import acting
from wardwatch.runtime.errors import ExhaustedError, PreconditionError
from wardwatch.runtime.identity import EVERY_SITE, Role, checked_name
from wardwatch.runtime.registry import LOADED, RECORDS, TRAFFIC
from wardwatch.runtime.service import Runtime
from wardwatch.traffic.model import TrafficModel
from wardwatch.v1 import models_pb2 as pb
from wardwatch_models.archive import MAX_BYTES
from wardwatch_models.bundle import Bundle
from wardwatch_models.errors import InputError
from wardwatch_models.records import predicting

FRESH_SECONDS = 0.5  # within which a promotion reaches the other replicas


def _slot_for(bundle: Bundle, named: str) -> str:
    """Also refuses a bundle that cannot do the slot's job."""
    slot = checked_name("slot", named or (RECORDS if predicting.RECORDS in bundle.metadata else TRAFFIC))
    (TrafficModel if slot == TRAFFIC else predicting.Predictor)(bundle)
    return slot


class Models:
    def __init__(self, runtime: Runtime, stages: Stages) -> None:
        self._database, self._shelf, self._stages = runtime.database, runtime.shelf, stages
        self._shipped = TrafficModel.load()
        self._is_stored = False
        self._serving: dict[str, tuple[float, dict[str, str]]] = {}
        self._looking = threading.Lock()
        self._traffic_model = lru_cache(LOADED)(TrafficModel)
        self._predictor = lru_cache(LOADED)(predicting.Predictor)

    def shipped(self) -> TrafficModel:
        """The other services read it from the database, so replicas of two releases can work together."""
        if not self._is_stored:
            with self._database.write() as connection:
                registry.store(connection, EVERY_SITE, TRAFFIC, self._shipped.bundle, "wardwatch")
            self._is_stored = True
        return self._shipped

    def _promoted(self, site: str, slot: str) -> Bundle | None:
        looked, serving = self._serving.get(site, (-math.inf, {}))
        if time.monotonic() > looked + FRESH_SECONDS:
            looked, serving = self._look(site)
        return self._shelf.get(site, serving[slot]) if slot in serving else None

    def _look(self, site: str) -> tuple[float, dict[str, str]]:
        with self._looking, self._database.read() as connection:  # so that a stale look never lands after a fresh one
            self._serving[site] = time.monotonic(), registry.serving(connection, site)
            return self._serving[site]

    def _now_serving(self, site: str, model: str) -> pb.BundleInfo:
        self._look(site)
        with self._database.read() as connection:
            return self._listed(connection, site)[model]

    def for_traffic(self, site: str) -> TrafficModel:
        bundle, shipped = self._promoted(site, TRAFFIC), self.shipped()
        try:
            return self._traffic_model(bundle) if bundle else shipped
        except InputError:
            raise PreconditionError("the promoted bundle is for another release: promote one or roll back") from None

    def for_records(self, site: str, slot: str) -> predicting.Predictor:
        if slot == TRAFFIC:
            raise InputError(f"slot: {TRAFFIC} judges flows, not records")
        if (bundle := self._promoted(site, slot)) is None:
            raise PreconditionError(f"slot: no bundle has been promoted to {slot}; see `wardwatch models push`")
        return self._predictor(bundle)

    def _rehearse(self, site: str, slot: str, model: str) -> None:
        """Has the services that will run the bundle score a row with it."""
        bundle = self._shelf.get(site, model)
        _slot_for(bundle, slot)
        row = np.tile(bundle.usual, (1, bundle.schema.steps, 1))
        if not np.isfinite(self._stages.score(site, bundle, row)).all():
            raise PreconditionError("model: this bundle's scores are not numbers")

    def _listed(self, connection: sa.Connection, site: str) -> dict[str, pb.BundleInfo]:
        serving = {TRAFFIC: self._shipped.bundle.id} | registry.serving(connection, site)

        def info(row: Any) -> pb.BundleInfo:
            facts = {name: getattr(row, name) for name in ("slot", "method", "pushed_by", "pushed_at")}
            return pb.BundleInfo(model=row.digest, serving=serving.get(row.slot) == row.digest, **facts)

        return {row.digest: info(row) for row in registry.listed(connection, site, self._shipped.bundle.id)}

    @allow(Role.ADMIN, Role.SERVICE)
    def PushBundle(self, requests: Iterator[pb.PushBundleRequest], call: Call) -> pb.PushBundleResponse:
        first = next(requests, pb.PushBundleRequest())
        site, content = call.site(first.site), bytearray(first.content)
        for request in requests:
            content += request.content
            if len(content) > MAX_BYTES:
                raise ExhaustedError(f"content: a bundle may have {MAX_BYTES >> 20} MiB")
        bundle = Bundle(bytes(content), "content: this")
        slot = _slot_for(bundle, first.slot)
        checked_name("content: its method", str(bundle.method))
        with self._database.write() as connection:
            registry.store(connection, site, slot, bundle, call.caller.name)
            return pb.PushBundleResponse(bundle=self._listed(connection, site)[bundle.id])

    @allow(Role.READER, Role.ADMIN, Role.SERVICE)
    def ListBundles(self, request: pb.ListBundlesRequest, call: Call) -> pb.ListBundlesResponse:
        with self._database.read() as connection:
            return pb.ListBundlesResponse(bundles=self._listed(connection, call.site(request.site)).values())

    @allow(Role.ADMIN, Role.SERVICE)
    def PromoteBundle(self, request: pb.PromoteBundleRequest, call: Call) -> pb.PromoteBundleResponse:
        site = call.site(request.site)
        with self._database.read() as connection:
            row = registry.find(connection, site, self._shipped.bundle.id, request.model)
        self._rehearse(site, row.slot, row.digest)
        with self._database.write() as connection:
            registry.promote(connection, site, row.slot, row.digest, acting(call, request.by))
        return pb.PromoteBundleResponse(bundle=self._now_serving(site, row.digest))

    @allow(Role.ADMIN, Role.SERVICE)
    def RollBack(self, request: pb.RollBackRequest, call: Call) -> pb.RollBackResponse:
        site, slot = call.site(request.site), checked_name("slot", request.slot or TRAFFIC)
        with self._database.read() as connection:
            stack = registry.stack(connection, site, slot)
        if len(stack) < (1 if slot == TRAFFIC else 2):
            raise PreconditionError(f"slot: {slot} has no earlier bundle to go back to")
        earlier = stack[1].digest if len(stack) > 1 else self._shipped.bundle.id
        self._rehearse(site, slot, earlier)
        with self._database.write() as connection:
            registry.roll_back(connection, stack[0], earlier, acting(call, request.by))
        return pb.RollBackResponse(bundle=self._now_serving(site, earlier))
