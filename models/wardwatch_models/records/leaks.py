"""Finding the columns that would let a model score well without learning anything about attacks."""

import re

import numpy as np
import polars as pl

from wardwatch_models.records.encoding import MAX_CATEGORIES
from wardwatch_models.schema import Integers

# Names are matched as lower-case words joined by spaces: `SrcMac`, `src_mac` and `Src.MAC` are all "src mac".
_ENDS = "(src|dst|source|destination|dest|orig|resp|client|server|local|remote|sender|receiver|s|d)"
_PERSON = "(patient|subject|person|participant)"
_NAMES = {
    "identity": (
        rf"(.* )?(id|uid|uuid|guid|mac|addr|address|mrn|serial|hostname|username)|{_ENDS} ?(ip|mac|addr|host)"
        r"|id (orig|resp) h"
        rf"|({_PERSON}|device|user|host|session|capture|file|flow|record|serial|sensor|bed) ?(id|name|no|number)"
        rf"|{_PERSON}|(.* )?(ip|eth) (src|dst)( host)?"
    ),
    "clock": (
        r"(.* )?(timestamp|time stamp|ts|date|datetime|epoch)|(s|l)?time|hour|day|weekday|month|(first|last) seen"
        r"|(start|end|stop|capture|event|frame|unix|record|arrival) ?time|(.* )?time (relative|epoch)"
        r"|(created|updated|recorded|seen) at"
    ),
    "counter": (
        r"no|nr|row|line|idx|index|unnamed \d+|(.* )?(seq|seq raw|ack raw|stream)"
        r"|(row|line|packet|pkt|frame|seq|sequence|sample|record|msg|message) ?(no|nr|num|number|index|idx)"
    ),
    "label": (
        r"(.* )?label(s| \w+)?|class|target|y|ground truth|is (attack|anomaly|malicious|benign|normal|threat)"
        r"|attack|(attack|threat) ?(type|cat|category|class|name|family|subtype|flag|code)|type of attack"
    ),
}
_CLIENT_PORT = r"(.* )?(s|src|source|client|orig) ?(port|p)"
_MAYBE_LABEL = r".*(class|categor|type|attack|threat|family|malicious|anomal|verdict|outcome|status|scenario).*"
_VALUES = {
    "identity": (
        r"(?i)^(\d{1,3}(\.\d{1,3}){3}([:.]\d+)?|[0-9a-f]{2}([:-][0-9a-f]{2}){5}|[0-9a-f]{4}(\.[0-9a-f]{4}){2}"
        r"|[0-9a-f:]*::[0-9a-f:.]*|[0-9a-f]{1,4}(:[0-9a-f]{1,4}){7}|\w+_[0-9a-f]{2}(:[0-9a-f]{2}){2}"
        r"|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\S+@\S+\.\w+)$"
    ),
    "clock": r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}$|\d\d?[-/ ]\w{3,9}[-/ ]\d{2,4})|\b\d\d?:\d\d\b",
}
_EPOCH = (9.4e8, 2.3e9)  # seconds: the years 2000 to 2042
_FEW_ROWS = 30  # fewer values than this show no pattern


def words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))


def names_a_person(name: str) -> bool:
    return bool(re.fullmatch(rf"{_PERSON} ?(id|name|no|number)?|mrn", words(name)))


def leak(column: pl.Series, y: Integers, benign: int) -> str | None:
    """Why a column must not be an input: identity, clock, counter, label or free text. None if it may be."""
    name, present = words(column.name), column.drop_nulls()
    for kind, pattern in _NAMES.items():
        # `y` also names an axis, and a measurement has too many values to be a label.
        if re.fullmatch(pattern, name) and (kind != "label" or present.n_unique() <= 100):
            return kind
    if shown := _in_text(present) if column.dtype == pl.String else _in_numbers(present.to_numpy().astype(np.float64)):
        return shown
    if re.fullmatch(_CLIENT_PORT, name) and present.n_unique() > MAX_CATEGORIES:
        return "counter"  # clients take the next free port
    return "label" if _restates_label(column, y, benign) else None


def _in_text(values: pl.Series) -> str | None:
    for kind, pattern in _VALUES.items():
        if values.str.contains(pattern).sum() > len(values) / 2:
            return kind
    counts = values.unique_counts().sort(descending=True)
    if len(values) >= _FEW_ROWS and len(counts) > 0.9 * len(values):
        return "identity"
    return "free text" if counts.head(MAX_CATEGORIES).sum() < len(values) / 2 else None


def _in_numbers(values: np.ndarray) -> str | None:
    if len(values) < _FEW_ROWS:
        return None
    low, high = np.quantile(values, [0.02, 0.98])
    if any(_EPOCH[0] * unit < low <= high < min(_EPOCH[1] * unit, 1.3 * low) for unit in (1, 1e3, 1e6, 1e9)):
        return "clock"
    whole = bool((values == values.round()).all())
    steps = np.diff(values)
    rising, falling = int((steps > 0).sum()), int((steps < 0).sum())
    distinct = len(np.unique(values))
    # A few steps back are allowed: counters wrap, and start again in each file.
    if distinct >= _FEW_ROWS and min(rising, falling) <= 0.05 * (rising + falling):
        return "counter" if whole else "clock"
    # Row numbers that were shuffled: a measurement this dense would repeat itself.
    if whole and distinct >= 0.995 * len(values) and np.ptp(values) <= len(values) ** 2 / 20:
        spacing = np.diff(np.quantile(values, np.linspace(0, 1, 11)))
        return "counter" if spacing.max() < 2 * spacing.min() else None
    return None


def _restates_label(column: pl.Series, y: Integers, benign: int) -> bool:
    """A coarser or finer form of the label gives benign rows a value of their own, and follows the classes."""
    if not 2 <= column.n_unique() <= min(200, len(column) // 5):
        return False
    codes = column.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    counts = np.zeros((codes.max() + 1, y.max() + 1))
    np.add.at(counts, (codes, y), 1)
    suspect = bool(re.fullmatch(_MAYBE_LABEL, words(column.name)))
    agreement = 0.97 if suspect else 0.999
    ordinary = counts[:, benign].argmax()
    shared = counts[ordinary].sum() - counts[ordinary, benign]
    if counts[ordinary, benign] < agreement * counts[:, benign].sum() or shared > (1 - agreement) * (y != benign).sum():
        return False
    coarser = counts.max(axis=0).sum() >= agreement * len(y)
    finer = counts.max(axis=1).sum() >= agreement * len(y)
    # Between two classes, any count that is zero on benign rows alone would pass as finer.
    return bool(coarser or (finer and (suspect or column.dtype == pl.String or counts.shape[1] > 2)))
