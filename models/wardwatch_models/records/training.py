"""Training on a labelled table or on ECG records."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wardwatch_models.bundle import Bundle, to_json
from wardwatch_models.ecg import files as ecg_files
from wardwatch_models.errors import InputError
from wardwatch_models.evaluation.scores import BASELINE, Scores, checksum
from wardwatch_models.records.dataset import Choices, Dataset
from wardwatch_models.records.labels import techniques
from wardwatch_models.records.predicting import Sources, source_name
from wardwatch_models.records.sampling import Sample, draw, encode, fit_encoding
from wardwatch_models.schema import Mask
from wardwatch_models.settings import Settings
from wardwatch_models.tables.reading import read_table
from wardwatch_models.training.boosting import plain_xgboost
from wardwatch_models.training.examples import Progress, silent
from wardwatch_models.training.pairs import FEWEST_ROWS, find_pairs
from wardwatch_models.training.pipeline import Training
from wardwatch_models.training.tuning import tune

MOST_ROWS = 400_000
_MOST_CELLS = 100_000_000  # rows times features; training holds a few copies, of 400 MB each
_LARGE = 150_000  # rows from which one validation part tells as much as cross-validation
_VISITS = 3_000_000  # rows times epochs, which a detector needs no more than


@dataclass(frozen=True)
class Plan:
    """How a model is trained and tested."""

    method: str = "ae-lstm"
    seed: int = 0
    test_share: float | None = None  # by default 0.2, or the paper's; 0 skips the test
    refit: bool = True  # after the test, train again on every row
    most_rows: int = MOST_ROWS
    tune_seconds: float = 0
    optimiser: str | None = None  # by default spider-monkey for elm, and otherwise particle-swarm
    changes: dict[str, Any] | None = None  # to the method's settings


def load(sources: Sources, label: str | None, choices: Choices, say: Callable[[str], None]) -> Dataset:
    if records := ecg_files.find(sources):
        from wardwatch_models.ecg.dataset import training_set

        dataset = training_set(records, choices)
    else:
        table = read_table(sources, label)
        dataset = Dataset.of(table, source_name(sources), choices)
        dataset.warnings[:0] = table.notes
    for reason in dict.fromkeys(dataset.left_out.values()):
        names = [column for column, why in dataset.left_out.items() if why == reason]
        say(f"left out ({reason}): {', '.join(names)}")
    for warning in dataset.warnings:
        say(warning)
    return dataset


def train(
    sources: Sources,
    label: str | None = None,
    choices: Choices | None = None,
    plan: Plan | None = None,
    progress: Progress = silent,
    say: Callable[[str], None] = lambda message: None,
) -> Bundle:
    """A bundle for tables like these. Its `metrics["test"]` is the report on rows held out from a first fit."""
    plan = plan or Plan()
    Settings.of(plan.method, **plan.changes or {})
    if not 0 <= (plan.test_share or 0) < 1:
        raise InputError("the test share must be at least 0 and below 1")
    return train_on(load(sources, label, choices or Choices(), say), plan, progress, say)


def train_on(
    dataset: Dataset, plan: Plan, progress: Progress = silent, say: Callable[[str], None] = lambda message: None
) -> Bundle:
    paper = dataset.protocol == "paper"
    share = (0.15 if paper and plan.method == "efl-lstm" else 0.2) if plan.test_share is None else plan.test_share
    width = len(fit_encoding(dataset, np.arange(len(dataset.y))).features())
    sample = draw(dataset, min(plan.most_rows, _MOST_CELLS // width), share, plan.seed)
    if len(sample.rows) < (dataset.y >= 0).sum():
        say(f"training on {len(sample.rows):,} of {len(dataset.y):,} rows: the commonest classes are sampled")
    run = _Run(dataset, sample, plan, _settings(plan, paper, len(sample.rows)), progress)

    y = dataset.y[sample.rows]
    everything = (y < dataset.known) & (True if dataset.usable is None else dataset.usable[sample.rows])
    first = everything & ~sample.test
    if not sample.test.any() or dataset.benign not in y[first] or len(np.unique(y[first])) < 2:
        if share:
            say("no test was made: holding rows out would leave too little to train on")
        return run.fit(everything, "")
    again = plan.refit and (sample.test & everything).any()
    bundle = run.fit(first, " (for the test)" if again else "")
    report = run.test(bundle)
    return (run.fit(everything, "") if again else bundle).attach(metrics={"test": report})


class _Run:
    def __init__(self, dataset: Dataset, sample: Sample, plan: Plan, settings: Settings, progress: Progress) -> None:
        self.dataset, self.sample, self.plan, self.settings, self.progress = dataset, sample, plan, settings, progress
        self.tuning: dict[str, Any] = {}

    def fit(self, part: Mask, suffix: str) -> Bundle:
        dataset, plan, rows = self.dataset, self.plan, self.sample.rows[part]
        self.encoding = fit_encoding(dataset, rows)
        if dataset.pairs and len(rows) >= FEWEST_ROWS:
            self.progress("Feature pairs" + suffix, 0)
            pairs = find_pairs(encode(dataset, self.encoding, rows), dataset.y[rows], plan.seed)
            self.encoding = replace(self.encoding, pairs=pairs)
        x, features = encode(dataset, self.encoding, rows), self.encoding.features(dataset.feature_groups)
        present, y = np.unique(dataset.y[rows], return_inverse=True)
        classes = [dataset.classes[at] for at in present]

        def progress(stage: str, done: float) -> None:
            self.progress(stage + suffix, done)

        benign, groups, weight = dataset.classes[dataset.benign], self.sample.groups[part], self.sample.weight[part]
        training = Training(
            plan.method, x, y, features, classes, benign, self.settings, plan.seed, groups, weight, progress
        )
        if plan.tune_seconds and not self.tuning:
            optimiser = plan.optimiser or ("spider-monkey" if plan.method == "elm" else "particle-swarm")
            self.settings, self.tuning = tune(training, plan.tune_seconds, optimiser)
            training = training.under(self.settings, progress)
        bundle = training.finish(training.detector(), {name: techniques(name) for name in classes}, dataset.name)
        baseline = plain_xgboost(x[:, : self.encoding.width], training.raw, plan.seed, progress)
        about = dataset.about(self.encoding, classes[int(np.bincount(y, weight).argmax())], checksum(x))
        metrics = {"tuning": self.tuning} if self.tuning else {}
        return bundle.attach({BASELINE: to_json(baseline)}, about, metrics)

    def test(self, bundle: Bundle) -> dict[str, Any]:
        """Every class is thinned alike here, so that the scores are those of the table's own mixture."""
        dataset, sample = self.dataset, self.sample
        chance = sample.weight / sample.weight.max()
        rows = sample.rows[sample.test & (np.random.default_rng(self.plan.seed).random(len(chance)) < chance)]
        rows = rows if len(rows) else sample.rows[sample.test]
        scores = Scores(bundle)
        scores.add(encode(dataset, self.encoding, rows), dataset.labels(rows))
        return scores.report(dataset.name, sample.split)


def _settings(plan: Plan, paper: bool, rows: int) -> Settings:
    settings = Settings.paper(plan.method) if paper else Settings.for_tables(plan.method)
    if rows > _LARGE:
        settings = replace(settings, folds=1, detector_folds=1, batch_size=1024)
    if not paper:
        settings = replace(settings, epochs=min(settings.epochs, math.ceil(_VISITS / rows)))
    return replace(settings, **plan.changes or {})
