"""The layouts of public data sets. Each is a TOML file in `layouts/`."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import resources
from pathlib import Path

from wardwatch_models.tables.header import match_columns

FILE_LABEL, FILE_FAMILY = "attack_type", "category"  # The columns made from file names.
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".parquet", ".pq", ".xlsx")


@dataclass(frozen=True)
class Layout:
    name: str
    signature: list[str]  # A table that has all of these columns has this layout.
    labels: list[str]  # The first that a table has is its label; the others are never inputs.
    benign: list[str]  # How the label columns spell ordinary traffic.
    identity: list[str] = field(default_factory=list)
    clock: list[str] = field(default_factory=list)
    counter: list[str] = field(default_factory=list)
    groups: dict[str, list[str]] = field(default_factory=dict)
    file_suffix: str = ""  # A pattern for the end of a file's name that is no part of its label.
    families: dict[str, str] = field(default_factory=dict)  # For each family, a pattern that its labels start with.

    def left_out(self, label: str | None) -> dict[str, str]:
        """The columns that must not be inputs, each with its kind: identity, clock, counter or label."""
        kinds = {"identity": self.identity, "clock": self.clock, "counter": self.counter, "label": self.labels}
        return {column: kind for kind, columns in kinds.items() for column in columns if column != label}

    def spelt_as(self, columns: Sequence[str]) -> "Layout":
        """This layout with only the columns that a table has, under the table's names for them."""

        def present(names: list[str]) -> list[str]:
            return list(dict.fromkeys(match_columns(names, columns).values()))

        return replace(
            self,
            labels=present(self.labels),
            identity=present(self.identity),
            clock=present(self.clock),
            counter=present(self.counter),
            groups={group: found for group, names in self.groups.items() if (found := present(names))},
        )


@cache
def known_layouts() -> list[Layout]:
    files = sorted(resources.files(__package__).joinpath("layouts").iterdir(), key=lambda file: file.name)
    return [Layout(**tomllib.loads(file.read_text("utf-8"))) for file in files]


def recognise(columns: Sequence[str]) -> Layout | None:
    fitting = (each for each in known_layouts() if len(match_columns(each.signature, columns)) == len(each.signature))
    return next(fitting, None)


def labels_from_name(path: Path, layout: Layout | None) -> dict[str, str]:
    """The label that a file's name gives, and its family where the layout has families."""
    endings = "|".join(map(re.escape, (*SUFFIXES, ".pcap", ".pcapng", ".gz")))
    label = re.sub(rf"(?i)([_-](train|test))?({endings})*$", "", path.name, count=1) or path.name
    if layout is None or not layout.families:
        return {FILE_LABEL: label}
    label = re.sub(f"{layout.file_suffix}$", "", label) or label
    families = (family for family, start in layout.families.items() if re.match(start, label, re.IGNORECASE))
    return {FILE_LABEL: label, FILE_FAMILY: next(families, label)}
