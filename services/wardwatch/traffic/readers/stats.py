"""The account of every record that a reader met."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class ReadStats:
    """Each record is either used or skipped for one reason, so the figures always add up."""

    records_used: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)

    @property
    def records_read(self) -> int:
        return self.records_used + self.skipped.total()

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] += count

    def as_json(self) -> dict[str, object]:
        return {
            "records_read": self.records_read,
            "records_used": self.records_used,
            "skipped": dict(sorted(self.skipped.items())),
            "warnings": self.warnings,
        }
