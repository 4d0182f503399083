"""Stands in for NVIDIA's ONNX Runtime backend, which the pip build of Triton lacks. Triton itself runs this file."""

import json
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import onnxruntime
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, arguments):
        config = json.loads(arguments["model_config"])
        self.input = config["input"][0]["name"]
        self.outputs = [output["name"] for output in config["output"]]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        graph = Path(arguments["model_repository"], arguments["model_version"], "model.onnx")
        self.session = onnxruntime.InferenceSession(graph, options)

    def execute(self, requests):
        """Runs the requests that Triton has batched as one, as NVIDIA's backend does."""
        parts = [triton.get_input_tensor_by_name(request, self.input).as_numpy() for request in requests]
        results = self.session.run(self.outputs, {self.input: np.concatenate(parts)})
        return [
            triton.InferenceResponse(
                [triton.Tensor(name, result[start:end]) for name, result in zip(self.outputs, results, strict=True)]
            )
            for start, end in pairwise(accumulate(map(len, parts), initial=0))
        ]
