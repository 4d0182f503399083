"""A trained model as one file. docs/bundle-format.md describes the format."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wardwatch_models import archive
from wardwatch_models.errors import InputError
from wardwatch_models.knowledge import KnowledgeGraph
from wardwatch_models.schema import Floats, Schema
from wardwatch_models.scoring import Detector, Likelihood
from wardwatch_models.stored import as_type

FORMAT = "wardwatch-bundle"
VERSION = 1
MANIFEST, DETECTOR, TREES = "manifest.json", "detector.onnx", "trees.json"
KNOWLEDGE, METRICS = "knowledge.json", "metrics.json"
MAX_VALUES = 8_000_000  # Parsed, a value can take thirty times the memory of its text.
_EXTRA = "extra/"


def to_json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()


def _values_in(text: bytes) -> int:
    return sum(map(text.count, b",[{"))


class Bundle:
    """Immutable, and safe to share between threads."""

    def __init__(self, content: bytes, name: str = "the file") -> None:
        self.content = content
        self._name = name
        with self.reading():
            self._members = archive.unpack(content)
            if sum(_values_in(text) for name, text in self._members.items() if name.endswith(".json")) > MAX_VALUES:
                raise InputError(f"its JSON holds more than {MAX_VALUES:,} values")
            self.manifest: dict[str, Any] = json.loads(self._members[MANIFEST])
            if self.manifest["format"] != FORMAT:
                raise InputError("it is another kind of file")
            if self.manifest["version"] > VERSION:
                raise InputError(f"its format version {self.manifest['version']} needs a newer Wardwatch")
            self.method = as_type(str, self.manifest["method"], "method")
            self.schema = Schema(tuple(self.manifest["features"]), int(self.manifest["steps"]))
            self.classes = as_type(tuple[str, ...], self.manifest["classes"], "classes")
            if len(set(self.classes)) < len(self.classes):
                raise InputError("it names a class twice")
            self.benign: str = self.manifest["benign"]
            self.benign_index = self.classes.index(self.benign)
            self.metadata: dict[str, Any] = dict(self.manifest["metadata"])
            self.metrics: dict[str, Any] = dict(json.loads(self._members[METRICS]))
            self.onnx = self._members[DETECTOR]
            self.graph = as_type(KnowledgeGraph, json.loads(self._members[KNOWLEDGE]), KNOWLEDGE)
            if self.schema.hash != self.manifest["schema_hash"]:
                raise InputError("its features do not match its schema hash")
            if tuple(facts.name for facts in self.graph.features) != self.schema.names:
                raise InputError("its knowledge graph describes other features")
            self.usual: Floats = np.array([facts.usual for facts in self.graph.features], np.float32)
            self.weights: Floats = np.array([facts.weight for facts in self.graph.features], np.float32)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Bundle":
        with Path(path).open("rb") as file:
            return cls(file.read(archive.MAX_BYTES + 1), str(path))

    def save(self, path: str | PathLike[str]) -> None:
        from wardwatch_models.tables.writing import replacing

        with replacing(Path(path)) as draft:
            draft.write_bytes(self.content)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def id(self) -> str:
        return f"sha256:{self.sha256}"

    def require(self, schema: Schema) -> None:
        """Refuses records of another schema."""
        if schema != self.schema:
            raise InputError(
                f"the model was trained on other features (schema {self.schema.hash[:12]}) "
                f"than these records have (schema {schema.hash[:12]})"
            )

    def extra(self, name: str) -> bytes:
        with self.reading():
            return self._members[_EXTRA + name]

    def attach(
        self,
        extras: Mapping[str, bytes] | None = None,
        metadata: Mapping[str, Any] | None = None,
        metrics: Mapping[str, Any] | None = None,
    ) -> "Bundle":
        """A new bundle with these extra members, and these keys set in its metadata and metrics."""
        changed = {
            MANIFEST: to_json(self.manifest | {"metadata": self.metadata | dict(metadata or {})}),
            METRICS: to_json(self.metrics | dict(metrics or {})),
            **{_EXTRA + name: content for name, content in (extras or {}).items()},
        }
        return Bundle(archive.pack(self._members | changed))

    @cached_property
    def detector(self) -> Detector:
        with self.reading():
            return Detector(self.onnx, self.schema, len(self.classes))

    @cached_property
    def likelihood(self) -> Likelihood:
        with self.reading():
            return Likelihood(json.loads(self._members[TREES]), self.schema, len(self.classes))

    def score(self, x: ArrayLike) -> Floats:
        """Calibrated class probabilities, (rows, classes): the detector and then the likelihood stage."""
        return self.likelihood(x, self.detector(x))

    def attack_likelihood(self, probabilities: Floats) -> Floats:
        """The probability of anything but benign."""
        return np.float32(1) - probabilities[:, self.benign_index]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns whatever a malformed member causes into one clear error."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self._name} is not a usable model bundle: {error}") from error
        except KeyError as error:
            raise InputError(f"{self._name} is not a usable model bundle: it lacks {error}") from error
        except (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
            raise InputError(f"{self._name} is not a usable model bundle: a member is malformed") from error
