"""What the four detectors share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from wardwatch_models.detectors.descent import descend
from wardwatch_models.detectors.graph import Graph, array
from wardwatch_models.schema import Floats, Schema
from wardwatch_models.scoring import ANOMALY, INPUT, PROBABILITIES
from wardwatch_models.settings import Settings
from wardwatch_models.training.examples import Examples, Progress, silent
from wardwatch_models.training.scaling import Scaling

_CHUNK = 4096  # rows in one forward pass outside training


class Model(nn.Module, ABC):
    """A detector in its training form. It takes scaled rows of shape (rows, steps, features).

    `learn` changes only what `weights` returns, which is what sites can average. `fit_head` fits what they cannot.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, scaling: Scaling, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.width = len(scaling.columns)
        self.register_buffer("mean", torch.tensor(scaling.mean))
        self.register_buffer("deviation", torch.tensor(scaling.deviation))

    @abstractmethod
    def forward(self, x: Tensor) -> Tensor:
        """A logit for each class."""

    @abstractmethod
    def export(self, graph: Graph, steps: list[str]) -> dict[str, str]:
        """Adds the detector to a graph, given each step's scaled features. Returns its outputs' tensors."""

    def loss(self, x: Tensor, y: Tensor, weight: Tensor, benign: int, offset: Tensor | float = 0.0) -> Tensor:
        """`offset` is added to the logits, for rows whose classes are mixed otherwise than they will be in use."""
        return weighted_cross_entropy(self(x) + offset, y, weight)

    def learn(self, rows: Examples, validation: Examples, seed: int, progress: Progress = silent) -> None:
        """Trains onwards from the present weights."""
        descend(self, rows, validation, seed, progress)

    def fit_head(self, rows: Examples, seed: int) -> None:
        """Fits the part that sits on top of the learned weights, for the methods that have one."""

    def weights(self) -> dict[str, Floats]:
        return {name: array(values).copy() for name, values in self.named_parameters()}

    def set_weights(self, weights: Mapping[str, Floats]) -> None:
        with torch.no_grad():
            for name, values in self.named_parameters():
                values.copy_(torch.tensor(weights[name]))

    def probabilities(self, x: Floats) -> Floats:
        return self.in_chunks(lambda rows: self(rows).softmax(dim=1), x)

    def in_chunks(self, function: Callable[[Tensor], Tensor], x: Floats) -> Floats:
        self.eval()
        with torch.no_grad():
            return np.concatenate([array(function(rows)) for rows in torch.from_numpy(x).split(_CHUNK)])

    def centred(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.deviation

    def absorb_centring(self, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """A first layer that does `centred` as well, at no cost when serving."""
        return weight / self.deviation, bias - weight @ (self.mean / self.deviation)


def weighted_cross_entropy(logits: Tensor, y: Tensor, weight: Tensor) -> Tensor:
    return (nn.functional.cross_entropy(logits, y, reduction="none") * weight).mean()


def to_onnx(model: Model, scaling: Scaling, schema: Schema, classes: int, usual: Floats) -> bytes:
    """A graph from raw rows to both outputs.

    A detector that reconstructs nothing gets as its anomaly score the error of reconstructing every row as `usual`,
    the scaled benign median.
    """
    graph, width = Graph(), len(schema.names)
    parts = graph.ops("Split", schema.steps, INPUT, axis=1) if schema.steps > 1 else [INPUT]
    steps = [scaling.export(graph, graph.op("Flatten", part), width) for part in parts]
    outputs = model.export(graph, steps)
    anomaly = outputs.get(ANOMALY) or graph.mean_square(steps[-1], usual, model.width)
    named = {PROBABILITIES: (outputs[PROBABILITIES], classes), ANOMALY: (anomaly, 1)}
    return graph.serialise(INPUT, (schema.steps, width), named)
