"""Sites with made-up rows and a small ELM, which need no torch. For the demonstration and for loads of many sites."""

import numpy as np

from wardwatch_models.federation.coordinator import Update
from wardwatch_models.federation.parcel import Parcel
from wardwatch_models.federation.shared import Shared

_CLASSES, _FEATURES, _UNITS, _ROWS = 3, 8, 64, 60
_SIZE, _PROXIMITY = _CLASSES * _UNITS, 0.3
PUBLIC = Parcel({"agreed": {"size": _SIZE, "head": _SIZE, "shares": [1 / _CLASSES] * _CLASSES}}).pack()

_COMMON = np.random.default_rng(0)
_CENTRES, _ENTRY = _COMMON.normal(size=(_CLASSES, _FEATURES)), _COMMON.normal(size=(_FEATURES, _UNITS)) / 2


class SyntheticSite:
    def __init__(self, seed: int, poisoned: bool = False) -> None:
        self._seed, self._poisoned = seed, poisoned

    def answer(self, shared: Shared) -> Update:
        rng = np.random.default_rng(self._seed)
        y = rng.integers(_CLASSES, size=2 * _ROWS)
        hidden = np.tanh((_CENTRES[y] + rng.normal(size=(len(y), _FEATURES))) @ _ENTRY)
        errors = np.eye(_CLASSES)[(y + self._poisoned) % _CLASSES] - hidden @ shared.weights.reshape(_CLASSES, -1).T
        trained = hidden[:_ROWS]  # The other half is for the loss.
        change = np.linalg.solve(trained.T @ trained + _PROXIMITY * _ROWS * np.eye(_UNITS), trained.T @ errors[:_ROWS])
        loss = float(np.square(errors[_ROWS:]).sum(axis=1).mean())
        return Update(Parcel({"loss": loss}, change.T.ravel().astype(np.float32)).pack(), _ROWS)
