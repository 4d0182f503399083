"""Puts packets or flows into time order, within a bounded buffer."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from wardwatch.traffic.records import Records, join

BLOCK = 1 << 16
Opener = Callable[[], Iterator[Records]]


def _sorted(batches: list[Records]) -> Records:
    records = join(batches, batches[0].dtype) if len(batches) > 1 else batches[0]
    times = records["time"].copy()
    return records if (times[1:] >= times[:-1]).all() else records.take(np.argsort(times, kind="stable"))


def _blocks(batches: Iterable[Records]) -> Iterator[Records]:
    """The same records in sorted blocks of one size, so that nothing depends on how they were cut."""
    parts: list[Records] = []
    held = 0
    for batch in batches:
        while len(batch):
            parts.append(batch[: BLOCK - held])
            held, batch = held + len(parts[-1]), batch[BLOCK - held :]
            if held == BLOCK:
                yield _sorted(parts)
                parts, held = [], 0
    if parts:
        yield _sorted(parts)


def _count_until(run: Records, time: Any) -> int:
    if not len(run) or run["time"][0] > time:
        return 0
    return len(run) if run["time"][-1] <= time else int(np.searchsorted(run["time"], time, "right"))


def in_order(batches: Iterable[Records], lateness: int) -> Iterator[Records]:
    """Sort records of which none comes more than `lateness` places late.

    A later one is still handed on, and downstream it counts as a step of the clock.
    """
    runs: list[Records] = []
    for block in _blocks(batches):
        runs.append(block)
        if sum(map(len, runs)) < lateness + BLOCK:
            continue
        if all(earlier["time"][-1] <= later["time"][0] for earlier, later in pairwise(runs)):
            yield runs.pop(0)
            continue
        merged = _sorted(runs)
        yield merged[:-lateness]
        runs = [merged[at : at + BLOCK] for at in range(len(merged) - lateness, len(merged), BLOCK)]
    if runs:
        merged = _sorted(runs)
        yield from (merged[at : at + BLOCK] for at in range(0, len(merged), BLOCK))


def merge(sources: Iterable[tuple[int, Opener]]) -> Iterator[Records]:
    """One timeline from ordered streams, each given with its first time and opened only when that time comes."""
    waiting = sorted(sources, key=lambda source: source[0])
    streams: list[Iterator[Records]] = []
    heads: list[Records] = []
    while waiting or streams:
        if waiting and all(waiting[0][0] <= head["time"][0] for head in heads):
            streams.append(filter(len, waiting.pop(0)[1]()))
            heads.append(np.zeros(0))
        else:
            safe = min([head["time"][-1] for head in heads] + [start for start, _ in waiting[:1]])
            cuts = [(head, _count_until(head, safe)) for head in heads]
            yield _sorted([head[:due] for head, due in cuts if due])
            heads = [head[due:] for head, due in cuts]
        refilled = [(s, head if len(head) else next(s, None)) for s, head in zip(streams, heads, strict=True)]
        streams = [stream for stream, head in refilled if head is not None]
        heads = [head for _, head in refilled if head is not None]
