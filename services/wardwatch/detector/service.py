"""The detector as a service."""

from collections.abc import Callable
from functools import cache

import numpy as np
from prometheus_client import Counter

from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.handlers import Api
from wardwatch.runtime.identity import Role
from wardwatch.runtime.service import INTERNAL_MESSAGE_LIMIT, Runtime, Service
from wardwatch.runtime.tensors import to_array, to_tensor
from wardwatch.v1 import detector_pb2 as pb
from wardwatch_models.bundle import Bundle
from wardwatch_models.schema import Floats

API = pb.DESCRIPTOR.services_by_name["DetectorService"]
ROWS = Counter("wardwatch_detector_rows", "Rows run through a graph")


class Detection:
    def __init__(self, runtime: Runtime, run: Callable[[Bundle, Floats], dict[str, Floats]]) -> None:
        self._shelf = runtime.shelf
        self._run = run

    @allow(Role.SERVICE)
    def Detect(self, request: pb.DetectRequest, call: Call) -> pb.DetectResponse:
        bundle = self._shelf.get(call.site(request.site), request.model)
        rows = bundle.schema.rows(to_array(request.rows, "rows"))
        outputs = self._run(bundle, rows)
        ROWS.inc(len(rows))
        return pb.DetectResponse(outputs={name: to_tensor(values) for name, values in outputs.items()})


def build(runtime: Runtime) -> Service:
    if runtime.settings.triton is None:
        embedded = Detection(runtime, lambda bundle, rows: bundle.detector(rows))
        return Service([Api(API, embedded)], message_limit=INTERNAL_MESSAGE_LIMIT)
    from wardwatch.detector.triton import Triton
    from wardwatch.traffic.model import SHIPPED

    triton = Triton(runtime.settings.triton, runtime.settings.triton_credentials)

    @cache
    def warm_up() -> None:
        """So that no alert waits for the load, and an upgrade to a Triton that cannot run graphs stops at one pod."""
        bundle = Bundle.load(SHIPPED)
        triton.run(bundle, np.zeros((1, bundle.schema.steps, len(bundle.schema.names)), np.float32))

    def check() -> None:
        triton.check()
        warm_up()

    return Service([Api(API, Detection(runtime, triton.run))], (), check, triton.close, INTERNAL_MESSAGE_LIMIT)
