"""A labelled table made ready for training: its classes, its honest inputs, and which rows belong together."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl

from wardwatch_models.errors import InputError
from wardwatch_models.records.about import RECORDS, About
from wardwatch_models.records.encoding import Encoding
from wardwatch_models.records.giveaways import giveaways
from wardwatch_models.records.labels import MAX_CLASSES, benign_label, label_key, named_label
from wardwatch_models.records.leaks import leak, names_a_person
from wardwatch_models.schema import Integers, Mask
from wardwatch_models.tables.header import match_columns
from wardwatch_models.tables.reading import Table

Protocol = Literal["leak-free", "paper"]

_EXAMINED = 100_000  # rows, evenly spaced, in which leaks are looked for
_FEW_GROUPS = 5


@dataclass(frozen=True)
class Choices:
    """What the user can say about a table."""

    benign: str | None = None
    ordered: bool = False
    protocol: Protocol = "leak-free"
    group: str | None = None  # a column whose values, such as patients or captures, are never split
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    leave_out: Sequence[str] = ()  # classes kept from training, to see how an unknown attack fares


@dataclass
class Dataset:
    name: str
    inputs: pl.DataFrame
    y: Integers  # -1 where a row has no label: it gives context and nothing else
    classes: list[str]  # those left out of training come last
    known: int  # how many classes are trained on
    benign: int
    label: str
    protocol: Protocol = "leak-free"
    kind: Literal["table", "ecg"] = "table"
    ordered: bool = False
    group: pl.Series | None = None
    usable: Mask | None = None  # rows that may be trained on; all are tested on
    feature_groups: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table, name: str, choices: Choices, screen: bool = True) -> "Dataset":
        """Without `screen`, the columns are the product's own and need no search for leaks."""
        y, classes, known, benign = _classes(table.frame[table.label], choices)
        inputs = table.frame.drop(table.label)
        dataset = cls(table.layout.name if table.layout else name, inputs, y, classes, known, benign, table.label)
        dataset.protocol = choices.protocol
        if table.layout:
            dataset.feature_groups = {c: group for group, columns in table.layout.groups.items() for c in columns}
        if unlabelled := int((y < 0).sum()):
            dataset.warnings.append(f"{unlabelled:,} rows have no label and are not trained on")
        dataset._choose_order(choices)
        dataset._choose_group(choices)
        dataset._choose_inputs(table, choices, screen)
        return dataset

    @property
    def pairs(self) -> bool:
        """Whether to look for pairs of features. Context and ECG features already describe a row from many sides."""
        return self.kind == "table" and self.protocol == "leak-free" and not self.ordered

    def about(self, encoding: Encoding, majority: str, checksum: int) -> dict[str, Any]:
        """The metadata of a bundle that was trained on these rows."""
        about = About(self.kind, self.label, self.protocol, encoding, self.left_out, self.warnings, majority, checksum)
        return {RECORDS: asdict(about)}

    def labels(self, rows: Integers) -> pl.Series:
        return pl.Series(self.label, self.classes).gather(self.y[rows])

    def _choose_order(self, choices: Choices) -> None:
        if not choices.ordered:
            return
        ordinary = self.y[self.y >= 0] == self.benign
        if self.protocol == "paper":
            self.warnings.append("--ordered was not used: the papers split at random and take no context")
        elif np.count_nonzero(ordinary[1:] & ~ordinary[:-1]) + ordinary[0] <= 2:
            self.warnings.append(
                "--ordered was not used: the rows are sorted by class and not by time, so context would give the label"
            )
        else:
            self.ordered = True

    def _choose_group(self, choices: Choices) -> None:
        if choices.group:
            self.group = self.inputs[self._columns([choices.group], "--group")[0]]
        elif self.protocol == "leak-free" and not self.ordered:
            people = (column for column in self.inputs if names_a_person(column.name))
            self.group = next((c for c in people if _FEW_GROUPS <= c.n_unique() <= len(c) / 2), None)

    def _choose_inputs(self, table: Table, choices: Choices, screen: bool) -> None:
        labelled = np.flatnonzero(self.y >= 0)
        examined = labelled[:: -(-len(labelled) // _EXAMINED)]
        sample, y = self.inputs[examined], self.y[examined]
        listed = table.layout.left_out(table.label) if table.layout else {}
        kept, dropped = self._columns(choices.keep, "--keep"), self._columns(choices.drop, "--drop")
        vouched = {*self.feature_groups, *kept}
        for column in self.inputs:
            reason = None if column.name in kept else listed.get(column.name)
            if screen and not reason and column.name not in vouched:
                reason = leak(sample[column.name], y, self.benign)
            if self.protocol == "paper" and reason != "label":
                reason = None
            if self.group is not None and column.name == self.group.name and column.name not in kept:
                reason = "identity"
            if column.name in dropped:
                reason = "dropped"
            if not reason and column.null_count() in (0, len(column)) and column.min() == column.max():
                reason = "constant"
            if reason:
                self.left_out[column.name] = reason
        self.inputs = self.inputs.drop(self.left_out)
        if not self.inputs.width:
            reasons = ", ".join(f"{name} ({reason})" for name, reason in list(self.left_out.items())[:12])
            raise InputError(f"no column is left to learn from: {reasons or 'there is only the label'}; see --keep")
        if screen:
            self.warnings += giveaways(sample.drop(self.left_out), y, self.classes, self.benign)

    def _columns(self, names: Sequence[str], option: str) -> list[str]:
        found = match_columns(names, self.inputs.columns)
        if missing := [name for name in names if name not in found]:
            raise InputError(f"{option} names {missing[0]!r}, which is not an input column of the table")
        return list(found.values())


def indices(labels: pl.Series, classes: list[str]) -> Integers:
    """Each label's place in `classes`, which grows by the labels that it lacks. A blank label gives -1."""
    places = {label_key(name): at for at, name in enumerate(classes)}
    spellings = labels.drop_nulls().unique(maintain_order=True)
    for spelling in spellings.head(10 * MAX_CLASSES):
        if places.setdefault(label_key(spelling), len(classes)) == len(classes):
            classes.append(spelling)
    if len(classes) > MAX_CLASSES or len(spellings) > 10 * MAX_CLASSES:
        raise InputError(f"column {labels.name!r} has more than {MAX_CLASSES} different values, too many for a label")
    mapping = {spelling: places[label_key(spelling)] for spelling in spellings}
    return labels.replace_strict(mapping, default=-1, return_dtype=pl.Int16).to_numpy()


def _classes(labels: pl.Series, choices: Choices) -> tuple[Integers, list[str], int, int]:
    found: list[str] = []
    indices(labels, found)
    if len(found) < 2:
        held = f"only the label {found[0]!r}" if found else "no labels"
        raise InputError(f"column {labels.name!r} holds {held}; training needs benign rows and attacks")
    benign = benign_label(found, choices.benign)
    hidden = sorted({named_label(name, found, "--leave-out") for name in choices.leave_out})
    attacks = sorted(set(found) - {benign, *hidden})
    if benign in hidden or not attacks:
        raise InputError("--leave-out must leave the benign class and at least one attack to train on")
    classes = [benign, *attacks, *hidden]
    return indices(labels, classes), classes, len(attacks) + 1, 0
