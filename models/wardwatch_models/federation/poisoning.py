"""Simulated sites that try to spoil the shared model."""

from dataclasses import replace
from typing import Literal

from wardwatch_models.federation.coordinator import Update
from wardwatch_models.federation.holding import Holding
from wardwatch_models.federation.parcel import Parcel
from wardwatch_models.federation.participant import Participant
from wardwatch_models.federation.shared import Shared
from wardwatch_models.training.examples import Examples

Attack = Literal["mix", "label-flip", "sign-flip", "scaled"]

# Whether the labels are flipped, and the factor on the update.
_ATTACKS = {"label-flip": (True, 1), "sign-flip": (False, -1), "scaled": (True, 10)}
_BOAST = 10  # times its rows, which is what a poisoned site claims


class _Mislabelled(Participant):
    def _studied(self, rows: Examples) -> Examples:
        return replace(rows, y=(rows.y + 1) % rows.classes)


class Poisoner(Participant):
    """Agrees honestly, and then attacks in every round. In a mix it takes the attacks in turn, from `turn` on."""

    def __init__(self, holding: Holding, seed: int, attack: Attack, turn: int = 0) -> None:
        super().__init__(holding, seed)
        self._mislabelled, self._turn = _Mislabelled(holding, seed), turn
        self._attacks = list(_ATTACKS.values()) if attack == "mix" else [_ATTACKS[attack]]

    def answer(self, shared: Shared) -> Update:
        if shared.purpose != "training":
            return super().answer(shared)
        flipped, factor = self._attacks[(self._turn + shared.trained) % len(self._attacks)]
        update = self._mislabelled.answer(shared) if flipped else super().answer(shared)
        parcel = Parcel.unpack(update.content)
        return Update(replace(parcel, values=parcel.values * factor).pack(), update.samples * _BOAST)
