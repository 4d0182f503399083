"""Everything that can be chosen about a training run."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from wardwatch_models.errors import InputError

MAX_LEAVES = 256  # a leaf is numbered by one byte when trees are scored


@dataclass(frozen=True)
class Settings:
    """Start from `Settings.of(method, ...)`, which fills in that method's defaults."""

    # Feature weights and resampling
    weigher: Literal["autoencoder", "rusboost"] = "autoencoder"
    select: float = 1.0  # the detector gets the heaviest features that hold this share of the weight; 1 keeps all
    resample: bool = False  # SMOTE and random undersampling of the detector's training rows
    balance: float = 0.5  # the detector's loss weighs a class by its frequency to the power of minus this

    # Detector
    validation: float = 0.15  # share of rows kept from the detector, for early stopping and calibration
    detector_folds: int = 1  # above 1, the trees learn from outputs of detectors that had not seen the row
    epochs: int = 20
    batch_size: int = 256
    min_updates: int = 400  # small tables get more epochs, until the optimiser has made this many steps
    learning_rate: float = 3e-3
    schedule: Literal["cosine", "plateau", "step"] = "cosine"
    optimiser: Literal["adam", "sgd"] = "adam"
    weight_decay: float = 1e-4
    dropout: float = 0.1
    patience: int = 0  # epochs without progress before training stops at its best weights; 0 runs every epoch
    units: int = 32  # LSTM units, convolution filters or the extreme learning machine's hidden units
    ridge: float = 1e-4  # elm: penalty on the output weights, per row
    spread: float = 1.0  # elm: standard deviation of a hidden unit's input
    forest_trees: int = 60  # mcerf
    forest_depth: int = 12  # mcerf

    # Likelihood stage
    folds: int = 5  # 1 fits the trees once, and stops and calibrates them on the validation rows
    trees: int = 120  # boosting rounds at most; a round adds a tree per class
    depth: int = 6
    leaves: int = 32
    tree_rate: float = 0.15
    column_share: float = 0.5  # of the columns, drawn for each tree
    row_share: float = 1.0
    min_child_weight: float = 1.0
    l1: float = 0.0
    l2: float = 1.0
    tree_features: tuple[str, ...] | None = None  # the raw features that the trees see; None is all of them

    def __post_init__(self) -> None:
        if not 2 <= self.leaves <= MAX_LEAVES:
            raise InputError(f"leaves must be between 2 and {MAX_LEAVES}")
        for name in ("select", "validation", "column_share", "row_share", "tree_rate"):
            if not 0 < getattr(self, name) <= 1:
                raise InputError(f"{name} must be above 0 and at most 1")
        counts = ("detector_folds", "epochs", "batch_size", "units", "forest_trees", "forest_depth", "folds", "trees")
        for name in (*counts, "depth"):
            if getattr(self, name) < 1:
                raise InputError(f"{name} must be at least 1")

    @classmethod
    def of(cls, method: str, **changes: Any) -> "Settings":
        if method not in _DEFAULTS:
            raise InputError(f"there is no method {method!r}: choose one of {', '.join(METHODS)}")
        return replace(_DEFAULTS[method], **changes)


_DEFAULTS = {
    "ae-lstm": Settings(),
    "efl-lstm": Settings(weigher="rusboost", units=100),
    "mcerf": Settings(units=16),
    "elm": Settings(units=1000),
}
METHODS = tuple(_DEFAULTS)
