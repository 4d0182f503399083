"""A bundle that judges behaviour rows."""

from importlib.resources import files
from pathlib import Path
from typing import Self

from wardwatch.categories import CLASSES
from wardwatch.traffic.behaviour.features import FEATURES, STEPS
from wardwatch.traffic.behaviour.gate import Gate
from wardwatch_models import Bundle, Feature, Schema
from wardwatch_models.errors import InputError

SHIPPED = Path(str(files("wardwatch") / "default.bundle"))
GATE_MEMBER = "gate.bin"
BUNDLE_FEATURES = [Feature(feature.name, feature.group) for feature in FEATURES]


class TrafficModel:
    def __init__(self, bundle: Bundle) -> None:
        if bundle.schema.hash != Schema.of(BUNDLE_FEATURES, STEPS).hash or tuple(bundle.classes) != CLASSES:
            raise InputError("this bundle was not trained on behaviour rows; make one with 'wardwatch adapt'")
        self.bundle = bundle
        self.gate = Gate.from_bytes(bundle.extra(GATE_MEMBER))

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        return cls(Bundle.load(path or SHIPPED))
