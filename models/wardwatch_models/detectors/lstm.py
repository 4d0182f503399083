"""The LSTM layer of both recurrent detectors."""

import torch
from torch import Tensor, nn


class Lstm(nn.Module):
    """Returns the last hidden state. Over the few steps of a row it trains faster on a CPU than `nn.LSTM`."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.entry = nn.Linear(inputs, 4 * units)
        self.recurrent = nn.Linear(units, 4 * units, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        first, *later = self.entry(x).unbind(dim=1)
        admit, _, content, emit = first.chunk(4, dim=1)
        cell = admit.sigmoid() * content.tanh()
        hidden = emit.sigmoid() * cell.tanh()
        for step in later:
            admit, keep, content, emit = (step + self.recurrent(hidden)).chunk(4, dim=1)
            cell = torch.addcmul(admit.sigmoid() * content.tanh(), keep.sigmoid(), cell)
            hidden = emit.sigmoid() * cell.tanh()
        return hidden
