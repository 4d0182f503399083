"""Analysts' verdicts, as `wardwatch verdicts` writes them, and the examples that they make."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wardwatch import feedback
from wardwatch.categories import BENIGN, CLASSES, FAMILY_OF
from wardwatch.traffic.addresses import ip_halves
from wardwatch.traffic.behaviour.features import LONG, STEPS, WIDTH
from wardwatch.traffic.records import SECOND, Records
from wardwatch.training.examples import Array
from wardwatch_models.errors import InputError

MAX_VERDICTS = 5000  # 32 rows each are some 300 MB
LONGEST_LINE = 1 << 20
_AFTERMATH = 3 * LONG * SECOND  # for which an attack still shows in its device's long sums


@dataclass(frozen=True)
class Verdict:
    incident: str
    is_true: bool
    category: str
    rows: Array  # empty if none were kept, or they are of another release's features
    span: tuple[int, int]  # nanoseconds
    addresses: list[tuple[int, int]]  # of the devices whose rows showed it
    macs: list[int]

    @property
    def label(self) -> int | None:
        """A true anomaly is of no class that the model has."""
        name = self.category if self.is_true else BENIGN
        return CLASSES.index(name) if name in CLASSES and len(self.rows) else None


def _verdict(line: dict[str, Any]) -> Verdict:
    if line["format"] > feedback.FORMAT:
        raise InputError("a later release wrote it")
    is_usable = line["schema"] == feedback.SCHEMA
    rows = feedback.to_rows(base64.b64decode(line["rows"])) if is_usable else np.zeros((0, STEPS, WIDTH), np.float32)
    family = FAMILY_OF.get(line["category"])
    sides = {"src": ["sources"], "dst": ["targets"]}[family.judged] if family else ["sources", "targets"]
    parties = [party for side in sides for party in line[side]]
    first, last = (int(datetime.fromisoformat(line[name]).timestamp()) * SECOND for name in ("first_seen", "last_seen"))
    return Verdict(
        str(line["id"]),
        {"true_positive": True, "false_positive": False}[line["verdict"]],
        line["category"],
        rows,
        (first, last + _AFTERMATH),
        [ip_halves(party["ip"]) for party in parties if party["ip"]],
        [int(party["mac"].replace(":", ""), 16) % (1 << 48) for party in parties if party["mac"]],
    )


def read_verdicts(path: Path) -> list[Verdict]:
    """Of two verdicts on one incident the later counts, so exports can be put end to end."""
    verdicts: dict[str, Verdict] = {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
            if not line.strip():
                continue
            try:
                verdict = _verdict(json.loads(line))
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from None
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
                raise InputError(f"{path}, line {number}: not a verdict as 'wardwatch verdicts' writes it") from None
            verdicts[verdict.incident] = verdict
            if len(verdicts) > MAX_VERDICTS:
                raise InputError(f"{path}: more than {MAX_VERDICTS:,} verdicts; keep the lines that matter most")
    return list(verdicts.values())


def is_attacked(rows: Records, verdicts: Sequence[Verdict]) -> Array:
    """Marks the rows that belong to a true incident, which must never be learned as ordinary."""
    marked = np.zeros(len(rows), bool)
    first, last = (rows["time"].min(), rows["time"].max()) if len(rows) else (0, -1)
    for verdict in (one for one in verdicts if one.is_true and one.span[0] <= last and first <= one.span[1]):
        is_party = np.isin(rows["mac"], verdict.macs)
        for hi, lo in verdict.addresses:
            is_party |= (rows["hi"] == hi) & (rows["lo"] == lo)
        marked |= is_party & (verdict.span[0] <= rows["time"]) & (rows["time"] <= verdict.span[1])
    return marked
