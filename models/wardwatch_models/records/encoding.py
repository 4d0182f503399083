"""Table columns to model features. Training and serving both go through `Encoding.rows`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wardwatch_models.errors import InputError
from wardwatch_models.records.context import Context
from wardwatch_models.schema import Feature, Floats

MAX_CATEGORIES = 32  # per column; a rarer value, like one that training never saw, sets none of their features
MAX_FEATURES = 4000
_LARGEST = 1e30
_TINY = np.float32(1e-9)  # stands in for a divisor of 0

Pair = tuple[int, str, int]  # two features by their places, and an operation


def _quotient(left: Floats | np.float32, right: Floats) -> Floats:
    return np.divide(left, np.where(right == 0, _TINY, right), dtype=np.float32)


OPERATIONS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "*": np.multiply,
    "/": _quotient,
    "-": np.subtract,
    "- 1 /": lambda period, rate: period - _quotient(np.float32(1), rate),
}


@dataclass(frozen=True)
class Encoding:
    numbers: dict[str, float]  # each column with the value that stands in for a missing one
    gaps: list[str]  # columns in which being missing is a feature of its own
    categories: dict[str, list[str]]  # in lower case; the empty text stands for a blank cell
    context: Context | None = None
    pairs: Sequence[Pair] = ()

    @classmethod
    def fit(cls, frame: pl.DataFrame, ordered: bool) -> "Encoding":
        numbers, gaps, categories = {}, [], {}
        for column in frame:
            if column.dtype == pl.String:
                counts = _folded(column).value_counts()
                common = counts.sort("count", "value", descending=[True, False]).head(MAX_CATEGORIES)
                categories[column.name] = common["value"].to_list()
            else:
                numbers[column.name] = float(np.clip(column.quantile(0.5) or 0, -_LARGEST, _LARGEST))
                gaps += [column.name] if column.has_nulls() else []
        encoding = cls(numbers, gaps, categories)
        if encoding.width > MAX_FEATURES:
            raise InputError(f"the table makes more than {MAX_FEATURES:,} features; leave some columns out")
        return replace(encoding, context=Context.fit(encoding.rows(frame))) if ordered else encoding

    @property
    def width(self) -> int:
        """The number of features that come from a row's own cells. They precede its context and its pairs."""
        return len(self.numbers) + len(self.gaps) + sum(map(len, self.categories.values()))

    @property
    def reach(self) -> int:
        """How many earlier rows can bear on a row."""
        return self.context.reach if self.context else 0

    @property
    def column_types(self) -> dict[str, type[pl.DataType]]:
        """The columns that `rows` reads."""
        return {**dict.fromkeys(self.numbers, pl.Float64), **dict.fromkeys(self.categories, pl.String)}

    def features(self, groups: Mapping[str, str] | None = None) -> list[Feature]:
        named = [
            *((column, column, "numbers") for column in self.numbers),
            *((f"{column} (missing)", column, "numbers") for column in self.gaps),
            *((f"{c} = {value or '(blank)'}", c, "text") for c, values in self.categories.items() for value in values),
        ]
        base = [Feature(name, (groups or {}).get(column, kind)) for name, column, kind in named]
        pairs = [
            Feature(f"({base[a].name} {operation} {base[b].name})", base[a].group) for a, operation, b in self.pairs
        ]
        return _distinct(base + (self.context.features(base) if self.context else []) + pairs)

    def rows(self, frame: pl.DataFrame) -> Floats:
        """(rows, features) for consecutive, tidy records."""
        x = np.empty((frame.height, self.width), np.float32)
        count = len(self.numbers)
        if count:
            cells = pl.DataFrame([frame.get_column(name) for name in self.numbers])
            values = cells.cast(pl.Float32).to_numpy(writable=True)
            if (missing := np.isnan(values)).any():
                np.copyto(values, np.array(list(self.numbers.values()), np.float32), where=missing)
            x[:, :count] = values.clip(-_LARGEST, _LARGEST, out=values)
        for column in self.gaps:
            x[:, count] = frame[column].is_null().to_numpy()
            count += 1
        for column, known in self.categories.items():
            codes = _folded(frame[column]).cast(pl.Enum(known), strict=False).to_physical().fill_null(len(known))
            x[:, count : count + len(known)] = codes.to_numpy()[:, None] == np.arange(len(known))
            count += len(known)
        more = (self.context.columns(x) if self.context else []) + ([paired(x, self.pairs)] if self.pairs else [])
        return np.concatenate([x, *more], axis=1) if more else x


def paired(x: Floats, pairs: Sequence[Pair]) -> Floats:
    result = np.empty((len(x), len(pairs)), np.float32)
    with np.errstate(over="ignore"):
        for at, (left, operation, right) in enumerate(pairs):
            result[:, at] = OPERATIONS[operation](x[:, left], x[:, right])
    return result.clip(-_LARGEST, _LARGEST, out=result)


def _distinct(features: list[Feature]) -> list[Feature]:
    """A table may have a column named like a feature that is made from another."""
    named: dict[str, Feature] = {}
    for feature in features:
        name = feature.name
        while name in named:
            name += "'"
        named[name] = Feature(name, feature.group)
    return list(named.values())


def _folded(column: pl.Series) -> pl.Series:
    return column.rename("value").str.to_lowercase().fill_null("")


def fingerprints(x: Floats) -> NDArray[np.uint64]:
    """A number for each row that equal rows share, the same in every release."""
    total = np.zeros(len(x), np.uint64)
    for start in range(0, len(x), 4096):
        part = total[start : start + 4096]
        for column in (x[start : start + 4096] + np.float32(0)).view(np.uint32).T:  # adding 0 turns -0.0 into 0.0
            part += column
            part *= np.uint64(0x9E3779B97F4A7C15)
            part ^= part >> np.uint64(29)
    return total
