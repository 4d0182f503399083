"""Writing ONNX graphs node by node.

PyTorch's exporter takes seconds and records source paths in its output. Written directly, a graph is the same bytes
on every machine and uses only plain operators; the tests hold each one to its training form.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

_OPSETS = {"": 17, "ai.onnx.ml": 3}  # old enough for the ONNX Runtime in any maintained Triton image
_IR_VERSION = 8


def array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()


class Graph:
    """Tensors are known by name. An operand that is not a name becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: dict[tuple[Any, ...], TensorProto] = {}

    def op(self, kind: str, *operands: Any, **attributes: Any) -> str:
        return self.ops(kind, 1, *operands, **attributes)[0]

    def ops(self, kind: str, results: int, *operands: Any, **attributes: Any) -> list[str]:
        inputs = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        outputs = [f"t{len(self._nodes)}_{index}" for index in range(results)]
        self._nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs

    def affine(self, x: str, weight: Any, bias: Any) -> str:
        """`weight` is (outputs, inputs), as PyTorch keeps it."""
        return self.op("Gemm", x, weight, bias, transB=1)

    def linear(self, x: str, layer: nn.Linear) -> str:
        return self.affine(x, layer.weight, layer.bias)

    def lstm(self, steps: Sequence[str], weight: Tensor, bias: Tensor, recurrent: Tensor) -> str:
        """The last hidden state, unrolled. Gates are stacked as PyTorch does: input, forget, cell, output."""
        weights, biases, recurrents = weight.chunk(4), bias.chunk(4), recurrent.chunk(4)
        hidden = cell = ""

        def gate(index: int, x: str, squash: str) -> str:
            total = self.affine(x, weights[index], biases[index])
            return self.op(squash, self.affine(hidden, recurrents[index], total) if hidden else total)

        for x in steps:
            fresh = self.op("Mul", gate(0, x, "Sigmoid"), gate(2, x, "Tanh"))
            cell = self.op("Add", fresh, self.op("Mul", gate(1, x, "Sigmoid"), cell)) if cell else fresh
            hidden = self.op("Mul", gate(3, x, "Sigmoid"), self.op("Tanh", cell))
        return hidden

    def mean_square(self, x: str, y: Any, width: int) -> str:
        """The mean squared difference of each row, as (n, 1)."""
        difference = self.op("Sub", x, y)
        return self.op("MatMul", self.op("Mul", difference, difference), np.full((width, 1), 1 / width))

    def serialise(self, name: str, shape: Sequence[int], outputs: dict[str, tuple[str, int]]) -> bytes:
        """`name` and `shape` describe the input; `outputs` gives each output's tensor and width."""
        nodes = self._nodes + [helper.make_node("Identity", [tensor], [key]) for key, (tensor, _) in outputs.items()]
        graph = helper.make_graph(
            nodes,
            "detector",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])],
            [helper.make_tensor_value_info(key, TensorProto.FLOAT, ["batch", w]) for key, (_, w) in outputs.items()],
            list(self._constants.values()),
        )
        opsets = [helper.make_opsetid(domain, _OPSETS[domain]) for domain in sorted({node.domain for node in nodes})]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="wardwatch")
        return model.SerializeToString(deterministic=True)

    def _constant(self, value: Any) -> str:
        values = np.asarray(array(value) if isinstance(value, Tensor) else value)
        values = values.astype(np.int64 if values.dtype.kind in "iu" else np.float32)
        key = (values.dtype.kind, values.shape, values.tobytes())
        if key not in self._constants:
            self._constants[key] = numpy_helper.from_array(values, f"c{len(self._constants)}")
        return self._constants[key].name
