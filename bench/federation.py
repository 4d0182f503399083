"""Federated learning: quality, the rules, refinement, privacy, a round of 10,000 sites, and speed beside Flower.

    WARDWATCH_DATA=FOLDER python -m bench.federation [STUDY...] [--peer PYTHON_WITH_FLOWER]

`rules` and `refinement` are what defaults are chosen by, so they score validation rows. It exits with status 1 if a
figure misses its target.
"""

import argparse
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from wardwatch_models.federation.rules import RULES
from wardwatch_models.federation.terms import Terms
from wardwatch_models.settings import METHODS

DATA = {  # file, whether it is in time order, sites
    "wustl": ("tables/wustl-ehms-2020.csv.gz", True, 5),
    "ciciomt": ("tables/ciciomt2024-39-columns.csv.gz", False, 5),
    "mitbih": ("mitdb", False, 50),
}
POINT = 0.01
SCORES = ("accuracy", "macro_f1")
Lines = Iterator[tuple[str, bool]]  # each with whether it meets its target


@cache
def dataset(name: str) -> Any:
    from wardwatch_models.records.dataset import Choices
    from wardwatch_models.records.training import load

    file, ordered, _ = DATA[name]
    return load([Path(os.environ["WARDWATCH_DATA"]) / file], None, Choices(ordered=ordered), lambda message: None)


def runs(name: str, seeds: list[int], cast: dict[str, Any], baselines: bool = False, **terms: Any) -> list[Any]:
    from wardwatch.federation.simulation import federate, simulate
    from wardwatch_models.federation.scenario import Cast, Scenario

    def run(seed: int) -> dict[str, Any]:
        agreed = Terms.of(ordered=DATA[name][1], sites=DATA[name][2], seed=seed, **terms)
        if baselines:
            return simulate(dataset(name), agreed, Cast(**cast))
        scenario = Scenario(dataset(name), agreed, Cast(**cast))
        history, _, scores = federate(scenario)
        return scores | {"history": history, "poisoned": scenario.poisoned}

    return list(map(run, seeds))


def mean(results: list[Any], prefix: str = "") -> list[float]:
    return [statistics.fmean(result[prefix + score] for result in results) for score in SCORES]


def shown(scores: list[float]) -> str:
    return " / ".join(f"{100 * score:.1f}" for score in scores)


def near(scores: list[float], others: list[float], by: float = POINT) -> bool:
    return all(score >= other - by for score, other in zip(scores, others, strict=True))


def honest_left_out(results: list[Any]) -> float:
    """The share of honest sites' training updates that did not count."""
    rounds = [
        (each, set(run["poisoned"])) for run in results for each in run["history"] if each["purpose"] == "training"
    ]
    out = sum(len(each["left_out"].keys() - poisoned) for each, poisoned in rounds)
    return out / sum(each["aggregated"] + len(each["left_out"]) - len(poisoned) for each, poisoned in rounds)


def cases(options: Any, usual: list[str]) -> list[list[str]]:
    return [case.split(":") for case in options.case or usual]


def quality(options: Any) -> Lines:
    yield "| Data | Method | Alone | Federated | Pooled | Poisoned | Poisoned, FedAvg | Honest updates left out |", True
    usual = [*(f"{name}:{method}" for name in ("wustl", "ciciomt") for method in METHODS), "mitbih:elm"]
    for name, method in cases(options, usual):
        clean = runs(name, options.seeds, {}, True, method=method)
        attacked, plain = (
            runs(name, options.seeds, {"poisoned": 0.2}, method=method, rule=rule) for rule in ("screened", "fedavg")
        )
        alone, ours, pooled = (mean(clean, prefix) for prefix in ("local_", "", "pooled_"))
        cells = map(shown, (alone, ours, pooled, mean(attacked), mean(plain)))
        met = near(ours, pooled) and near(ours, alone, 0) and near(mean(attacked), ours)
        yield f"| {name} | `{method}` | {' | '.join(cells)} | {honest_left_out(clean + attacked):.1%} |", met


def exact(options: Any) -> Lines:
    for name in DATA:
        results = runs(name, options.seeds[:1], {}, True, method="elm", exact=True)
        ours, pooled = mean(results), mean(results, "pooled_")
        yield f"{name}: exact ELM {ours}, pooled {pooled}", ours == pooled


def rules(options: Any) -> Lines:
    attacks = "label-flip", "sign-flip", "scaled"
    yield (
        f"| Data | Rule | Clean | {' | '.join(attacks)} | Honest updates left out, clean | (validation macro-F1)",
        True,
    )
    for name, method in cases(options, ["wustl:elm", "ciciomt:elm", "ciciomt:ae-lstm"]):
        for rule in RULES:
            casts = [{"rehearsal": True}, *({"rehearsal": True, "poisoned": 0.2, "attack": each} for each in attacks)]
            results = [runs(name, options.seeds, cast, method=method, rule=rule) for cast in casts]
            cells = " | ".join(shown(mean(each)[1:]) for each in results)
            yield f"| {name}, `{method}` | {rule} | {cells} | {honest_left_out(results[0]):.0%} |", True


def refinement(options: Any) -> Lines:
    yield "| Data | None | Mixing weights | Output weights | (validation rows)", True
    for name in DATA:
        cast = {"rehearsal": True, "public": True}
        results = (runs(name, options.seeds, cast, method="elm", refine=each) for each in ("none", "mixing", "weights"))
        yield f"| {name} | {' | '.join(shown(mean(each)) for each in results)} |", True


def privacy(options: Any) -> Lines:
    from wardwatch_models.federation.audit import audit

    for name, method in cases(options, ["wustl:ae-lstm", "wustl:elm"]):
        for epsilon in (None, 8, 1):
            scores = mean(runs(name, options.seeds[:1], {}, method=method, epsilon=epsilon))
            found = audit(dataset(name), Terms.of(method=method, sites=5, ordered=DATA[name][1], epsilon=epsilon))
            yield f"{name}, {method}, epsilon {epsilon}: {shown(scores)}; {found['federation']}", True
        yield f"{name}, {method}, control: {found['control']}", found["control"]["privacy_score"] < 0.5


def _large_round(count: int) -> tuple[float, float, int, int]:
    from wardwatch.aggregator.api import AGREEMENT
    from wardwatch.federation.sandbox import temporary
    from wardwatch.federation.synthetic import PUBLIC, SyntheticSite
    from wardwatch.runtime.tables import now

    terms = Terms.of(method="elm", sites=count, rounds=1)
    with temporary() as (sandbox, _):
        participants = {f"site-{at}": SyntheticSite(at, poisoned=at % 5 == 0) for at in range(count)}
        sites = sandbox.found("large", "large", terms, participants, PUBLIC)
        keys = {site.name: site.key.public_key().public_bytes_raw() for site in sites}
        sandbox.gate.enlist("large", keys, terms.model_dump_json(), now() + AGREEMENT)
        for site in sites:
            site.join()
        start = time.perf_counter()
        sandbox.play_round(sites)
        seconds, [closed] = time.perf_counter() - start, sandbox.status("large", "large").rounds
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, closed.received, closed.aggregated


def scale(options: Any) -> Lines:
    """The sites' own work counts too. They call the aggregator within its process, and a fifth are poisoned."""
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        seconds, memory, received, aggregated = fresh.submit(_large_round, 10_000).result()
    line = f"a round of {received:,} sites, {aggregated:,} aggregated: {seconds:.1f} s, {memory:.0f} MiB"
    yield line, seconds < 60 and memory < 2048 and received == 10_000


def flower(options: Any) -> Lines:
    from bench.flower.race import race

    yield from race(options.peer)


STUDIES: dict[str, Callable[[Any], Lines]] = {
    study.__name__: study for study in (scale, flower, exact, quality, rules, refinement, privacy)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--peer", type=Path, help="a Python that has Flower")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--case", action="append", metavar="DATA:METHOD", help="only this one; repeat it for more")
    options, missed = parser.parse_args(), False
    if unknown := set(options.studies) - set(STUDIES):
        parser.error(f"there is no study {min(unknown)}")
    for name in options.studies or STUDIES:
        needs = {"scale": None, "flower": None if options.peer else "--peer"}
        if lacking := needs.get(name, None if os.environ.get("WARDWATCH_DATA") else "WARDWATCH_DATA"):
            print(f"{name} is skipped: it needs {lacking}")
            continue
        for line, met in STUDIES[name](options):
            print(line + ("" if met else " MISSED"), flush=True)
            missed |= not met
    sys.exit(missed)


if __name__ == "__main__":
    main()
