"""Takes a stream of flows, and acknowledges each batch once its results are stored."""

import random
import time
from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import Gauge

from wardwatch.ingest.models import Models
from wardwatch.ingest.session import Session
from wardwatch.ingest.stages import Stages
from wardwatch.ingest.turns import Turns
from wardwatch.runtime.access import Call, Places, allow
from wardwatch.runtime.errors import RefusalError, UnavailableError
from wardwatch.runtime.identity import Role
from wardwatch.runtime.service import Runtime
from wardwatch.v1 import flows_pb2 as pb
from wardwatch_models.errors import InputError

LIGHT_FLOWS = 4096
STREAMS = Gauge("wardwatch_streams", "Open streams of flows")


def _is_light(batch: pb.FlowBatch) -> bool:
    return not batch.flows and all(len(column.values) <= 8 * LIGHT_FLOWS for column in batch.columns[:1])


class Flows:
    def __init__(self, runtime: Runtime, stages: Stages, models: Models, turns: Turns) -> None:
        self._runtime, self._stages, self._models = runtime, stages, models
        self._places = Places(runtime.settings.max_streams, "streams")
        self._turns = turns

    @allow(Role.SENSOR, Role.ADMIN)
    def SendFlows(self, requests: Iterator[pb.SendFlowsRequest], call: Call) -> Iterator[pb.SendFlowsResponse]:
        with self._places, STREAMS.track_inprogress():
            yield from self._converse(requests, call)

    def _converse(self, requests: Iterator[pb.SendFlowsRequest], call: Call) -> Iterator[pb.SendFlowsResponse]:
        first = next(requests, None)
        if first is None or not first.HasField("open"):
            raise InputError("open: a stream begins with it")
        session = self._turns.take(Session, self._runtime, self._stages, self._models, call, first.open)
        end = time.monotonic() + self._runtime.settings.stream_seconds * random.uniform(0.9, 1.1)
        try:
            yield session.status()
            for request in requests:
                leaving = call.stopping.is_set() or time.monotonic() > end
                if request.HasField("batch"):
                    self._turns.take(session.judge, request.batch, light=_is_light(request.batch))
                elif not request.HasField("poll"):
                    raise InputError("step: after `open`, send `batch` or `poll`")
                if leaving or request.poll.checkpoint or session.is_due():
                    self._turns.take(session.checkpoint)
                session.stay_heard()
                yield session.status()
                if leaving:
                    raise UnavailableError("this call has had its time; call again and go on from the checkpoint")
        finally:
            with suppress(RefusalError):  # It only shortens the next holder's replay.
                self._turns.take(session.checkpoint)
