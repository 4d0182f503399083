"""How sites come to one schema, one list of classes and one scaling without showing a row.

Each step is a round: sites send a summary, and its class's `merge` makes of them what all will use. A minority that
lies can move the result only so far, and a site that alone has some class or range is still heard.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from wardwatch_models.errors import InputError
from wardwatch_models.federation.terms import Terms
from wardwatch_models.records.encoding import MAX_CATEGORIES, MAX_FEATURES
from wardwatch_models.records.labels import MAX_CLASSES, label_key
from wardwatch_models.tables.header import column_key

Agreed = dict[str, Any]
Vote = TypeVar("Vote", bound=Hashable)
Text = Annotated[str, Field(max_length=500)]
Number = Annotated[float, Field(ge=-1e31, le=1e31)]
Share = Annotated[float, Field(ge=0, le=1.001)]
Count = Annotated[int, Field(ge=0, lt=2**40)]

_LARGEST_SAY = 2  # times the median site's rows, in the shares of the classes
_WIDEST = np.log(1000)  # how far a range may reach beyond the median site's
_MIN_DEVIATION = 0.05


class Summary(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def form(self) -> Hashable:
        """Summaries can be merged only if they have the same form. The commonest counts."""
        raise NotImplementedError

    @classmethod
    def merge(cls, summaries: Sequence[Self], terms: Terms) -> Agreed:
        raise NotImplementedError


class Columns(Summary):
    kind: Literal["table", "ecg", "traffic"]
    label: Text = ""
    classes: dict[Text, Count] = Field(min_length=1, max_length=MAX_CLASSES)  # with their rows; the benign one first
    fixed: Text = ""  # the schema's hash, where rows come with their features made
    numbers: dict[Text, Number] = {}  # with a rough median
    gaps: list[Text] = []
    categories: dict[Text, Annotated[list[Text], Field(max_length=MAX_CATEGORIES)]] = {}
    varying: list[Text] = []

    def form(self) -> Hashable:
        return self.kind, self.fixed, self.fixed and tuple(self.classes)

    @classmethod
    def merge(cls, summaries: Sequence[Self], terms: Terms) -> Agreed:
        first = summaries[0]
        about = {"kind": first.kind, "fixed": first.fixed, "label": commonest(site.label for site in summaries)}
        return about | _classes(summaries, terms) | ({} if first.fixed else _inputs(summaries))


class Habits(Summary):
    """For context: the value that each feature nearly always has, or None if it varies."""

    resting: list[Number | None]

    def form(self) -> Hashable:
        return len(self.resting)

    @classmethod
    def merge(cls, summaries: Sequence[Self], terms: Terms) -> Agreed:
        return {"resting": [commonest(votes) for votes in zip(*(site.resting for site in summaries), strict=True)]}


class Ranges(Summary):
    features: list[tuple[Number, Number, Annotated[float, Field(ge=1e-10, le=1)]]] = Field(min_length=1)

    def form(self) -> Hashable:
        return len(self.features)

    @classmethod
    def merge(cls, summaries: Sequence[Self], terms: Terms) -> Agreed:
        lows, highs, knees = np.array([site.features for site in summaries]).transpose(2, 0, 1)
        low, high = -_highest(-lows), _highest(highs)
        high, knee = np.maximum(low, high), np.median(knees, axis=0)
        knee = np.maximum(knee, np.maximum(-low, high) * 1e-30).clip(max=1)  # or a value over it would overflow
        return {"low": low.tolist(), "high": high.tolist(), "knee": knee.tolist()}


class Moments(Summary):
    features: list[tuple[Share, Share]] = Field(min_length=1)  # each scaled feature's mean and deviation
    size: int = Field(ge=1, lt=2**31)  # the detector's weights
    head: int = Field(ge=1, lt=2**31)  # those of its output layer, which come last
    start: Number  # a sum over its initial weights, by which a site can tell that it makes the same ones

    def form(self) -> Hashable:
        return len(self.features), self.size, self.head

    @classmethod
    def merge(cls, summaries: Sequence[Self], terms: Terms) -> Agreed:
        means, deviations = np.array([site.features for site in summaries]).transpose(2, 0, 1)
        mean = means.mean(axis=0)
        deviation = np.sqrt((deviations**2 + (means - mean) ** 2).mean(axis=0)).clip(_MIN_DEVIATION)
        start = float(np.quantile([site.start for site in summaries], 0.5, method="lower"))
        shape = summaries[0].model_dump(include={"size", "head"})
        return {"mean": mean.tolist(), "deviation": deviation.tolist(), "start": start} | shape


SUMMARIES: dict[str, type[Summary]] = {"columns": Columns, "context": Habits, "ranges": Ranges, "moments": Moments}


def commonest(votes: Iterable[Vote]) -> Vote:
    return Counter(votes).most_common(1)[0][0]


def _classes(sites: Sequence[Columns], terms: Terms) -> Agreed:
    """Every class that any site has. Each site's benign class is the same one, whatever it is called there."""
    totals = np.array([max(sum(site.classes.values()), 1) for site in sites])
    says = np.minimum(totals, np.inf if terms.exact else _LARGEST_SAY * np.median(totals)) / totals
    spellings: dict[str | None, list[str]] = defaultdict(list)
    rows: dict[str | None, float] = defaultdict(float)
    benign = label_key(commonest(next(iter(site.classes)) for site in sites))
    for site, say in zip(sites, says, strict=True):
        for at, (name, count) in enumerate(site.classes.items()):
            key = label_key(name) if at and label_key(name) != benign else None
            spellings[key].append(name)
            rows[key] += count * say
    kept = sorted(spellings, key=lambda key: -len(spellings[key]))[:MAX_CLASSES]
    if len(kept) < 2:
        raise InputError("no site has any class but the benign one")
    order = [None, *(key for key in (spellings if sites[0].fixed else sorted(kept, key=str)) if key is not None)]
    counts = np.array([max(rows[key], 1) for key in order])
    return {"classes": [commonest(spellings[key]) for key in order], "shares": (counts / counts.sum()).tolist()}


def _inputs(sites: Sequence[Columns]) -> Agreed:
    """The columns that most sites offer, and that are not the same everywhere."""
    offers: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for site in sites:
        own = {column_key(name): (name, value) for name, value in (site.numbers | site.categories).items()}
        for key, offer in own.items():
            offers[key].append(offer)
    varying = {column_key(name) for site in sites for name in site.varying}
    gappy = {column_key(name) for site in sites for name in site.gaps}
    numbers, gaps, categories = {}, [], {}
    for key, offered in offers.items():
        name, values = commonest(name for name, _ in offered), [value for _, value in offered]
        if 2 * len(offered) <= len(sites) or (key not in varying and len(set(map(str, values))) == 1):
            continue
        lists = [value for value in values if isinstance(value, list)]
        if 2 * len(lists) < len(values):
            numbers[name] = float(np.median([value for value in values if not isinstance(value, list)]))
            gaps += [name] if key in gappy else []
        elif votes := Counter(value for listed in lists for value in dict.fromkeys(listed)):
            categories[name] = [value for value, _ in votes.most_common(MAX_CATEGORIES)]
    if not 0 < len(numbers) + len(gaps) + sum(map(len, categories.values())) <= MAX_FEATURES:
        raise InputError(f"the columns that most sites have must make 1 to {MAX_FEATURES:,} features")
    return {"numbers": numbers, "gaps": gaps, "categories": categories}


def _highest(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The largest value in each column, within reach of the median site's on a logarithmic scale."""
    reach = np.sinh(np.arcsinh(np.quantile(values, 0.5, axis=0, method="higher")) + _WIDEST)
    return np.minimum(values.max(axis=0), reach)
