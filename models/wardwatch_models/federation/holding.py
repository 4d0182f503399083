"""A site's own rows: what it says about them, and what it makes of them once the sites agree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np
import polars as pl

from wardwatch_models.ecg import files as ecg_files
from wardwatch_models.errors import InputError
from wardwatch_models.evaluation.scores import checksum
from wardwatch_models.federation.agreement import Agreed, Columns
from wardwatch_models.records.context import Context
from wardwatch_models.records.dataset import Choices, Dataset, indices
from wardwatch_models.records.encoding import Encoding
from wardwatch_models.records.labels import benign_label, label_key
from wardwatch_models.records.predicting import Sources, source_name
from wardwatch_models.records.sampling import draw, encode
from wardwatch_models.records.training import load
from wardwatch_models.schema import Feature, Floats, Integers, Schema
from wardwatch_models.tables.header import match_columns
from wardwatch_models.tables.reading import Table, read_table
from wardwatch_models.training.examples import Examples

MOST_ROWS = 200_000  # of one site
_FEWEST = 5  # rows that must share a text value before it is named to the aggregator
_SUMMARISED = 50_000  # rows


@dataclass(frozen=True)
class Rows:
    """Raw rows in the agreed schema, labelled with the agreed classes."""

    raw: Examples
    groups: Integers
    features: Sequence[Feature]
    metadata: Mapping[str, Any] = field(default_factory=dict)  # for a bundle that is to score such rows


class Holding(Protocol):
    @property
    def name(self) -> str: ...

    def __len__(self) -> int: ...

    def columns(self) -> Columns: ...

    def rows(self, agreed: Agreed) -> Rows:
        """Rows of a class that was not agreed on are left out."""


@dataclass(frozen=True)
class MadeRows:
    """Rows whose features the product itself has made, and which are therefore the same at every site."""

    name: str
    made: Rows
    classes: Sequence[str]

    def __len__(self) -> int:
        return len(self.made.raw)

    def columns(self) -> Columns:
        raw = self.made.raw
        schema = Schema.of(self.made.features, raw.x.shape[1])
        return Columns(kind="traffic", fixed=schema.hash, classes=_counts(self.classes, raw.y, raw.weight))

    def rows(self, agreed: Agreed) -> Rows:
        if (agreed["fixed"], agreed["classes"]) != (self.columns().fixed, list(self.classes)):
            raise InputError("the other sites make other behaviour rows: all need the same release of Wardwatch")
        return self.made


@dataclass(frozen=True)
class Records:
    """Some rows of a table, or beats of ECG records."""

    dataset: Dataset
    chosen: Integers  # ascending
    weight: Floats
    groups: Integers

    @classmethod
    def read(cls, sources: Sources, label: str | None, choices: Choices, seed: int, say: Callable[[str], None]) -> Self:
        if ecg_files.find(sources):
            dataset = load(sources, label, choices, say)
        else:
            table = read_table(sources, label)
            dataset = _Part.of_site(table, source_name(sources), choices)
            for warning in table.notes + dataset.warnings:
                say(warning)
            if withheld := [name for name, reason in dataset.left_out.items() if reason != "constant"]:
                say(f"not offered: {', '.join(f'{name} ({dataset.left_out[name]})' for name in withheld)}")
        sample = draw(dataset, MOST_ROWS, 0, seed)
        whole = cls(dataset, sample.rows, sample.weight, sample.groups)
        return whole if dataset.usable is None else whole.part(dataset.usable[sample.rows])

    @property
    def name(self) -> str:
        return self.dataset.name

    @property
    def y(self) -> Integers:
        return self.dataset.y[self.chosen].astype(np.int64)

    def __len__(self) -> int:
        return len(self.chosen)

    def part(self, which: Any) -> Self:
        return replace(self, chosen=self.chosen[which], weight=self.weight[which], groups=self.groups[which])

    def columns(self) -> Columns:
        dataset = self.dataset
        frame = dataset.inputs[self.chosen[:: -(-len(self) // _SUMMARISED)]]
        own, categories = Encoding.fit(frame, ordered=False), {}
        for name, values in own.categories.items():
            counts = Encoding({}, [], {name: values}).rows(frame).sum(axis=0)
            common = [value for value, count in zip(values, counts, strict=True) if count >= _FEWEST]
            categories[name] = [value for value in common if len(value) <= 500]
        return Columns(
            kind=dataset.kind,
            label=dataset.label[:500],
            classes=_counts(dataset.classes, self.y, self.weight),
            numbers={name: float(f"{median:.2g}") for name, median in own.numbers.items()},
            gaps=own.gaps,
            categories=categories,
            varying=[column.name for column in frame if column.n_unique() > 1],
        )

    def rows(self, agreed: Agreed) -> Rows:
        dataset, classes = self.dataset, agreed["classes"]
        if agreed["kind"] != dataset.kind:
            raise InputError(f"the federation trains on data of the kind {agreed['kind']!r}, not {dataset.kind!r}")
        y, encoding = self._labels(agreed), _encoding(agreed)
        known, x = self.part(y >= 0), self.seen_by(encoding, agreed)
        left_out = {name: reason for name, reason in dataset.left_out.items() if name not in dataset.inputs}
        majority = classes[int(np.argmax(agreed["shares"]))]
        about = replace(dataset, left_out=left_out).about(encoding, majority, checksum(x))
        raw = Examples(x[:, None], y[y >= 0], known.weight, len(classes), 0)
        return Rows(raw, known.groups, encoding.features(dataset.feature_groups), about)

    def seen_by(self, encoding: Encoding, agreed: Agreed) -> Floats:
        """The features that an encoding makes of the rows whose class was agreed on."""
        conformed = replace(self.dataset, inputs=_conformed(self.dataset.inputs, encoding))
        return encode(conformed, encoding, self.chosen[self._labels(agreed) >= 0])

    def _labels(self, agreed: Agreed) -> Integers:
        places = {label_key(name): at for at, name in enumerate(agreed["classes"])}
        return np.array([0, *(places.get(label_key(name), -1) for name in self.dataset.classes[1:])])[self.y]


class _Part(Dataset):
    """One site's table. It may hold benign rows only, and a column that is constant here may vary elsewhere."""

    @classmethod
    def of_site(cls, table: Table, name: str, choices: Choices) -> Self:
        labels, inputs = table.frame[table.label], table.frame.drop(table.label)
        found: list[str] = []
        indices(labels, found)
        benign = benign_label(found, choices.benign)
        classes = [benign, *sorted(set(found) - {benign})]
        part = cls(name, inputs, indices(labels, classes), classes, len(classes), 0, table.label)
        if table.layout:
            part.feature_groups = {c: group for group, columns in table.layout.groups.items() for c in columns}
        part._choose_order(replace(choices, ordered=choices.ordered and len(classes) > 1))
        if choices.ordered and len(classes) > 1 and not part.ordered:
            raise InputError("the federation needs rows in time order, and these are sorted by class")
        part.ordered = choices.ordered
        part._choose_group(choices)
        part._choose_inputs(table, choices, screen=True)
        part.inputs = inputs.drop(name for name, reason in part.left_out.items() if reason != "constant")
        return part


def _counts(classes: Sequence[str], y: Integers, weight: Floats) -> dict[str, int]:
    return dict(zip(classes, np.ceil(np.bincount(y, weight, len(classes))).astype(int).tolist(), strict=True))


def _encoding(agreed: Agreed) -> Encoding:
    encoding = Encoding(agreed["numbers"], agreed["gaps"], agreed["categories"])
    if "resting" not in agreed:
        return encoding
    events = {at: value for at, value in enumerate(agreed["resting"]) if value is not None}
    varying = [at for at in range(encoding.width) if at not in events]
    return replace(encoding, context=Context(varying, list(events), list(events.values())))


def _conformed(frame: pl.DataFrame, encoding: Encoding) -> pl.DataFrame:
    """The agreed columns under their agreed names and types. One that this site lacks or withholds is blank."""
    kinds = encoding.column_types
    found = match_columns(kinds, frame.columns)
    if 2 * len(found) < len(kinds):
        absent = ", ".join([repr(name) for name in kinds if name not in found][:5])
        raise InputError(f"this data lacks most of the model's {len(kinds)} columns, such as {absent}")
    blank = pl.Series([None]).extend_constant(None, frame.height - 1)
    columns = {name: frame.get_column(found[name]) if name in found else blank for name in kinds}
    return pl.DataFrame({name: column.cast(kinds[name], strict=False) for name, column in columns.items()})
