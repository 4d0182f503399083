"""Raw values to the range that detectors take. The same arithmetic is written into every ONNX graph."""

from dataclasses import dataclass

import numpy as np

from wardwatch_models.detectors.graph import Graph
from wardwatch_models.schema import Floats, Integers

_SAMPLE = 50_000  # rows that the knee, mean and deviation are estimated from
_MIN_DEVIATION = 0.05  # keeps a rare feature's few set values from swamping the rest
_CHUNK = 65_536


@dataclass(frozen=True)
class Scaling:
    """Clip to the training range, take the signed logarithm, and map that range onto [0, 1]."""

    columns: Integers  # of the raw rows
    low: Floats
    high: Floats
    knee: Floats  # the logarithm is linear below this size
    mean: Floats  # of the scaled values; networks centre their inputs with these two
    deviation: Floats

    @classmethod
    def fit(cls, x: Floats) -> "Scaling":
        width = x.shape[2]
        sample = x[:: -(-len(x) // _SAMPLE), -1]
        low, high = x.min(axis=(0, 1)), x.max(axis=(0, 1))
        knee = np.ones(width, np.float32)
        for column in np.flatnonzero(low >= 0):
            positive = sample[sample[:, column] > 0, column]
            if len(positive):
                knee[column] = np.clip(np.median(positive), max(1e-9, float(high[column]) * 1e-30), 1)
        columns = np.arange(width)
        scaled = cls(columns, low, high, knee, knee, knee)(sample)
        return cls(columns, low, high, knee, scaled.mean(axis=0), np.maximum(scaled.std(axis=0), _MIN_DEVIATION))

    def keep(self, columns: Integers) -> "Scaling":
        parts = (self.low, self.high, self.knee, self.mean, self.deviation)
        return Scaling(self.columns[columns], *(part[columns] for part in parts))

    def __call__(self, x: Floats) -> Floats:
        gain, offset = self._line()
        scaled = np.empty((*x.shape[:-1], len(self.columns)), np.float32)
        for start in range(0, len(x), _CHUNK):
            clipped = np.clip(x[start : start + _CHUNK].take(self.columns, axis=-1), self.low, self.high)
            scaled[start : start + _CHUNK] = self._log(clipped) * gain + offset
        return scaled

    def export(self, graph: Graph, rows: str, width: int) -> str:
        """Adds the scaling of `rows`, a (n, width) tensor, to the graph."""
        gain, offset = self._line()
        if len(self.columns) < width:
            rows = graph.op("Gather", rows, self.columns, axis=1)
        clipped = graph.op("Min", graph.op("Max", rows, self.low), self.high)
        signed = bool((self.low < 0).any())
        size = graph.op("Abs", clipped) if signed else clipped
        logarithm = graph.op("Log", graph.op("Add", graph.op("Mul", size, 1 / self.knee), np.float32(1)))
        if signed:
            logarithm = graph.op("Mul", logarithm, graph.op("Sign", clipped))
        return graph.op("Add", graph.op("Mul", logarithm, gain), offset)

    def _log(self, x: Floats) -> Floats:
        return np.copysign(np.log(np.abs(x) * (1 / self.knee) + np.float32(1)), x)

    def _line(self) -> tuple[Floats, Floats]:
        start = self._log(self.low)
        span = self._log(self.high) - start
        # A range within a few hundred roundings of float32 holds only noise.
        gain = np.divide(1, span, out=np.zeros_like(span), where=span > 2e-5 * np.maximum(np.abs(start), 1))
        return gain, -start * gain
