"""All learning: tables, feature weights, detectors, the likelihood stage, metrics and bundles.

Names are imported on first use, so that serving a bundle never loads what only training needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wardwatch_models.bundle import Bundle
    from wardwatch_models.errors import InputError
    from wardwatch_models.evaluation.evaluating import evaluate
    from wardwatch_models.optimisers.search import minimise
    from wardwatch_models.records.dataset import Choices
    from wardwatch_models.records.predicting import Predictor, predict
    from wardwatch_models.records.training import Plan, train
    from wardwatch_models.schema import Feature, Schema
    from wardwatch_models.settings import METHODS, Settings
    from wardwatch_models.training.pipeline import fit

__all__ = [
    "METHODS",
    "Bundle",
    "Choices",
    "Feature",
    "InputError",
    "Plan",
    "Predictor",
    "Schema",
    "Settings",
    "evaluate",
    "fit",
    "minimise",
    "predict",
    "train",
]

_HOMES = {
    "Bundle": "bundle",
    "InputError": "errors",
    "Feature": "schema",
    "Schema": "schema",
    "METHODS": "settings",
    "Settings": "settings",
    "fit": "training.pipeline",
    "Choices": "records.dataset",
    "Plan": "records.training",
    "train": "records.training",
    "Predictor": "records.predicting",
    "predict": "records.predicting",
    "evaluate": "evaluation.evaluating",
    "minimise": "optimisers.search",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
