"""Autoencoder and LSTM (Aishvarya shree, Thangaraj and Nirmala Devi, IJCNC 17(5), 2025)."""

from itertools import pairwise
from typing import cast

from torch import Tensor, nn

from wardwatch_models.detectors.graph import Graph
from wardwatch_models.detectors.lstm import Lstm
from wardwatch_models.detectors.model import Model, weighted_cross_entropy
from wardwatch_models.scoring import ANOMALY, PROBABILITIES
from wardwatch_models.settings import Settings
from wardwatch_models.training.scaling import Scaling

_WIDTHS = (128, 64, 32)
_CODE = 16
_SPARSITY = 1e-4
_SATURATION = 3e-3  # penalty on the code before its tanh; once that saturates, similar classes can no longer part
_RECONSTRUCTION = 10.0  # brings a mean squared error on [0, 1] to the size of the classification loss


class AeLstm(Model):
    """Each step is encoded, the LSTM reads the codes, and its state both classifies and rebuilds the last step.

    Only benign rows are rebuilt in training, so that a large error marks a row unlike any of them.
    """

    def __init__(self, scaling: Scaling, steps: int, classes: int, settings: Settings) -> None:
        super().__init__(scaling, settings)
        self.encoder = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise((self.width, *_WIDTHS)))
        self.code = nn.Linear(_WIDTHS[-1], _CODE)
        self.dropout = nn.Dropout(settings.dropout)
        self.lstm = Lstm(_CODE, settings.units)
        self.decoder = nn.Linear(settings.units, self.width)
        self.decoder.bias.data = self.mean.logit(eps=0.01)
        self.classifier = nn.Linear(settings.units, classes)

    def forward(self, x: Tensor) -> Tensor:
        return self.classifier(self.lstm(self._drive(x).tanh()))

    def anomaly(self, x: Tensor) -> Tensor:
        return self._error(x, self.lstm(self._drive(x).tanh()))

    def loss(self, x: Tensor, y: Tensor, weight: Tensor, benign: int, offset: Tensor | float = 0.0) -> Tensor:
        drive = self._drive(x)
        codes = drive.tanh()
        state = self.lstm(codes)
        ordinary = y == benign
        reconstruction = (self._error(x, state) * ordinary).sum() / ordinary.sum().clamp(min=1)
        classification = weighted_cross_entropy(self.classifier(state) + offset, y, weight)
        penalty = (_SPARSITY * codes.abs() + _SATURATION / _CODE * drive.square()).sum(dim=2).mean()
        return classification + _RECONSTRUCTION * reconstruction + penalty

    def export(self, graph: Graph, steps: list[str]) -> dict[str, str]:
        first, *later = cast("list[nn.Linear]", self.encoder)
        codes = []
        for step in steps:
            hidden = graph.op("Relu", graph.affine(step, *self.absorb_centring(first.weight, first.bias)))
            for layer in later:
                hidden = graph.op("Relu", graph.linear(hidden, layer))
            codes.append(graph.op("Tanh", graph.linear(hidden, self.code)))
        state = graph.lstm(codes, self.lstm.entry.weight, self.lstm.entry.bias, self.lstm.recurrent.weight)
        rebuilt = graph.op("Sigmoid", graph.linear(state, self.decoder))
        return {
            PROBABILITIES: graph.op("Softmax", graph.linear(state, self.classifier)),
            ANOMALY: graph.mean_square(rebuilt, steps[-1], self.width),
        }

    def _drive(self, x: Tensor) -> Tensor:
        hidden = self.centred(x)
        for layer in self.encoder:
            hidden = layer(hidden).relu()
        return self.code(self.dropout(hidden))

    def _error(self, x: Tensor, state: Tensor) -> Tensor:
        return (self.decoder(state).sigmoid() - x[:, -1]).square().mean(dim=1)
