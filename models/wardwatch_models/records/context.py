"""What the rows before a row say about it. Context looks backwards only, and no further than `REACH` rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wardwatch_models.schema import Feature, Floats

REACH = 32
_WINDOWS = (2, 4, 16)  # rows, this one included; powers of two
_MOSTLY = 0.8  # a feature that holds one value this often is treated as a mark of events


@dataclass(frozen=True)
class Context:
    """For a feature that varies, its recent lowest and highest values. For one that seldom does, when it last did."""

    varying: list[int]
    events: list[int]
    resting: list[float]  # the usual value of each feature in `events`
    windows: Sequence[int] = _WINDOWS
    reach: int = REACH

    @classmethod
    def fit(cls, x: Floats) -> "Context":
        usual = np.quantile(x, 0.5, axis=0, method="nearest")
        steady = (x == usual).mean(axis=0) >= _MOSTLY
        return cls(np.flatnonzero(~steady).tolist(), np.flatnonzero(steady).tolist(), usual[steady].tolist())

    def features(self, base: Sequence[Feature]) -> list[Feature]:
        extremes = [f"{extreme} of the last {rows} rows" for rows in self.windows for extreme in ("lowest", "highest")]
        return [
            *(Feature(f"{base[at].name} ({extreme})", base[at].group) for extreme in extremes for at in self.varying),
            *(Feature(f"{base[at].name} (rows since unusual / {self.reach})", base[at].group) for at in self.events),
        ]

    def columns(self, x: Floats) -> list[Floats]:
        """Blocks of columns in the order of `features`, for consecutive rows `x`."""
        blocks, width = [], 1
        lowest = highest = x.take(self.varying, axis=1)
        while width < max(self.windows):
            lowest, highest = _widened(np.minimum, lowest, width), _widened(np.maximum, highest, width)
            width *= 2
            if width in self.windows:
                blocks += [lowest, highest]

        unusual = x.take(self.events, axis=1) != np.array(self.resting, np.float32)
        since, width = (~unusual).view(np.uint8) * np.uint8(self.reach), 1
        while width < self.reach:
            np.minimum(since[width:], since[:-width] + np.uint8(width), out=since[width:])
            width *= 2
        # As a share of the reach, which the detectors' logarithm leaves nearly linear.
        return [*blocks, since / np.float32(self.reach)]


def _widened(combine: np.ufunc, values: Floats, width: int) -> Floats:
    """Doubles a window of `width` rows by combining it with the window before it."""
    wider = np.empty_like(values)
    wider[:width] = values[:width]
    combine(values[width:], values[:-width], out=wider[width:])
    return wider
