"""The embedded federated LSTM: one LSTM layer, dropout and a dense softmax layer."""

from torch import Tensor, nn

from wardwatch_models.detectors.graph import Graph
from wardwatch_models.detectors.lstm import Lstm
from wardwatch_models.detectors.model import Model
from wardwatch_models.scoring import PROBABILITIES
from wardwatch_models.settings import Settings
from wardwatch_models.training.scaling import Scaling


class EflLstm(Model):
    def __init__(self, scaling: Scaling, steps: int, classes: int, settings: Settings) -> None:
        super().__init__(scaling, settings)
        self.lstm = Lstm(self.width, settings.units)
        self.dropout = nn.Dropout(settings.dropout)
        self.classifier = nn.Linear(settings.units, classes)

    def forward(self, x: Tensor) -> Tensor:
        return self.classifier(self.dropout(self.lstm(self.centred(x))))

    def export(self, graph: Graph, steps: list[str]) -> dict[str, str]:
        entry = self.absorb_centring(self.lstm.entry.weight, self.lstm.entry.bias)
        state = graph.lstm(steps, *entry, self.lstm.recurrent.weight)
        return {PROBABILITIES: graph.op("Softmax", graph.linear(state, self.classifier))}
