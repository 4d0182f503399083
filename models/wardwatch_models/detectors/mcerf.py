"""A CNN with cascaded cross-channel pooling under a random forest (Badri, Electronic Research Archive 31(9), 2023)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from wardwatch_models.detectors.forest import Forest
from wardwatch_models.detectors.graph import Graph
from wardwatch_models.detectors.model import Model
from wardwatch_models.schema import Floats
from wardwatch_models.scoring import PROBABILITIES
from wardwatch_models.settings import Settings
from wardwatch_models.training.examples import Examples
from wardwatch_models.training.scaling import Scaling

_LAYERS = 3
_KERNEL, _STRIDE = 3, 2
_POOLED_CHANNELS = 4
_LEAK = 0.1  # slope of the rectifier below zero, without which some of so few channels would die


class Mcerf(Model):
    """Convolutions run along the features, with the steps as channels.

    Each layer feeds a 1x1 convolution (CCCP), and those outputs are joined with the top layer's. A dense head trains
    the convolutions; `fit_head` then replaces it with the forest.
    """

    def __init__(self, scaling: Scaling, steps: int, classes: int, settings: Settings) -> None:
        super().__init__(scaling, settings)
        channels = (steps, *[settings.units] * _LAYERS)
        self.layers = nn.ModuleList(nn.Conv1d(*sizes, _KERNEL, _STRIDE, _KERNEL // 2) for sizes in pairwise(channels))
        self.cccp = nn.ModuleList(nn.Conv1d(settings.units, _POOLED_CHANNELS, 1) for _ in range(_LAYERS))
        self.dropout = nn.Dropout(settings.dropout)
        self.head = nn.Linear(self.joined(torch.zeros(1, steps, self.width)).shape[1], classes)
        self.forest: Forest | None = None

    def joined(self, x: Tensor) -> Tensor:
        hidden, parts = self.centred(x), []
        for layer, cccp in zip(self.layers, self.cccp, strict=True):
            hidden = nn.functional.leaky_relu(layer(hidden), _LEAK)
            parts.append(nn.functional.leaky_relu(cccp(hidden), _LEAK).flatten(1))
        return torch.cat([*parts, hidden.flatten(1)], dim=1)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.dropout(self.joined(x)))

    def fit_head(self, rows: Examples, seed: int) -> None:
        self.forest = Forest(lambda x: self.in_chunks(self.joined, x), rows, self.settings, seed)

    def probabilities(self, x: Floats) -> Floats:
        return self.forest.votes(self.in_chunks(self.joined, x)) if self.forest else super().probabilities(x)

    def export(self, graph: Graph, steps: list[str]) -> dict[str, str]:
        def convolved(x: str, layer: nn.Module) -> str:
            assert isinstance(layer, nn.Conv1d)
            total = graph.op("Conv", x, layer.weight, layer.bias, strides=layer.stride, pads=layer.padding * 2)
            return graph.op("LeakyRelu", total, alpha=_LEAK)

        stacked = graph.op("Concat", *(graph.op("Unsqueeze", step, [1]) for step in steps), axis=1)
        hidden, parts = graph.op("Div", graph.op("Sub", stacked, self.mean), self.deviation), []
        for layer, cccp in zip(self.layers, self.cccp, strict=True):
            hidden = convolved(hidden, layer)
            parts.append(convolved(hidden, cccp))
        joined = graph.op("Concat", *(graph.op("Flatten", part) for part in (*parts, hidden)), axis=1)
        if self.forest:
            return {PROBABILITIES: self.forest.export(graph, joined)}
        return {PROBABILITIES: graph.op("Softmax", graph.linear(joined, self.head))}
