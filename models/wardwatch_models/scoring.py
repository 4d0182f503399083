"""The two steps of serving a bundle. Neither needs the libraries that trained it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wardwatch_models.errors import InputError
from wardwatch_models.graph_limits import graph_cost
from wardwatch_models.parallel import spread
from wardwatch_models.schema import Floats, Schema
from wardwatch_models.trees import Trees

INPUT = "rows"
PROBABILITIES, ANOMALY = "probabilities", "anomaly"
OUTPUTS = (PROBABILITIES, ANOMALY)

Outputs = Mapping[str, Floats]

_JOB = 8192  # rows that one thread takes at a time
_RUN = 256  # rows in one run of the graph, so that its tensors stay in the cache
# Vector kernels round a short tail, or a lone row, differently. Whole multiples of this never have one.
LANES = 16


def _jobs(rows: int) -> list[slice]:
    return [slice(start, min(start + _JOB, rows)) for start in range(0, rows, _JOB)]


def output_columns(outputs: Outputs) -> Floats:
    """The detector's outputs side by side, as the trees read them."""
    return np.concatenate([outputs[name] for name in OUTPUTS], axis=1, dtype=np.float32)


def check_graph(graph: bytes, schema: Schema) -> None:
    """Call it before any runtime gets the graph."""
    graph_cost(graph, INPUT, (schema.steps, len(schema.names)))


class Detector:
    """Runs the ONNX graph: raw rows in, `probabilities` (rows, classes) and `anomaly` (rows, 1) out."""

    def __init__(self, graph: bytes, schema: Schema, classes: int) -> None:
        import onnxruntime

        check_graph(graph, schema)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._schema = schema
        self.widths = {PROBABILITIES: classes, ANOMALY: 1}
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
            self(np.zeros((1, schema.steps, len(schema.names)), np.float32))
        except Exception as error:  # ONNX Runtime's errors have no base class of their own
            raise InputError("its detector is not an ONNX graph for its features and classes") from error

    def __call__(self, x: ArrayLike) -> dict[str, Floats]:
        rows = self._schema.rows(x)
        outputs = {name: np.empty((len(rows), width), np.float32) for name, width in self.widths.items()}

        def run(job: slice) -> None:
            for start in range(job.start, job.stop, _RUN):
                batch = rows[start : start + _RUN]
                count = len(batch)
                if count % LANES:
                    batch = np.concatenate([batch, np.zeros((-count % LANES, *batch.shape[1:]), np.float32)])
                for name, values in zip(OUTPUTS, self._session.run(OUTPUTS, {INPUT: batch}), strict=True):
                    outputs[name][start : start + count] = values[:count]

        spread(run, _jobs(len(rows)))
        return outputs


class Likelihood:
    """Calibrated class probabilities from each row's last step and the detector's outputs."""

    def __init__(self, stored: dict[str, Any], schema: Schema, classes: int) -> None:
        self._last_step = Schema(schema.names)
        self._classes = classes
        self._trees = Trees(stored, len(schema.names) + classes + 1, classes)

    def expect(self, rows: int) -> None:
        """Announces rows to come. Given enough, the trees run compiled from the next call on."""
        self._trees.expect(rows)

    def __call__(self, x: ArrayLike, outputs: Outputs) -> Floats:
        """`x` is whole rows, or just their last steps as (rows, features)."""
        rows = np.asarray(x)
        last = self._last_step.rows(rows[:, -1] if rows.ndim == 3 else rows)[:, 0]
        shapes = {name: np.shape(outputs.get(name, ())) for name in OUTPUTS}
        if shapes != {PROBABILITIES: (len(last), self._classes), ANOMALY: (len(last), 1)}:
            raise InputError(f"detector outputs of shapes {shapes} do not belong to these {len(last)} rows")
        columns = output_columns(outputs)
        self.expect(len(last))
        parts = spread(lambda job: self._trees(last[job], columns[job]), _jobs(len(last)))
        return np.concatenate([np.empty((0, self._classes), np.float32), *parts])
