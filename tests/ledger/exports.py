"""The stored samples, and a way to change any one value in them."""

import copy
from pathlib import Path

import pytest

SAMPLES = Path(__file__).with_name("samples")


def sample(name):
    if name.startswith("fabric"):
        pytest.importorskip("fabric_protos")
    return (SAMPLES / name).read_text()


def _places(value, place=()):
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _places(value[key], (*place, key))
    else:
        yield place


def _other(value):
    if isinstance(value, str) and value:
        middle = len(value) // 2
        return value[:middle] + ("1" if value[middle] == "0" else "0") + value[middle + 1 :]
    return not value if isinstance(value, bool) else value + 1 if isinstance(value, int) else ["added"]


def each_edit(document):
    """Copies of a JSON document, each with one value changed, and the way to that value."""
    for *way, last in _places(document):
        parent = edited = copy.deepcopy(document)
        for key in way:
            parent = parent[key]
        parent[last] = _other(parent[last])
        yield (*way, last), edited
