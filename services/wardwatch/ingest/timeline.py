"""One stream's state, and the steps of `scan` on it, with each stage behind its service."""

import logging
import zlib
from typing import Any

import numpy as np
from prometheus_client import Counter

from wardwatch.feedback import sampled
from wardwatch.ingest.batches import in_order
from wardwatch.ingest.results import Found, Results
from wardwatch.ingest.stages import Stages
from wardwatch.likelihood.cases import expire
from wardwatch.traffic.behaviour.tracker import Candidates, Tracker
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.records import WINDOW, Records
from wardwatch.traffic.trail import Findings
from wardwatch.traffic.watcher import Watcher
from wardwatch.v1.checkpoint_pb2 import StreamCheckpoint
from wardwatch.v1.likelihood_pb2 import Case, Screening

MAX_CASE_BYTES = 128 << 20  # of one stream's open cases; past it the stalest close early, their incidents stored
CLOSED_EARLY = Counter("wardwatch_cases_closed_early", "Open cases dropped for lack of room")
RESTARTED = Counter("wardwatch_checkpoints_unusable", "Checkpoints whose baselines had to be learned again")
FORGOTTEN = Counter("wardwatch_forgotten_rows", "Rows dropped from a full table of behaviour state", ["table"])
log = logging.getLogger(__name__)


def _origins(findings: Findings, candidates: Candidates) -> Records:
    """For each flagged row, which holds only its last step, the candidate that holds all of them."""
    wanted, offered = (
        np.ascontiguousarray(rows).view(f"S{rows.shape[1] * rows.itemsize}").ravel()
        for rows in (findings.verdicts["values"], candidates.values[:, -1])
    )
    order = np.argsort(offered)
    return order[np.searchsorted(offered, wanted, sorter=order)]


class Timeline:
    """After a call that raised, it is in mid-step and must be thrown away."""

    def __init__(self, site: str, stages: Stages, checkpoint: bytes | None) -> None:
        self._site, self._stages = site, stages
        stored = StreamCheckpoint.FromString(checkpoint or b"")
        self.step, self._reached, self._newest = stored.step, stored.reached, stored.newest
        self._watcher = Watcher()
        self._cases: dict[str, Any] = {}
        self._busy: set[str] = set()
        if stored.watcher:
            try:
                self._watcher = Watcher.from_bytes(zlib.decompress(stored.watcher))
                self._cases = {case.key: Case.FromString(case.SerializeToString()) for case in stored.cases}
            except (ValueError, TypeError, KeyError):  # as after going back to an earlier release
                RESTARTED.inc()
                log.warning("this release cannot read the stream's checkpoint, so it learns the baselines again")

    @property
    def tracker(self) -> Tracker:
        return self._watcher.tracker

    def to_bytes(self) -> bytes:
        watcher = zlib.compress(self._watcher.to_bytes(), 1)
        times = {"reached": self._reached, "newest": self._newest}
        return StreamCheckpoint(
            step=self.step, watcher=watcher, cases=self._cases.values(), **times
        ).SerializeToString()

    def arrange(self, flows: Records, ordered: bool) -> Records:
        """Notes how far time has come, and gives the flows in the order in which they count."""
        if len(flows):
            self._newest = int(flows["time"][-1] if ordered else flows["time"].max())
            flows = flows if ordered else in_order(flows, self._reached)
            self._reached = int(flows["time"][-1])
        return flows

    def judge(self, flows: Records, model: TrafficModel, complete_before: int) -> Results:
        """What becomes of each case that these arranged flows open or change."""
        self.step += 1
        close = complete_before >= (self._newest // WINDOW + 1) * WINDOW
        candidates = self._watcher.observe(flows, model.gate, close)
        for name, table in self._watcher.tracker.tables.items():
            if table.forgotten:
                FORGOTTEN.labels(name).inc(table.forgotten)
                table.forgotten = 0
        probabilities = self._stages.score(self._site, model.bundle, candidates.values)
        findings = self._watcher.attribute(candidates, probabilities)
        changed = self._group(findings, model) if len(findings) else []
        expire(self._cases, self._reached - WINDOW)
        suppressed = [screening.suppression for _, screening in changed if screening.HasField("suppression")]
        raised = [(case, screening) for case, screening in changed if not screening.HasField("suppression")]
        if not raised:
            return Results([], suppressed)
        incidents = self._stages.explain(self._site, [case for case, _ in raised])
        rows = candidates.values[_origins(findings, candidates)]
        found = [
            Found(case.key, incident, sampled(rows[list(screening.rows)]), screening.suspects)
            for (case, screening), incident in zip(raised, incidents, strict=True)
        ]
        return Results(found, suppressed)

    def _group(self, findings: Findings, model: TrafficModel) -> list[tuple[Case, Screening]]:
        """Sends only the cases that changed last time, and asks again if the answer shows that it needed others."""
        sent = self._busy & self._cases.keys()
        while True:
            changed = self._stages.group(self._site, model.bundle.id, findings, map(self._cases.__getitem__, sent))
            self._busy = {case.key for case, _ in changed}
            if (needed := self._busy & self._cases.keys()) <= sent:
                break
            sent |= needed
        for case, _ in changed:
            self._cases.pop(case.key, None)
            self._cases[case.key] = case
        size = sum(case.ByteSize() for case in self._cases.values())
        while size > MAX_CASE_BYTES:
            size -= self._cases.pop(next(iter(self._cases))).ByteSize()
            CLOSED_EARLY.inc()
        return changed
