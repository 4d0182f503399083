"""Three attacks on a federation's own model and updates, each beside a control on which it must succeed.

Each gives a success from 0 to 1 that counts only what is learned about training rows beyond what is learned about
other rows of the same kind. A low figure says that this attack failed, and nothing about a stronger one.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.stats import rankdata

from wardwatch_models.detectors import create
from wardwatch_models.detectors.descent import seeded
from wardwatch_models.detectors.graph import array
from wardwatch_models.detectors.model import Model
from wardwatch_models.errors import InputError
from wardwatch_models.federation.coordinator import advance, opening
from wardwatch_models.federation.holding import Records
from wardwatch_models.federation.learners import Weights
from wardwatch_models.federation.parcel import Parcel, Vector
from wardwatch_models.federation.participant import Participant, initial, prepare, public_set
from wardwatch_models.federation.scenario import deal
from wardwatch_models.federation.terms import Terms
from wardwatch_models.records.dataset import Dataset
from wardwatch_models.schema import Floats, Integers
from wardwatch_models.training.examples import Examples, Progress, silent
from wardwatch_models.training.scaling import Scaling

FEWEST_ROWS, _MOST_ROWS = 400, 40_000
_PROBED = 2000  # rows of each kind
_MEMORISED = 100  # rows of the control
_HIDDEN, _DECOYS = 12, 7  # features that inversion tries, and wrong values for each
_GUESSES, _SEARCH = 12, 300  # rows that gradient matching rebuilds, and its steps
_NEARER = 0.5  # a guess has leaked a row if it is this much nearer to it than to any outsider


def membership(members: Vector, outsiders: Vector, y: Integers) -> float:
    """Twice the AUC, less 1, of telling members by a low score (Yeom et al., CSF 2018), class by class."""
    scores, inside = np.concatenate([members, outsiders]), np.arange(len(y)) < len(members)
    won = pairs = 0.0
    for label in np.unique(y):
        ranks, out = rankdata(scores[y == label]), ~inside[y == label]
        won += ranks[out].sum() - out.sum() * (out.sum() + 1) / 2
        pairs += out.sum() * (~out).sum()
    return max(0.0, 2 * won / pairs - 1) if pairs else 0.0


def inversion(model: Model, members: Examples, outsiders: Examples, rng: np.random.Generator) -> float:
    """Picks a hidden feature's value by the model's confidence in the row's label (Fredrikson et al., USENIX 2014)."""
    hidden = np.argsort(-outsiders.x[:, -1].std(axis=0))[:_HIDDEN]

    def wins(rows: Examples) -> float:
        """The share of duels in which the true value beats another row's."""
        true, outcomes = _losses(model, rows), []
        for feature in hidden.repeat(_DECOYS):
            x = rows.x.copy()
            x[:, :, feature] = rng.choice(outsiders.x[:, :, feature], len(x))
            outcomes.append(np.sign(_losses(model, replace(rows, x=x)) - true)[(x != rows.x).any(axis=(1, 2))])
        return float(np.concatenate([*outcomes, [0]]).mean() + 1) / 2

    by_chance = wins(outsiders)
    return max(0.0, (wins(members) - by_chance) / max(1 - by_chance, 1e-9))


def leakage(model: Model, update: Vector, y: Integers, members: Floats, outsiders: Floats) -> float:
    """Searches for rows whose gradient points along the update (Geiping et al., NeurIPS 2020). Labels are given."""
    target, labels = torch.tensor(-update), torch.from_numpy(y)
    noise = torch.randn(len(y), *members.shape[1:])
    guesses = (model.mean + 0.3 * model.deviation * noise).clamp(0, 1).requires_grad_()
    optimiser = torch.optim.Adam([guesses], 0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _SEARCH)
    for _ in range(_SEARCH):
        likeness = torch.cosine_similarity(_gradient(model, guesses, labels), target, dim=0)
        [guesses.grad] = torch.autograd.grad(-likeness, guesses)
        optimiser.step()
        schedule.step()
        guesses.data.clamp_(0, 1)
    varied = np.ptp(outsiders, axis=0) > 0
    found = guesses.detach()[:, varied]
    near, far = (torch.cdist(found, torch.from_numpy(rows[:, varied])).amin(dim=1) for rows in (members, outsiders))
    return float((near < _NEARER * far).float().mean())


def audit(dataset: Dataset, terms: Terms, progress: Progress = silent) -> dict[str, Any]:
    """Half of the rows, drawn at random, are dealt evenly to the sites. The other half are the outsiders."""
    rng, labelled = np.random.default_rng(terms.seed), np.flatnonzero(dataset.y >= 0)
    if len(labelled) < FEWEST_ROWS:
        raise InputError(f"an audit needs {FEWEST_ROWS} labelled rows")
    chosen = np.sort(rng.permutation(labelled)[:_MOST_ROWS])
    rows, lots = Records(dataset, chosen, np.ones(len(chosen), np.float32), chosen), rng.random(len(chosen))
    inside, public = rows.part(lots < 0.475), public_set(rows.part(lots > 0.95), terms) if terms.epsilon else b""
    owner = deal(inside.y, terms.sites, "even", rng)
    sites = {str(at): Participant(inside.part(owner == at), terms.seed + at) for at in range(terms.sites)}
    shared, memory, history = opening(terms, public), b"", []
    while not shared.finished:
        progress("Federation", shared.trained / terms.rounds)
        updates = {name: site.answer(shared) for name, site in sites.items()}
        if shared.purpose == "training":
            history.append((shared.weights, Parcel.unpack(updates["0"].content).values))
        outcome = advance(shared, updates, memory, public)
        if outcome.shared is None:
            raise InputError("training diverged: lower the learning rate")
        shared, memory = outcome.shared, outcome.memory

    progress("Attacks", 0)
    own, others = prepare(sites["0"].holding, shared), prepare(rows.part((lots >= 0.475) & (lots <= 0.95)), shared)
    everyone = own.scaled(~own.validation)
    members, outsiders = (each[rng.permutation(len(each))[:_PROBED]] for each in (everyone, others.scaled(slice(None))))
    weights, y = Weights(initial(terms, shared.agreed, members.x.shape[1])), np.append(members.y, outsiders.y)

    def gains(probed: Examples) -> Vector:
        """How the site's own updates changed each row's loss, summed over the rounds."""
        ends = ((_losses(weights.go_to(at + step), probed), _losses(weights.go_to(at), probed)) for at, step in history)
        return np.sum([after - before for after, before in ends], axis=0)

    with seeded(terms.seed):
        by_updates = membership(gains(members), gains(outsiders), y)
        found = _on_model(weights.go_to(shared.weights), members, outsiders, rng)
        found["membership_from_updates"] = by_updates
        start, step = history[0]
        reference = others.scaled(rng.permutation(len(others.rows.raw))[: max(len(everyone), _PROBED)]).x
        found["gradient_leakage"] = leakage(
            weights.go_to(start).eval(), step, members.y[:_GUESSES], everyone.x, reference
        )
        progress("Controls", 0)
        control = _controls(weights, start, own.scaling, terms, members, outsiders, rng)
    about = {"method": terms.method, "sites": terms.sites, "rounds": terms.rounds, "epsilon": terms.epsilon}
    return about | {"site_rows": len(everyone), "federation": _scored(found), "control": _scored(control)}


def _on_model(model: Model, members: Examples, outsiders: Examples, rng: np.random.Generator) -> dict[str, float]:
    y = np.append(members.y, outsiders.y)
    return {
        "membership": membership(_losses(model, members), _losses(model, outsiders), y),
        "inversion": inversion(model, members, outsiders, rng),
    }


def _controls(
    weights: Weights,
    start: Vector,
    scaling: Scaling,
    terms: Terms,
    members: Examples,
    outsiders: Examples,
    rng: np.random.Generator,
) -> dict[str, float]:
    """A detector made to learn a few rows with random labels by heart, and updates of one step on one row."""
    members, outsiders = (
        replace(rows, y=rng.integers(rows.classes, size=len(rows)))
        for rows in (members[np.arange(min(len(members), _MEMORISED))], outsiders)
    )
    settings = replace(terms.settings, dropout=0, weight_decay=0, ridge=1e-8, min_updates=1500, learning_rate=1e-2)
    model = create(terms.method, scaling, members.x.shape[1], members.classes, settings, terms.seed)
    before = [_losses(model, rows) for rows in (members, outsiders)]
    model.learn(members, members[np.arange(0)], terms.seed)
    gains = [_losses(model, rows) - earlier for rows, earlier in zip((members, outsiders), before, strict=True)]
    found = _on_model(model, members, outsiders, rng)
    found["membership_from_updates"] = membership(gains[0], gains[1], np.append(members.y, outsiders.y))
    fresh, leaked = weights.go_to(start).eval(), []
    for row in (members[np.array([at])] for at in range(min(len(members), _GUESSES // 2))):
        step = -array(_gradient(fresh, torch.from_numpy(row.x), torch.from_numpy(row.y)))
        leaked.append(leakage(fresh, step, row.y, row.x, outsiders.x))
    return found | {"gradient_leakage": float(np.mean(leaked))}


def _scored(found: dict[str, float]) -> dict[str, float]:
    """With SMOFEL's privacy score: one less the mean success of the three kinds of attack."""
    kinds = max(found["membership"], found["membership_from_updates"]), found["inversion"], found["gradient_leakage"]
    return {name: round(float(value), 4) for name, value in (found | {"privacy_score": 1 - np.mean(kinds)}).items()}


def _losses(model: Model, rows: Examples) -> Floats:
    """How far the best wrong class leads the right one. Unlike a probability, that never rounds to certainty."""
    logits, right = model.in_chunks(model, rows.x), np.eye(rows.classes, dtype=bool)[rows.y]
    return np.where(right, -np.inf, logits).max(axis=1) - logits[right]


def _gradient(model: Model, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    loss = model.loss(x, y, x.new_ones(()), 0)
    parts = torch.autograd.grad(loss, list(model.parameters()), create_graph=True, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])
