"""Bounds an ONNX graph's time and memory before any runtime sees it.

A graph is a program: it can loop, make tensors of any size and read files. Detectors need none of that. So only plain
operators pass, in which every tensor is either a constant or has one part of known shape for each row.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from wardwatch_models.errors import InputError

MAX_GRAPH_BYTES = 128 << 20
MAX_NODES = 10_000
MAX_VALUES = 1 << 20  # in all tensors together, for one row
MAX_WORK = 1 << 26  # multiplications and comparisons for one row
MAX_TREE_NODES = 1 << 14  # ONNX Runtime loads a tree by recursion.

Shape = tuple[int, ...]

# The fields of onnx.proto that may occur, by number. Serving has no `onnx` package. A star marks a repeated field.
_FIELDS = {
    "Model": {1: "int64 ir_version", 2: "bytes producer", 7: "*bytes graphs", 8: "*bytes opsets"},
    "Graph": {1: "*bytes nodes", 2: "bytes name", 5: "*bytes constants", 11: "*bytes inputs", 12: "*bytes outputs"},
    "Node": {1: "*bytes inputs", 2: "*bytes outputs", 4: "bytes kind", 5: "*bytes attributes", 7: "bytes domain"},
    "Attribute": {
        **{1: "bytes name", 2: "float f", 3: "int64 i", 20: "int64 type"},
        **{7: "*float floats", 8: "*int64 ints", 9: "*bytes strings"},
    },
    "Tensor": {1: "*int64 dims", 2: "int64 type", 8: "bytes name", 9: "bytes content"},
}
_FLOAT, _INT64 = 1, 7
_SAME_SHAPE = (b"Abs", b"Identity", b"LeakyRelu", b"Log", b"Relu", b"Sigmoid", b"Sign", b"Softmax", b"Tanh")
_BROADCASTING = (b"Add", b"Sub", b"Mul", b"Div", b"Min", b"Max")


@cache
def _messages() -> descriptor_pool.DescriptorPool:
    file, kinds = descriptor_pb2.FileDescriptorProto(name="onnx.proto"), descriptor_pb2.FieldDescriptorProto
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for number, field in fields.items():
            kind, label = field.lstrip("*").split()
            repetition = kinds.LABEL_REPEATED if field[0] == "*" else kinds.LABEL_OPTIONAL
            message.field.add(name=label, number=number, type=f"TYPE_{kind.upper()}", label=repetition)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


def _read(name: str, content: bytes) -> Any:
    """Subgraphs, functions, sparse tensors and data in outside files all come in other fields."""
    message = message_factory.GetMessageClass(_messages().FindMessageTypeByName(name)).FromString(content)
    _require(not len(UnknownFieldSet(message)))
    return message


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _within(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"its detector has over {limit:,} {what}")


def _constant(content: bytes) -> tuple[bytes, np.ndarray[Any, Any]]:
    tensor = _read("Tensor", content)
    _require(all(size > 0 for size in tensor.dims))
    return tensor.name, np.frombuffer(tensor.content, {_FLOAT: "<f4", _INT64: "<i8"}[tensor.type]).reshape(tensor.dims)


class _Node:
    """Each rule gives the shape of one row's part of the result, and the work for each value of it."""

    def __init__(self, message: Any, operands: list[Any]) -> None:
        _require(len(message.attributes) <= 32)
        attributes = [_read("Attribute", content) for content in message.attributes]
        self.attributes = {attribute.name.decode(): attribute for attribute in attributes}
        _require(len(self.attributes) == len(attributes))
        self.results, self.operands, self.x = len(message.outputs), operands, operands[0]

    def number(self, name: str, default: int = 0) -> int:
        return self.attributes[name].i if name in self.attributes else default

    def numbers(self, name: str, *default: int) -> Any:
        return np.array(self.attributes[name].ints if name in self.attributes else default, np.int64)

    def same(self) -> tuple[Shape, int]:
        return self.x, 1

    def broadcast(self) -> tuple[Shape, int]:
        """A constant may have no rows of its own, and no operand's rows may be spread over another axis."""
        for operand in self.operands:
            is_rows = isinstance(operand, tuple)
            _require(len(operand) == len(self.x) if is_rows else operand.shape[: -len(self.x)] in ((), (1,)))
        shapes = (one if isinstance(one, tuple) else one.shape[-len(self.x) :] for one in self.operands)
        return np.broadcast_shapes(*shapes), len(self.operands)

    def product(self) -> tuple[Shape, int]:
        [width], (rows, columns) = self.x, self.operands[1].shape
        _require(not self.number("transA"))
        return (rows if self.number("transB") else columns,), width

    def convolution(self) -> tuple[Shape, int]:
        (_, length), (channels, depth, size) = self.x, self.operands[1].shape
        [stride], pads = self.numbers("strides", 1).tolist(), self.numbers("pads", 0, 0).tolist()
        _require(self.attributes.keys() <= {"strides", "pads"} and stride > 0 and all(0 <= pad <= size for pad in pads))
        return (channels, (length + sum(pads) - size) // stride + 1), depth * size

    def concatenation(self) -> tuple[Shape, int]:
        _require(self.number("axis") == 1 and all(isinstance(operand, tuple) for operand in self.operands))
        return (sum(operand[0] for operand in self.operands), *self.x[1:]), 1

    def flattening(self) -> tuple[Shape, int]:
        _require(self.number("axis", 1) == 1)
        return (math.prod(self.x),), 1

    def gathering(self) -> tuple[Shape, int]:
        _require(self.number("axis") == 1)
        [count] = self.operands[1].shape
        return (count, *self.x[1:]), 1

    def splitting(self) -> tuple[Shape, int]:
        _require(self.number("axis") == 1 and len(self.operands) == 1 and self.x[0] % self.results == 0)
        return (self.x[0] // self.results, *self.x[1:]), 1

    def unsqueezing(self) -> tuple[Shape, int]:
        _require(self.operands[1].tolist() == [1] and len(self.x) < 3)
        return (1, *self.x), 1

    def forest(self) -> tuple[Shape, int]:
        """Each child comes after its one parent, so every path ends."""
        trees, nodes = self.numbers("nodes_treeids"), self.numbers("nodes_nodeids")
        branches = np.fromiter((mode != b"LEAF" for mode in self.attributes["nodes_modes"].strings), bool)
        children = np.array([self.numbers(f"nodes_{side}nodeids")[branches] for side in ("true", "false")])
        _within(int(max(nodes.max(), children.max(initial=0))) + 1, MAX_TREE_NODES, "nodes in a tree")
        _require(min(nodes.min(), trees.min()) >= 0 and trees.max() < len(trees) and (children > nodes[branches]).all())
        _require(len(np.unique(trees[branches] * MAX_TREE_NODES + children)) == children.size)
        width = self.number("n_targets")
        return (width,), (len(nodes) + len(self.attributes["target_ids"].ints)) // max(width, 1) + 1


_RULES: dict[bytes, Callable[[_Node], tuple[Shape, int]]] = {
    **dict.fromkeys(_SAME_SHAPE, _Node.same),
    **dict.fromkeys(_BROADCASTING, _Node.broadcast),
    **dict.fromkeys((b"Gemm", b"MatMul"), _Node.product),
    b"Conv": _Node.convolution,
    b"Concat": _Node.concatenation,
    b"Flatten": _Node.flattening,
    b"Gather": _Node.gathering,
    b"Split": _Node.splitting,
    b"Unsqueeze": _Node.unsqueezing,
    b"ai.onnx.ml.TreeEnsembleRegressor": _Node.forest,
}


def _cost(content: bytes, name: bytes, row: Shape) -> tuple[int, int]:
    [graph] = _read("Model", content).graphs
    graph = _read("Graph", graph)
    _within(len(graph.nodes) + len(graph.constants), MAX_NODES, "nodes and constants")
    tensors: dict[bytes, Any] = {name: row} | dict(map(_constant, graph.constants))
    _require(len(tensors) == 1 + len(graph.constants) and len(graph.inputs) == 1)
    values = work = 0
    for message in (_read("Node", node) for node in graph.nodes):
        kind = b".".join(filter(None, (message.domain, message.kind)))
        if kind not in _RULES:
            raise InputError(f"its detector uses the operator {ascii(kind[:60])[1:]}, which no detector needs")
        _within(len(tensors) + len(message.inputs) + len(message.outputs), 2 * MAX_NODES, "tensors")
        node = _Node(message, [tensors[name] for name in message.inputs])
        _require(isinstance(node.x, tuple) and len({*message.outputs} - tensors.keys()) == node.results)
        shape, effort = _RULES[kind](node)
        _require(min(shape) > 0)
        tensors |= dict.fromkeys(message.outputs, shape)
        values += node.results * math.prod(shape)
        work += node.results * math.prod(shape) * effort
        _within(values, MAX_VALUES, "values for each row")
        _within(work, MAX_WORK, "operations for each row")
    return values, work


def graph_cost(content: bytes, name: str, row: Shape) -> tuple[int, int]:
    """The values and the work for one `row` of the input `name`. Raises InputError if they have no fitting bound."""
    _within(len(content), MAX_GRAPH_BYTES, "bytes")
    try:
        return _cost(content, name.encode(), row)
    except InputError:
        raise
    except (DecodeError, ValueError, LookupError, AttributeError, ZeroDivisionError):
        raise InputError("its detector is not an ONNX graph of the plain kind that Wardwatch writes") from None
