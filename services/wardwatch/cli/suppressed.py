"""The allowlist of one scan, and the account of what it suppressed."""

from collections import Counter
from pathlib import Path
from typing import Any

from wardwatch.likelihood.allowlist import Allowlist
from wardwatch.likelihood.allowlist_file import read_allowlist
from wardwatch.likelihood.cases import Case


class Suppressed:
    def __init__(self, path: Path) -> None:
        self.allowlist = Allowlist(read_allowlist(path))
        self._incidents: Counter[str] = Counter()
        self._packets: Counter[str] = Counter()

    def note(self, case: Case) -> None:
        self._incidents[case.allowance] += 1
        self._packets[case.allowance] += case.packets

    def as_json(self) -> list[dict[str, Any]]:
        """The entries that suppressed anything."""
        return [
            {name: getattr(entry, name) for name in ("source", "target", "categories", "reason")}
            | {"incidents": self._incidents[entry.id], "packets": self._packets[entry.id]}
            for entry in self.allowlist.entries
            if entry.id in self._incidents
        ]

    def notices(self) -> list[str]:
        """For whoever reads the incidents, and must know what they leave out."""
        notices = []
        if expired := [entry for entry in self.allowlist.entries if entry.has_expired()]:
            others = f" and {len(expired) - 1:,} more have" if expired[1:] else " has"
            notices.append(f"the allowlist's entry for {expired[0].source}{others} expired")
        if incidents := self._incidents.total():
            counted = f"{incidents:,} incident{'s' * (incidents > 1)}"
            notices.append(f"the allowlist suppressed {counted} of {self._packets.total():,} packets")
        return notices
