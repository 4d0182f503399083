"""One data set dealt out to simulated sites, and what they would reach alone or with their rows pooled."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from wardwatch_models.detectors.descent import seeded
from wardwatch_models.detectors.model import Model
from wardwatch_models.errors import InputError
from wardwatch_models.evaluation.metrics import summary
from wardwatch_models.federation.holding import MOST_ROWS, Records
from wardwatch_models.federation.learners import Weights, class_weighted
from wardwatch_models.federation.participant import Participant, initial, prepare, public_set
from wardwatch_models.federation.poisoning import Attack, Poisoner
from wardwatch_models.federation.shared import Shared
from wardwatch_models.federation.terms import Terms
from wardwatch_models.records.dataset import Dataset
from wardwatch_models.records.sampling import draw, fit_encoding
from wardwatch_models.schema import Integers
from wardwatch_models.training.examples import Examples
from wardwatch_models.training.splits import positions

Split = Literal["skewed", "even"]

MAX_SIMULATED = 500  # sites; each holds 4 MB for an ELM
_CONCENTRATION = 0.5  # of the Dirichlet distribution by which each class is dealt
_FEWEST, _FLOOR = 4, 20  # rows that a site must get, and that it gets at random before the skew
_TEST, _PUBLIC = 0.2, 0.05
_MOST_CELLS = 40_000_000  # rows times features
_ALONE = {"elm": 50}, 10  # sites that are trained on their own, by method and otherwise


@dataclass(frozen=True)
class Cast:
    split: Split = "skewed"
    poisoned: float = 0.0
    attack: Attack = "mix"
    public: bool = False  # set rows aside as a public set, as privacy and refinement always do
    rehearsal: bool = False  # score a part of the training rows, and leave the test rows untouched


def deal(y: Integers, sites: int, split: Split, rng: np.random.Generator) -> Integers:
    """A site for each row. Skewed sites differ in size and in their mixture of classes, and may lack some."""
    if len(y) < _FEWEST * sites:
        raise InputError(f"{len(y):,} training rows are too few for {sites:,} sites")
    owner = rng.permutation(len(y)) % sites
    if split == "skewed":
        free = np.ones(len(y), bool)
        free[rng.permutation(len(y))[: (floor := min(_FLOOR, len(y) // sites // 2) * sites)]] = False
        owner[~free] = rng.permutation(floor) % sites
        for label in np.unique(y):
            rows = np.flatnonzero(free & (y == label))
            owner[rows] = rng.choice(sites, len(rows), p=rng.dirichlet(np.full(sites, _CONCENTRATION)))
    return owner


class Scenario:
    def __init__(self, dataset: Dataset, terms: Terms, cast: Cast) -> None:
        if terms.sites > MAX_SIMULATED:
            raise InputError(f"--sites: at most {MAX_SIMULATED} can be simulated on a data set")
        rng = np.random.default_rng(terms.seed)
        training, self.test, self.split = _divided(dataset, terms.seed, cast.rehearsal)
        self.terms, self.public = terms, b""
        if cast.public or terms.epsilon or terms.refine != "none":
            aside = positions(training.y, None, terms.seed) < _PUBLIC
            self.public, training = public_set(training.part(aside), terms), training.part(~aside)
        owner = deal(training.y, terms.sites, cast.split, rng)
        names = [f"site-{number:0{len(str(terms.sites))}}" for number in range(1, terms.sites + 1)]
        count = min(max(round(cast.poisoned * terms.sites), cast.poisoned > 0), terms.sites - 1)
        self.poisoned = sorted(rng.permutation(names)[:count].tolist())
        self.holdings = {name: training.part(owner == at) for at, name in enumerate(names)}
        self.participants = {
            name: Poisoner(holding, seed, cast.attack, self.poisoned.index(name))
            if name in self.poisoned
            else Participant(holding, seed)
            for (name, holding), seed in zip(self.holdings.items(), rng.integers(2**31, size=len(names)), strict=True)
        }


class Judge:
    """Scores detectors on the test rows, without a forest or likelihood stage."""

    def __init__(self, scenario: Scenario, shared: Shared) -> None:
        self._scenario, self._shared, self.classes = scenario, shared, shared.agreed["classes"]
        self._test = prepare(scenario.test, shared).scaled(slice(None))
        self._unknown = len(scenario.test) - len(self._test)  # rows of classes that no site has, which all get wrong
        self._weights = Weights(self._untrained())

    def shared(self, shared: Shared) -> dict[str, Any]:
        return self._score(self._weights.go_to(shared.weights))

    def pooled(self) -> dict[str, Any]:
        """The same detector, trained as `train` does on all the rows that the sites train on, none of them poisoned."""
        parts, counts = [], np.zeros(len(self.classes))
        for holding in self._scenario.holdings.values():
            prepared = prepare(holding, self._shared)
            parts.append(prepared.scaled(~prepared.validation))
            counts += np.bincount(prepared.rows.raw.y, prepared.rows.raw.weight, len(counts))
        x, y, weight = (np.concatenate([getattr(part, name) for part in parts]) for name in ("x", "y", "weight"))
        shares = counts.clip(1) / counts.clip(1).sum()
        truly = replace(self._shared, agreed=self._shared.agreed | {"shares": shares})
        return self._trained(class_weighted(replace(parts[0], x=x, y=y, weight=weight), truly))

    def alone(self) -> dict[str, dict[str, Any]]:
        """Sites on their own. Of many, the first few stand for all."""
        terms, scores = self._shared.terms, {}
        for name, holding in list(self._scenario.holdings.items())[: _ALONE[0].get(terms.method, _ALONE[1])]:
            prepared = prepare(holding, self._shared)
            rows = prepared.scaled(~prepared.validation)
            scores[name] = self._trained(rows.weighted(rows.class_weights(terms.settings.balance)))
        return scores

    def _untrained(self) -> Model:
        return initial(self._shared.terms, self._shared.agreed, self._test.x.shape[1])

    def _trained(self, rows: Examples) -> dict[str, Any]:
        model = self._untrained()
        model.learn(rows, rows[np.arange(0)], self._shared.terms.seed)
        return self._score(model)

    def _score(self, model: Model) -> dict[str, Any]:
        with seeded(0):
            predicted = model.probabilities(self._test.x).argmax(axis=1)
        y = np.append(self._test.y, np.full(self._unknown, len(self.classes)))
        names = [*self.classes, "(at no site)"] if self._unknown else self.classes
        return summary(y, np.pad(predicted, (0, self._unknown)), names)


def _divided(dataset: Dataset, seed: int, rehearsal: bool) -> tuple[Records, Records, str]:
    """Training rows and test rows, divided as `train` divides them."""
    width = len(fit_encoding(dataset, np.arange(len(dataset.y))).features())
    sample = draw(dataset, min(MOST_ROWS, _MOST_CELLS // width), _TEST, seed)
    rows, tested, split = Records(dataset, sample.rows, sample.weight, sample.groups), sample.test, sample.split
    if rehearsal:
        rows, split = rows.part(~tested), "a quarter of the training rows"
        tested = positions(rows.y, rows.groups, seed + 2) >= 0.75
    # Every class is thinned alike, so that the scores are those of the table's own mixture.
    alike = np.random.default_rng(seed).random(len(rows)) < rows.weight / rows.weight.max()
    usable = True if dataset.usable is None else dataset.usable[rows.chosen]
    training, test = rows.part(~tested & usable), rows.part(tested & alike if (tested & alike).any() else tested)
    if not len(test) or len(np.unique(training.y)) < 2:
        raise InputError("there are too few rows to keep some for a test and train on two classes")
    return training, test, split
