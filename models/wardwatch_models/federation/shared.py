"""What a round starts from, and what the last one leaves. Its hash is the round's model on the ledger."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from wardwatch_models.federation.parcel import Parcel, Vector
from wardwatch_models.federation.terms import Terms

Purpose = Literal["columns", "context", "ranges", "moments", "training"]

MAX_UPDATE = 12 << 20  # bytes
MAX_ROUND = 512 << 20  # bytes of all of a round's updates
_HEADER = 256  # bytes before the numbers of a training update


@dataclass(frozen=True)
class Shared:
    terms: Terms
    purpose: Purpose = "columns"
    agreed: dict[str, Any] = field(default_factory=dict)  # grows with each round of `agreement`
    trained: int = 0  # rounds
    # The distance from the initial weights, which every site makes from the seed.
    weights: Vector = field(default_factory=lambda: np.zeros(0, np.float32))

    @property
    def finished(self) -> bool:
        return self.trained >= self.terms.rounds

    @property
    def update_length(self) -> int:
        """The numbers in a training update. An exact one holds half of HᵀH, then HᵀT, then the rows' weight."""
        units = self.terms.settings.units
        return len(self.weights) + (units * (units + 1) // 2 + 1 if self.terms.exact else 0)

    @property
    def update_limit(self) -> int:
        """The most bytes that an update to this round may have."""
        if self.purpose == "training":
            return _HEADER + self.update_length * (8 if self.terms.exact else 4)
        return room(self.terms)

    def pack(self) -> bytes:
        facts = {"terms": self.terms.model_dump(), "purpose": self.purpose, "trained": self.trained}
        return Parcel(facts | {"agreed": self.agreed}, self.weights).pack()

    @classmethod
    def unpack(cls, content: bytes) -> Self:
        parcel = Parcel.unpack(content)
        facts = parcel.facts
        return cls(Terms.of(**facts["terms"]), facts["purpose"], facts["agreed"], facts["trained"], parcel.values)


def room(terms: Terms) -> int:
    """The bytes that each site may fill in a round."""
    return min(MAX_UPDATE, MAX_ROUND // terms.sites)
