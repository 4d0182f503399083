"""One call's hold on a stream: judges its batches, stores their results and keeps its checkpoint."""

import logging
import random
import time

from opentelemetry.trace import SpanKind
from prometheus_client import Counter, Histogram

from wardwatch.ingest import leases
from wardwatch.ingest.batches import flows_of, nanoseconds
from wardwatch.ingest.models import Models
from wardwatch.ingest.results import Results
from wardwatch.ingest.stages import Stages
from wardwatch.ingest.timeline import Timeline
from wardwatch.knowledge.sightings import Sightings
from wardwatch.runtime import outbox
from wardwatch.runtime.access import Call
from wardwatch.runtime.errors import PreconditionError
from wardwatch.runtime.service import Runtime
from wardwatch.runtime.tables import now
from wardwatch.runtime.telemetry import span
from wardwatch.v1 import flows_pb2 as pb
from wardwatch_models.errors import InputError

END_OF_TIME = 1 << 64
CHECKPOINT_SHARE = 0.05  # of a stream's time, at most, however large its state
HEARD_SECONDS = 20  # between notes that a stream without incidents is alive

FLOWS = Counter("wardwatch_flows", "Flows judged")
REPEATS = Counter("wardwatch_repeated_batches", "Batches ignored because their number had been seen")
DROPPED = Counter("wardwatch_sensor_dropped_packets", "Packets that sensors' kernels dropped", ["site", "sensor"])
BATCH_SECONDS = Histogram("wardwatch_batch_seconds", "From a batch's turn to its results being stored")
CHECKPOINT_SECONDS = Histogram("wardwatch_checkpoint_seconds", "Time taken to store a checkpoint")
log = logging.getLogger(__name__)


class Session:
    def __init__(self, runtime: Runtime, stages: Stages, models: Models, call: Call, opening: pb.OpenStream) -> None:
        self._database, self._settings, self._stages, self._models = runtime.database, runtime.settings, stages, models
        with self._database.write() as connection:
            self._lease, checkpoint = leases.acquire(connection, call.caller, opening)
        self._ordered = opening.ordered
        self._timeline = Timeline(self._lease.site, stages, checkpoint)
        self._sightings = Sightings(self._settings.networks)
        self._model = ""
        self._is_whole = True
        self._heard = time.monotonic()
        self._due = self._heard + self._settings.checkpoint_seconds * random.uniform(0.1, 1)  # not all streams at once

    def status(self) -> pb.SendFlowsResponse:
        lease = self._lease
        return pb.SendFlowsResponse(
            stored=lease.stored, checkpoint=lease.checkpoint, finished=lease.finished, time=now()
        )

    def is_due(self) -> bool:
        lease = self._lease
        return lease.checkpoint < lease.stored and (lease.finished or time.monotonic() > self._due)

    def stay_heard(self) -> None:
        if time.monotonic() > self._heard + HEARD_SECONDS * random.uniform(0.5, 1):
            self._commit(Results())

    def judge(self, batch: pb.FlowBatch) -> None:
        parent = {"traceparent": batch.traceparent} if batch.traceparent else None
        with span("ingest", "judge batch", parent, SpanKind.CONSUMER), BATCH_SECONDS.time():
            self._take(batch)

    def _take(self, batch: pb.FlowBatch) -> None:
        lease = self._lease
        if 0 < batch.sequence <= lease.stored:
            REPEATS.inc()
            return
        if lease.finished:
            raise PreconditionError(f"batch.sequence: this stream ended with batch {lease.stored}")
        if batch.sequence != lease.stored + 1:
            raise InputError(f"batch.sequence: expected {lease.stored + 1}, not {batch.sequence}")
        flows = flows_of(batch)
        complete_before = END_OF_TIME if batch.last else nanoseconds(batch.complete_before, "batch.complete_before")
        model = self._models.for_traffic(lease.site)
        if self._model not in ("", model.bundle.id):
            self.checkpoint()  # so that no replay has the new bundle judge what the old one has judged
        self._model, self._is_whole = model.bundle.id, False
        self._sightings.push(flows)
        found = self._timeline.judge(self._timeline.arrange(flows, self._ordered), model, complete_before)
        lease.stored = batch.sequence
        if found:  # Otherwise there is nothing to store: the sensor keeps the batch until a checkpoint.
            self._commit(found)
        self._is_whole = True
        FLOWS.inc(len(flows))
        DROPPED.labels(lease.site, lease.sensor).inc(batch.dropped_packets)
        log.debug("stored a batch", extra={"sensor": lease.sensor, "sequence": lease.stored, "flows": len(flows)})
        lease.finished = batch.last

    def _commit(self, found: Results) -> None:
        protected = self._stages.protected(self._lease.site, found.suspected())
        protected |= found.unlisted_insiders(self._settings.networks)
        with self._database.write() as connection:
            if found:
                outbox.lock(connection)
            self._lease.renew(connection)
            found.store(connection, self._lease, self._timeline.step, protected)
        self._heard = time.monotonic()

    def checkpoint(self) -> None:
        if not self._is_whole or self._lease.checkpoint == self._lease.stored:
            return
        self._is_whole, started = False, time.thread_time()
        with span("ingest", "checkpoint"), CHECKPOINT_SECONDS.time():
            self._stages.observe(self._sightings.report(self._lease.site, self._model, self._timeline.tracker))
            state = b"" if self._lease.finished else self._timeline.to_bytes()
            with self._database.write() as connection:
                self._lease.keep(connection, state)
        pause = max(self._settings.checkpoint_seconds, (time.thread_time() - started) / CHECKPOINT_SHARE)
        self._is_whole, self._due, self._heard = True, time.monotonic() + pause, time.monotonic()
