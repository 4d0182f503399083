"""The four published detectors behind one interface, `model.Model`."""

from importlib import import_module
from typing import TYPE_CHECKING

from wardwatch_models.settings import Settings

if TYPE_CHECKING:
    from wardwatch_models.detectors.model import Model
    from wardwatch_models.training.scaling import Scaling

_CLASSES = {"ae-lstm": "AeLstm", "efl-lstm": "EflLstm", "mcerf": "Mcerf", "elm": "Elm"}


def create(method: str, scaling: "Scaling", steps: int, classes: int, settings: Settings, seed: int) -> "Model":
    """An untrained detector. Equal arguments give equal initial weights, so that sites can start from one model."""
    from wardwatch_models.detectors.descent import seeded

    Settings.of(method)
    kind = getattr(import_module(f"{__name__}.{method.replace('-', '_')}"), _CLASSES[method])
    with seeded(seed):
        return kind(scaling, steps, classes, settings)
