"""Graphs that would take unbounded time or memory are refused unseen by any runtime."""

import random

import numpy as np
import pytest
from onnx import ModelProto, TensorProto, helper, numpy_helper
from onnx.shape_inference import infer_shapes

from wardwatch.traffic.model import TrafficModel
from wardwatch_models import graph_limits
from wardwatch_models.errors import InputError
from wardwatch_models.graph_limits import MAX_NODES, MAX_TREE_NODES, MAX_VALUES, MAX_WORK, graph_cost


def model(*nodes, **constants):
    rows = helper.make_tensor_value_info("rows", TensorProto.FLOAT, ["batch", 1, 8])
    tensors = [numpy_helper.from_array(values, name) for name, values in constants.items()]
    flat = helper.make_node("Flatten", ["rows"], ["x"])
    return helper.make_model(helper.make_graph([flat, *nodes], "g", [rows], [], tensors))


def cost(made):
    return graph_cost(made.SerializeToString(), "rows", (1, 8))


def node(kind, *inputs, out="y", **attributes):
    return helper.make_node(kind, inputs, [out], **attributes)


def wide(values):
    return model(node("Gather", "x", "places", axis=1), places=np.zeros(values - 8, np.int64))


def busy(work):
    """Layers of 1,024 by 1,024, which share their weights."""
    layers = [node("MatMul", f"h{n}", "w", out=f"h{n + 1}") for n in range(work >> 20)]
    first = node("Gather", "x", "places", out="h0", axis=1)
    return model(first, *layers, places=np.zeros(1024, np.int64), w=np.zeros((1024, 1024), np.float32))


def long(nodes):
    return model(*(node("Relu", "x", out=f"y{number}") for number in range(nodes - 1)))


def tree(true, false):
    lists = {"treeids": [0] * len(true), "nodeids": range(len(true)), "truenodeids": true, "falsenodeids": false}
    lists["modes"] = ["BRANCH_LEQ" if left or right else "LEAF" for left, right in zip(true, false, strict=True)]
    attributes = {f"nodes_{name}": list(values) for name, values in lists.items()}
    return model(node("TreeEnsembleRegressor", "x", domain="ai.onnx.ml", n_targets=2, target_ids=[0], **attributes))


def deep(nodes):
    return tree(*([(n + step) * (n % 2 == 0 and n + 2 < nodes) for n in range(nodes)] for step in (1, 2)))


@pytest.mark.parametrize(
    ("make", "most", "cause"),
    [
        (wide, MAX_VALUES, "values"),
        (busy, MAX_WORK - 1, "operations"),
        (long, MAX_NODES, "nodes and constants"),
        (deep, MAX_TREE_NODES, "nodes in a tree"),
    ],
)
def test_each_limit_just_below_and_above(make, most, cause):
    assert min(cost(make(most))) > 0
    with pytest.raises(InputError, match=cause):
        cost(make(most + 1))


def test_the_size_just_below_and_above(monkeypatch):
    monkeypatch.setattr(graph_limits, "MAX_GRAPH_BYTES", long(2).ByteSize())
    assert cost(long(2)) == (16, 16)
    with pytest.raises(InputError, match="bytes"):
        cost(long(3))


def from_file():
    made = model(node("Add", "x", "c"), c=np.zeros(8, np.float32))
    made.graph.initializer[0].data_location = TensorProto.EXTERNAL
    made.graph.initializer[0].external_data.add(key="location", value="tls.key")
    return made


def with_function():
    made = model(node("Relu", "x"))
    made.functions.add(name="Relu")
    return made


@pytest.mark.parametrize(
    "made",
    [
        model(node("Loop", "n", body=helper.make_graph([], "body", [], [])), n=np.array(2**62)),
        model(node("Expand", "x", "shape"), shape=np.array([2**40, 8])),
        model(node("Relu", "x", domain="com.microsoft")),
        model(node("Gemm", "x", "x", transB=1)),
        model(node("Add", "x", "rows")),
        model(node("Add", "x", "c"), c=np.zeros((9, 1, 1), np.float32)),
        model(node("Add", "a", "b"), a=np.zeros((9, 1), np.float32), b=np.zeros(9, np.float32)),
        model(node("Concat", "x", "x", axis=0)),
        model(node("Conv", "rows", "w", pads=[2**40, 0], strides=[2**41]), w=np.zeros((1, 1, 1), np.float32)),
        tree([1, 2, 1, 0], [3, 3, 3, 0]),
        from_file(),
        with_function(),
    ],
    ids=[
        *("loop", "huge", "foreign", "rows squared", "rows on two axes", "a constant's own rows", "constants alone"),
        *("more rows", "padding", "a cycle", "a file", "a function"),
    ],
)
def test_anything_but_a_plain_graph_is_refused(made):
    with pytest.raises(InputError, match="its detector"):
        cost(made)


def test_the_cost_is_what_onnx_itself_infers():
    bundle = TrafficModel.load().bundle
    graph = infer_shapes(ModelProto.FromString(bundle.onnx)).graph
    shapes = (info.type.tensor_type.shape.dim[1:] for info in (*graph.value_info, *graph.output))
    values = sum(np.prod([size.dim_value for size in shape]) for shape in shapes)
    assert graph_cost(bundle.onnx, "rows", (bundle.schema.steps, len(bundle.schema.names)))[0] == values


def test_damage_gives_only_a_refusal():
    rng, whole, refused = random.Random(1), deep(5).SerializeToString(), 0
    for _ in range(2000):
        content = bytearray(whole)
        content[rng.randrange(len(content))] = rng.randrange(256)
        try:
            graph_cost(bytes(content), "rows", (1, 8))
        except InputError:
            refused += 1
    assert 0 < refused < 2000
