"""The whole pipeline in one process: flows in, incidents out."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from wardwatch.categories import CLASSES
from wardwatch.incident import DEFAULT_SITE, Incident
from wardwatch.knowledge.explanation import explain
from wardwatch.likelihood.allowlist import NOTHING, Allowlist
from wardwatch.likelihood.cases import Case, expire, fold
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.records import FLOW, WINDOW, Records
from wardwatch.traffic.watcher import MAX_BATCH, Watcher
from wardwatch_models.parallel import one_ahead


def _steps(batches: Iterable[Records]) -> Iterator[tuple[Records, bool]]:
    """Batches of a size that a watcher takes, and whether each is the last."""
    for flows in batches:
        for at in range(0, len(flows), MAX_BATCH):
            yield flows[at : at + MAX_BATCH], False
    yield np.zeros(0, FLOW), True


def scan(
    batches: Iterable[Records],
    model: TrafficModel,
    site: str = DEFAULT_SITE,
    allowlist: Allowlist = NOTHING,
    on_suppressed: Callable[[Case], object] = lambda _: None,
) -> list[Incident]:
    """The incidents in flows that are in time order, earliest first."""
    watcher, bundle = Watcher(), model.bundle
    open_cases: dict[str, Case] = {}
    unfinished: dict[int, Case] = {}  # A case is explained once nothing more can join it.
    incidents = []
    for flows, last in _steps(one_ahead(batches)):
        candidates = watcher.observe(flows, model.gate, close=last)
        probabilities = bundle.score(candidates.values) if len(candidates) else np.zeros((0, len(CLASSES)))
        changed = fold(open_cases, watcher.attribute(candidates, probabilities), bundle.id, allowlist)
        unfinished |= {id(case): case for case, _ in changed}
        if last:
            open_cases.clear()
        else:
            expire(open_cases, int(flows["time"][-1]) - WINDOW)
        for case in [case for case in unfinished.values() if open_cases.get(case.key) is not case]:
            del unfinished[id(case)]
            if case.allowance:
                on_suppressed(case)
            else:
                incidents.append(explain(case, bundle, site))
    return sorted(incidents, key=lambda incident: (incident.first_seen, incident.id))
