"""Running graphs on NVIDIA Triton. The detector uploads each one, so the two share no volume."""

import json
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import tritonclient.grpc as triton
from tritonclient.utils import InferenceServerException

from wardwatch.runtime.channel import OPTIONS, TIMEOUT
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.errors import PreconditionError, UnavailableError
from wardwatch.runtime.registry import LOADED
from wardwatch.runtime.telemetry import trace_headers
from wardwatch_models.bundle import Bundle
from wardwatch_models.errors import InputError
from wardwatch_models.schema import Floats
from wardwatch_models.scoring import ANOMALY, INPUT, LANES, OUTPUTS, PROBABILITIES

MAX_BATCH = 2048
_PASSING = {str(grpc.StatusCode[name]) for name in ("UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED", "NOT_FOUND")}


def model_name(bundle: Bundle) -> str:
    return f"wardwatch-{bundle.sha256}"


def model_config(bundle: Bundle) -> dict[str, Any]:
    widths = {PROBABILITIES: len(bundle.classes), ANOMALY: 1}
    return {
        "name": model_name(bundle),
        "backend": "onnxruntime",
        "max_batch_size": MAX_BATCH,
        "input": [{"name": INPUT, "data_type": "TYPE_FP32", "dims": [bundle.schema.steps, len(bundle.schema.names)]}],
        "output": [{"name": name, "data_type": "TYPE_FP32", "dims": [width]} for name, width in widths.items()],
        # No queue delay: requests that wait while the model is busy are joined, and a lone one is not held up.
        "dynamic_batching": {"default_queue_policy": {"max_queue_size": 1024}},
        "instance_group": [{"kind": "KIND_AUTO"}],  # on each GPU if there is one, else on the CPU
    }


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Triton:
    def __init__(self, address: str, credentials: Path | None) -> None:
        if credentials is None and not _is_loopback(address):
            raise InputError("WARDWATCH_TRITON is not on loopback, so set WARDWATCH_TRITON_CREDENTIALS for mutual TLS")
        options = [option for option in OPTIONS if "ssl" not in option[0] and "keepalive" not in option[0]]
        tls = credentials and grpc.ssl_channel_credentials(*Credentials(credentials).read())
        self._client = triton.InferenceServerClient(address, creds=tls, channel_args=options)
        self._loading = threading.Lock()
        self._used: OrderedDict[str, None] = OrderedDict()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except InferenceServerException as error:
            if error.status() in _PASSING:
                raise UnavailableError(f"Triton is unavailable: {error.message()}") from None
            raise PreconditionError(f"model: Triton cannot run this bundle: {error.message()}") from None

    def check(self) -> None:
        # Not its readiness: one site's failed load would take every site out of service.
        with self._translated():
            if not self._client.is_server_live(client_timeout=5):
                raise UnavailableError("Triton is not live")

    def run(self, bundle: Bundle, rows: Floats) -> dict[str, Floats]:
        with self._translated():
            try:
                return self._infer(bundle, rows)
            except InferenceServerException:  # new to Triton, or Triton has restarted
                self._load(bundle)
                return self._infer(bundle, rows)

    def _infer(self, bundle: Bundle, rows: Floats) -> dict[str, Floats]:
        name = model_name(bundle)
        # As the embedded detector pads, so that batching cannot change a row's rounding.
        padded = np.pad(rows, ((0, -len(rows) % LANES if len(rows) else LANES), (0, 0), (0, 0)))
        results = []
        for start in range(0, len(padded), MAX_BATCH):
            batch = padded[start : start + MAX_BATCH]
            tensor = triton.InferInput(INPUT, list(batch.shape), "FP32").set_data_from_numpy(batch)
            results.append(self._client.infer(name, [tensor], headers=trace_headers(), client_timeout=TIMEOUT))
        with suppress(KeyError):
            self._used.move_to_end(name)
        return {key: np.concatenate([result.as_numpy(key) for result in results])[: len(rows)] for key in OUTPUTS}

    def _load(self, bundle: Bundle) -> None:
        name = model_name(bundle)
        with self._loading:
            if not self._client.is_model_ready(name, client_timeout=TIMEOUT):
                config, files = json.dumps(model_config(bundle)), {"file:1/model.onnx": bundle.onnx}
                self._client.load_model(name, config=config, files=files, client_timeout=TIMEOUT)
            self._used[name] = None
            while len(self._used) > LOADED:
                self._client.unload_model(self._used.popitem(last=False)[0], client_timeout=TIMEOUT)

    def close(self) -> None:
        self._client.close()
