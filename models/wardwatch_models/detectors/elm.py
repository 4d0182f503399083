"""Extreme learning machine (Huang, Zhu and Siew, Neurocomputing 70, 2006), the detector of SMOFEL."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from wardwatch_models.detectors.descent import device, seeded
from wardwatch_models.detectors.graph import Graph, array
from wardwatch_models.detectors.model import Model
from wardwatch_models.scoring import PROBABILITIES
from wardwatch_models.settings import Settings
from wardwatch_models.training.examples import Examples, Progress, silent
from wardwatch_models.training.scaling import Scaling

_FAN_IN = 4  # features that a hidden unit reads; a sum over all of them would drown the few that matter
_SHARPNESS = 6.0  # turns least-squares scores near 0 and 1 into logits
_CHUNK = 4096


class Elm(Model):
    """Frozen random sigmoid units, and output weights in closed form. Only the output weights are ever learned."""

    entry: Tensor
    entry_bias: Tensor

    def __init__(self, scaling: Scaling, steps: int, classes: int, settings: Settings) -> None:
        super().__init__(scaling, settings)
        inputs, fan_in = steps * self.width, min(_FAN_IN, steps * self.width)
        read = torch.rand(settings.units, inputs).topk(fan_in).indices
        strengths = torch.randn(settings.units, fan_in) * settings.spread / fan_in**0.5
        entry = torch.zeros(settings.units, inputs).scatter(1, read, strengths)
        self.register_buffer("entry", entry.view(settings.units, steps, self.width))
        self.register_buffer("entry_bias", torch.randn(settings.units) * settings.spread)
        self.output = nn.Parameter(torch.zeros(classes, settings.units))

    def hidden(self, x: Tensor) -> Tensor:
        return nn.functional.linear(self.centred(x).flatten(1), self.entry.flatten(1), self.entry_bias).sigmoid()

    def forward(self, x: Tensor) -> Tensor:
        return self.hidden(x) @ self.output.T * _SHARPNESS

    def learn(self, rows: Examples, validation: Examples, seed: int, progress: Progress = silent) -> None:
        self.solve(*self.moments(rows, progress), float(rows.weight.sum()))

    def moments(self, rows: Examples, progress: Progress = silent) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """HᵀH and HᵀT. Their sums over several sites give exactly the solution for the pooled rows."""
        units = self.settings.units
        with seeded(0), torch.no_grad():
            self.to(device())
            gram = torch.zeros(units, units, dtype=torch.float64, device=device())
            cross = torch.zeros(units, rows.classes, dtype=torch.float64, device=device())
            for start in range(0, len(rows), _CHUNK):
                x, y, weight = (
                    torch.from_numpy(part[start : start + _CHUNK]).to(device())
                    for part in (rows.x, rows.y, rows.weight)
                )
                hidden = self.hidden(x).double()
                weighted = (hidden * weight[:, None]).T
                gram += weighted @ hidden
                cross += weighted @ nn.functional.one_hot(y, rows.classes).double()
                progress("Detector", min(1, (start + _CHUNK) / len(rows)))
            self.cpu()
        return array(gram), array(cross)

    def solve(self, gram: NDArray[np.float64], cross: NDArray[np.float64], total_weight: float) -> None:
        ridge = np.eye(len(gram)) * self.settings.ridge * total_weight
        with seeded(0):
            solution = torch.linalg.solve(torch.from_numpy(gram + ridge), torch.from_numpy(cross))
        self.set_weights({"output": array(solution.T.float())})

    def export(self, graph: Graph, steps: list[str]) -> dict[str, str]:
        total: Tensor | str = self.entry_bias - (self.entry @ (self.mean / self.deviation)).sum(dim=1)
        for step, weight in zip(steps, self.entry.unbind(dim=1), strict=True):
            total = graph.affine(step, weight / self.deviation, total)
        logits = graph.op("MatMul", graph.op("Sigmoid", total), self.output.T * _SHARPNESS)
        return {PROBABILITIES: graph.op("Softmax", logits)}
