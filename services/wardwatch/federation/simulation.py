"""`federate simulate`: the real sites, aggregator and embedded ledger on one machine, with one data set dealt out."""

import statistics
import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from wardwatch.aggregator.tables import models
from wardwatch.federation.sandbox import temporary
from wardwatch_models.errors import InputError
from wardwatch_models.federation.scenario import Cast, Judge, Scenario
from wardwatch_models.federation.shared import Shared
from wardwatch_models.federation.terms import Terms
from wardwatch_models.records.dataset import Dataset
from wardwatch_models.training.examples import Progress, silent

_NAME = "simulation"
_SCORES = ("accuracy", "macro_f1")
_USED = ("cpu_seconds", "network_bytes", "ledger_bytes")
_CLOSE = 0.01  # of the last macro-F1, from when on a run counts as converged


@dataclass(frozen=True)
class Prices:
    """All are the user's. Without `watts` no energy is estimated, and without any price no cost."""

    watts: float | None = None  # of one busy core
    kwh: float | None = None
    cpu_hour: float | None = None
    network_gb: float | None = None
    ledger_gb: float | None = None

    def __post_init__(self) -> None:
        if self.kwh is not None and self.watts is None:
            raise InputError("--price-kwh needs --watts")

    def of(self, used: dict[str, Any]) -> dict[str, float | None]:
        hours = used["cpu_seconds"] / 3600
        energy = None if self.watts is None else self.watts * hours
        amounts = (energy or 0) / 1000, hours, used["network_bytes"] / 1e9, used["ledger_bytes"] / 1e9
        prices = self.kwh, self.cpu_hour, self.network_gb, self.ledger_gb
        parts = [price * amount for price, amount in zip(prices, amounts, strict=True) if price is not None]
        return {"energy_wh": energy, "cost": sum(parts) if parts else None}


def federate(scenario: Scenario, progress: Progress = silent) -> tuple[list[dict[str, Any]], Judge, dict[str, Any]]:
    """What happened in each round, and the last model's scores."""
    history: list[dict[str, Any]] = []
    judge, shared, scores, terms = None, None, {}, scenario.terms
    with temporary() as (sandbox, ledger):
        clock, carried, height = time.process_time(), 0, 0
        sites = sandbox.found(_NAME, _NAME, terms, scenario.participants, scenario.public)
        for site in sites:
            site.join()
        while not (shared and shared.finished):
            sandbox.play_round(sites)
            seconds, status = time.process_time() - clock, sandbox.status(_NAME, _NAME)
            if status.federation.problem:
                raise InputError(status.federation.problem)
            with sandbox.database.read() as connection:
                shared = Shared.unpack(connection.execute(sa.select(models.c.model)).scalar_one())
            closed, total = status.rounds[len(history)], sum(site.aggregator.carried for site in sites)
            if closed.purpose == "training":
                judge = judge or Judge(scenario, shared)
                scores = judge.shared(shared)
            history.append(
                {"round": closed.number, "purpose": closed.purpose, **{name: scores.get(name) for name in _SCORES}}
                | {"aggregated": closed.aggregated, "left_out": {each.site: each.reason for each in closed.left_out}}
                | {"cpu_seconds": round(seconds, 3), "network_bytes": total - carried}
                | {"ledger_bytes": sum(map(len, ledger.lines(height, ledger.height())))}
            )
            progress("Rounds", shared.trained / terms.rounds)
            clock, carried, height = time.process_time(), total, ledger.height()
    assert judge
    return history, judge, scores


def simulate(
    dataset: Dataset, terms: Terms, cast: Cast, prices: Prices | None = None, progress: Progress = silent
) -> dict[str, Any]:
    """Every score is the shared detector's alone, on one test set."""
    prices, scenario = prices or Prices(), Scenario(dataset, terms, cast)
    history, judge, scores = federate(scenario, progress)
    scenario.participants.clear()  # and with them their memory
    progress("Pooled", 0)
    pooled = judge.pooled()
    progress("Each site alone", 0)
    alone = judge.alone()
    curve = [each["macro_f1"] for each in history if each["purpose"] == "training"]
    totals = {name: round(sum(each[name] for each in history), 3) for name in _USED}
    return {
        "data": dataset.name,
        **terms.model_dump(include={"method", "sites", "rounds", "refine", "epsilon", "seed"}),
        "rule": "exact" if terms.exact else terms.rule,
        "delta": terms.epsilon and terms.delta,
        "split": cast.split,
        "poisoned": scenario.poisoned,
        "attack": cast.attack if scenario.poisoned else None,
        "test": scenario.split,
        "test_rows": len(scenario.test),
        **{name: scores[name] for name in _SCORES},
        **{f"pooled_{name}": pooled[name] for name in _SCORES},
        **{f"local_{name}": statistics.fmean(site[name] for site in alone.values()) for name in _SCORES},
        "per_class": scores["per_class"],
        "converged_in": 1 + max((at + 1 for at, f1 in enumerate(curve) if abs(f1 - curve[-1]) > _CLOSE), default=0),
        **totals,
        **prices.of(totals),
        "per_site": [
            {"site": site, "rows": len(holding), "classes": sum(map(bool, holding.columns().classes.values()))}
            | {f"local_{name}": alone[site][name] if site in alone else None for name in _SCORES}
            for site, holding in scenario.holdings.items()
        ],
        "history": [each | prices.of(each) for each in history],
    }
