"""What a federation's sites agree to when they join. The ledger records its hash."""

import json
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wardwatch_models.errors import InputError
from wardwatch_models.settings import Method, Settings, parse_changes

Rule = Literal["screened", "fedavg", "median", "trimmed-mean", "krum"]
Refinement = Literal["none", "mixing", "weights"]

MAX_SITES = 10_000
MAX_ROUNDS = 1_000
_MAX_COMPARED = 200  # sites, where each is compared with every other or is a dimension of a search


class Terms(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format: Literal[1] = 1
    method: Method = "ae-lstm"
    sites: int = Field(ge=2, le=MAX_SITES)
    rounds: int = Field(10, ge=1, le=MAX_ROUNDS)
    rule: Rule = "screened"
    exact: bool = False  # elm: one round that sums HᵀH and HᵀT
    refine: Refinement = "none"  # elm: what Spider Monkey Optimisation searches
    traffic: bool = False  # behaviour rows, and not tables or ECG
    ordered: bool = False
    quorum: int | None = Field(None, ge=2)  # by default more than half of the sites
    deadline: float = Field(300, gt=0, le=604_800)  # seconds from a round's first update
    epsilon: float | None = Field(None, ge=0.2, le=1000)
    delta: float = Field(1e-6, ge=1e-12, le=1e-3)
    changes: tuple[str, ...] = Field((), max_length=50)  # to the method's settings, as NAME=VALUE
    seed: int = Field(0, ge=0, le=2**31 - 2)

    @classmethod
    def of(cls, /, **given: Any) -> Self:
        try:
            terms = cls(**given)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{str((first['loc'] or ['terms'])[0])[:40]}: {first['msg'].lower()}") from None
        terms._check()
        return terms.model_copy(update={"rounds": 1}) if terms.exact else terms

    @classmethod
    def parse(cls, text: str, **known: Any) -> Self:
        try:
            given = json.loads(text)
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, dict):
            raise InputError("the terms must be a JSON object")
        return cls.of(**given | known)

    @property
    def needed(self) -> int:
        return self.quorum or self.sites // 2 + 1

    @property
    def settings(self) -> Settings:
        return replace(Settings.for_tables(self.method), **parse_changes(self.changes))

    def _check(self) -> None:
        refines = self.refine != "none"
        faults = {
            "--exact and --refine are for --method elm": (self.exact or refines) and self.method != "elm",
            "--exact takes neither --refine nor --epsilon": self.exact and (refines or self.epsilon),
            "--ordered is for tables: behaviour rows have their own context": self.ordered and self.traffic,
            f"a quorum of {self.quorum} needs more than {self.sites} sites": self.needed > self.sites,
            f"--rule krum and --refine mixing take at most {_MAX_COMPARED} sites": self.sites > _MAX_COMPARED
            and (self.rule == "krum" or self.refine == "mixing"),
            "sites share all their features and weigh classes: `select` and `resample` cannot be set": (
                self.settings.select < 1 or self.settings.resample
            ),
        }
        if fault := next((message for message, found in faults.items() if found), None):
            raise InputError(fault)
