"""Arrays of floats on their way between services."""

import math
from collections.abc import Mapping

import numpy as np

from wardwatch.v1.detector_pb2 import Tensor
from wardwatch_models.errors import InputError
from wardwatch_models.schema import Floats


def to_tensor(array: Floats, into: Tensor | None = None) -> Tensor:
    """Filling a message's own field saves a copy."""
    tensor = Tensor() if into is None else into
    tensor.shape[:], tensor.values = array.shape, array.astype("<f4", copy=False).tobytes()
    return tensor


def to_array(tensor: Tensor, field: str) -> Floats:
    values = tensor.values
    if not 1 <= len(tensor.shape) <= 3 or len(values) != 4 * math.prod(tensor.shape):
        raise InputError(f"{field}: {len(values)} bytes do not fill the shape {list(tensor.shape)[:4]}")
    return np.frombuffer(values, "<f4").reshape(tuple(tensor.shape))


def to_arrays(tensors: Mapping[str, Tensor], field: str) -> dict[str, Floats]:
    return {name: to_array(tensor, field) for name, tensor in tensors.items()}
