"""The first stage: a few shallow trees that spare the detector the plainly ordinary rows."""

from typing import Any, NamedTuple, Self

import numpy as np

from wardwatch.traffic.behaviour.features import WIDTH
from wardwatch.traffic.compiled import kernel, part
from wardwatch_models.errors import InputError

DEPTH = 4
_FORKS = 2**DEPTH - 1
_TREE = np.dtype([("columns", "<u2", _FORKS), ("thresholds", "<f4", _FORKS), ("leaves", "<f4", _FORKS + 1)])


class Gate(NamedTuple):
    """Complete binary trees in heap order. A row passes if its leaves add up to zero or more."""

    columns: np.ndarray[Any, Any]
    thresholds: np.ndarray[Any, Any]
    leaves: np.ndarray[Any, Any]

    @classmethod
    def blank(cls, trees: int = 0) -> Self:
        """A gate that lets every row through."""
        return cls.from_bytes(bytes(trees * _TREE.itemsize))

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        trees = np.frombuffer(content, _TREE, len(content) // _TREE.itemsize)
        if trees.nbytes != len(content) or (trees["columns"] >= WIDTH).any():
            raise InputError("the bundle's first stage is damaged")
        return cls(*(trees[name].copy() for name in cls._fields))

    def to_bytes(self) -> bytes:
        return np.array(list(zip(*self, strict=True)), _TREE).tobytes()


@part
def margin(gate: Gate, row: np.ndarray[Any, Any]) -> float:
    total = np.float32(0)
    for tree in range(len(gate.leaves)):
        node = np.uint64(0)
        for _ in range(DEPTH):
            node = node + node + np.uint64(1 + (row[gate.columns[tree, node]] >= gate.thresholds[tree, node]))
        total += gate.leaves[tree, node - np.uint64(_FORKS)]
    return float(total)


@kernel
def _judge(gate: Gate, rows: np.ndarray[Any, Any], passing: np.ndarray[Any, Any]) -> None:
    for index in range(len(rows)):
        passing[index] = margin(gate, rows[index]) >= 0


def passes(gate: Gate, rows: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    passing = np.empty(len(rows), bool)
    _judge(gate, np.ascontiguousarray(rows), passing)
    return passing
