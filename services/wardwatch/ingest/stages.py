"""The other services, as ingest uses them."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from wardwatch.runtime.errors import UnavailableError
from wardwatch.runtime.findings import from_findings
from wardwatch.runtime.paging import MAX_PAGE
from wardwatch.runtime.service import Runtime
from wardwatch.runtime.tensors import to_array, to_tensor
from wardwatch.traffic.trail import Findings
from wardwatch.v1 import detector_pb2, knowledge_pb2, likelihood_pb2
from wardwatch.v1.likelihood_pb2 import Case, Screening
from wardwatch_models.bundle import Bundle
from wardwatch_models.schema import Floats

PEERS = ("detector", "likelihood", "knowledge")
PATIENCE = 3.0  # seconds for which a call is repeated, enough to find another replica
_PART = 8 << 20  # bytes of rows in one call


class Stages:
    """Every call can be repeated: the same request has the same effect."""

    def __init__(self, runtime: Runtime) -> None:
        self._stopping = runtime.stopping
        self._detector, self._likelihood, self._knowledge = (
            runtime.peer(name, *module.DESCRIPTOR.services_by_name.values())
            for name, module in zip(PEERS, (detector_pb2, likelihood_pb2, knowledge_pb2), strict=True)
        )

    def _ask(self, method: Callable[[Any], Any], request: Any) -> Any:
        deadline, pause = time.monotonic() + PATIENCE, 0.02
        while True:
            try:
                return method(request)
            except UnavailableError:
                if time.monotonic() + pause > deadline or self._stopping.wait(pause):
                    raise
                pause *= 2

    def score(self, site: str, bundle: Bundle, rows: Floats) -> Floats:
        """What `bundle.score(rows)` gives."""
        parts = [np.zeros((0, len(bundle.classes)), np.float32)]
        size = _PART // (4 * rows.shape[1] * rows.shape[2]) + 1
        for part in (rows[start : start + size] for start in range(0, len(rows), size)):
            detect = detector_pb2.DetectRequest(site=site, model=bundle.id)
            to_tensor(part, detect.rows)
            outputs = self._ask(self._detector.Detect, detect).outputs
            weigh = likelihood_pb2.WeighRequest(
                site=site, model=bundle.id, rows=to_tensor(part[:, -1]), outputs=outputs
            )
            parts.append(to_array(self._ask(self._likelihood.Weigh, weigh).probabilities, "probabilities"))
        return np.concatenate(parts)

    def group(self, site: str, model: str, findings: Findings, cases: Iterable[Case]) -> list[tuple[Case, Screening]]:
        request = likelihood_pb2.GroupRequest(site=site, model=model, findings=from_findings(findings), cases=cases)
        reply = self._ask(self._likelihood.Group, request)
        # Copies, since a part of a message keeps all of it in memory.
        changed = (Case.FromString(case.SerializeToString()) for case in reply.cases)
        return list(zip(changed, reply.screenings, strict=True))

    def explain(self, site: str, cases: list[Case]) -> list[dict[str, Any]]:
        reply = self._ask(self._knowledge.Explain, knowledge_pb2.ExplainRequest(site=site, cases=cases))
        return list(map(json.loads, reply.incidents))

    def observe(self, report: knowledge_pb2.ObserveRequest) -> None:
        self._ask(self._knowledge.Observe, report)

    def protected(self, site: str, ips: Sequence[str]) -> set[str]:
        """Those of the addresses that only a named person may block."""
        parts = (ips[start : start + MAX_PAGE] for start in range(0, len(ips), MAX_PAGE))
        requests = (knowledge_pb2.FindProtectedRequest(site=site, ips=part) for part in parts)
        return {ip for request in requests for ip in self._ask(self._knowledge.FindProtected, request).protected}
