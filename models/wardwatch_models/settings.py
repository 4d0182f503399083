"""Everything that can be chosen about a training run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_type_hints

from wardwatch_models.errors import InputError

Method = Literal["ae-lstm", "efl-lstm", "mcerf", "elm"]
METHODS: tuple[str, ...] = get_args(Method)
ALERTING = 0.9  # the likelihood from which a row raises an alarm, and an incident is more than `low`
MAX_LEAVES = 256  # a leaf is numbered by one byte when trees are scored
_RANGES = {
    "select detector_chance column_share row_share tree_rate": (0.001, 1),
    "validation": (0.01, 0.5),
    "balance": (0, 1),
    "dropout": (0, 0.9),
    "learning_rate": (1e-6, 1),
    "ridge spread": (1e-9, 100),
    "weight_decay": (0, 10),
    "folds detector_folds depth forest_depth": (1, 30),
    "leaves": (2, MAX_LEAVES),
    "epochs units trees forest_trees": (1, 10_000),
    "batch_size": (1, 1_000_000),
    "min_updates patience min_child_weight l1 l2": (0, 1_000_000),
}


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
    detector_chance: float = 1.0  # how likely a detector output is to be drawn, beside a raw feature
    row_share: float = 1.0
    min_child_weight: float = 1.0
    l1: float = 0.0
    l2: float = 1.0
    tree_features: tuple[str, ...] | None = None  # the raw features that the trees see; None is all of them

    def __post_init__(self) -> None:
        for names, (low, high) in _RANGES.items():
            for name in names.split():
                if not low <= getattr(self, name) <= high:
                    raise InputError(f"{name} must be between {low:g} and {high:g}")

    @classmethod
    def of(cls, method: str, **changes: Any) -> "Settings":
        if method not in _DEFAULTS:
            raise InputError(f"there is no method {method!r}: choose one of {', '.join(METHODS)}")
        return replace(_DEFAULTS[method], **changes)

    @classmethod
    def for_tables(cls, method: str) -> "Settings":
        """What `train` uses: slower and more careful than the defaults, which suit many rows of simulated traffic."""
        settings = cls.of(
            method, detector_chance=0.1, detector_folds=3, folds=3, trees=140, depth=10, leaves=48, tree_rate=0.1
        )
        return replace(settings, epochs=min(settings.epochs, 12), column_share=0.3, min_child_weight=0.5)

    @classmethod
    def paper(cls, method: str) -> "Settings":
        """The settings that the method's paper gives. Where it gives none, those for tables stand."""
        return replace(cls.for_tables(method), **_PAPERS[method])


_PLAIN: dict[str, Any] = {"balance": 0.0, "weight_decay": 0.0, "min_updates": 1, "detector_folds": 1}
_PAPERS: dict[str, dict[str, Any]] = {
    "ae-lstm": _PLAIN
    | {"select": 0.99, "resample": True, "learning_rate": 1e-3, "batch_size": 128, "epochs": 20}
    | {"schedule": "plateau", "patience": 3, "dropout": 0.0, "folds": 5},
    "efl-lstm": _PLAIN | {"select": 0.99, "learning_rate": 1e-2, "batch_size": 64, "epochs": 10, "schedule": "step"},
    "mcerf": _PLAIN
    | {"optimiser": "sgd", "learning_rate": 3e-3, "weight_decay": 1e-4, "dropout": 0.2, "batch_size": 64, "epochs": 20},
    "elm": {"balance": 0.0, "detector_folds": 1},
}
_DEFAULTS = {
    "ae-lstm": Settings(),
    "efl-lstm": Settings(weigher="rusboost", units=100),
    "mcerf": Settings(units=16, epochs=8),
    "elm": Settings(units=1000, spread=3.0, ridge=1e-3, balance=0.25),
}


def parse_changes(assignments: Sequence[str]) -> dict[str, Any]:
    """Changes to settings from texts such as `epochs=5`."""
    kinds, changes = get_type_hints(Settings), {}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        name = name.lower().replace("-", "_")
        if name not in kinds or name == "tree_features":
            raise InputError(f"there is no setting {name!r}: choose among {', '.join(list(kinds)[:-1])}")
        words: dict[str, Any] = {word: word for word in get_args(kinds[name])}
        words = {"true": True, "false": False} if kinds[name] is bool else words
        try:
            changes[name] = words[text.lower()] if words else kinds[name](text)
        except (KeyError, ValueError):
            wanted = " or ".join(words) or ("a whole number" if kinds[name] is int else "a number")
            raise InputError(f"{name} must be {wanted}, not {text!r}") from None
    return changes
