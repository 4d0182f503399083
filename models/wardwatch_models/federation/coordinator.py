"""From a round's updates to the next shared model. The same input always gives the same result."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import index
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from wardwatch_models.errors import InputError
from wardwatch_models.federation.agreement import SUMMARIES, Agreed, Summary, commonest
from wardwatch_models.federation.parcel import Parcel, Vector
from wardwatch_models.federation.refinement import PublicSet, refine
from wardwatch_models.federation.rules import RULES, Ballot
from wardwatch_models.federation.shared import Purpose, Shared, room
from wardwatch_models.federation.terms import Terms

_LARGEST = 1e15  # of any number in an update, and of any weight; their squares must stay finite
_MOMENTUM = 0.5


class Update(NamedTuple):
    content: bytes
    samples: int


@dataclass(frozen=True)
class Outcome:
    shared: Shared | None  # None if too few updates were sound
    left_out: dict[str, str] = field(default_factory=dict)  # sites, with the reason
    memory: bytes = b""  # for the next call
    loss: float | None = None  # of the round's starting model


def opening(terms: Terms, public: bytes = b"") -> Shared:
    """What the first round starts from. With a public set the sites have nothing to agree on."""
    if not public:
        if terms.epsilon or terms.refine != "none":
            raise InputError("--epsilon and --refine need a public set: name one with --public")
        return Shared(terms)
    try:
        shared = _ready(Shared(terms), Parcel.unpack(public).facts["agreed"])
        if not (np.array(shared.agreed["shares"], np.float64) > 0).all() or not 0 < index(shared.agreed["head"]) <= len(
            shared.weights
        ):
            raise ValueError
        if terms.refine != "none":
            _public_set(shared, public).scores(shared.weights).reshape(len(shared.agreed["shares"]), -1)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError("the public set is malformed") from None
    return shared


def advance(shared: Shared, updates: Mapping[str, Update], memory: bytes = b"", public: bytes = b"") -> Outcome:
    """Raises InputError if the sites have nothing in common to train on."""
    if shared.purpose != "training":
        return _agree(shared, updates)
    length = shared.update_length
    read = {site: _checked(update.content, length) for site, update in sorted(updates.items())}
    left_out = {site: parcel for site, parcel in read.items() if isinstance(parcel, str)}
    sound = {site: parcel for site, parcel in read.items() if isinstance(parcel, Parcel)}
    if len(sound) < shared.terms.needed:
        return Outcome(None, left_out)
    losses = [loss for parcel in sound.values() if (loss := _reported(parcel, "loss", -1.0)) >= 0]
    claims = np.array([max(updates[site].samples, 1) for site in sound], np.float64)
    if shared.terms.exact:
        weights = _solve(shared, sum((parcel.values for parcel in sound.values()), np.zeros(length)))
    else:
        weights, memory, judged = _combine(shared, sound, claims, memory, public)
        left_out |= judged
    agreed = shared.agreed | {"rows": int(np.quantile(claims, 0.5, method="lower"))}
    weights = weights.clip(-_LARGEST, _LARGEST).astype(np.float32)
    following = replace(shared, agreed=agreed, trained=shared.trained + 1, weights=weights)
    return Outcome(following, left_out, memory, float(np.median(losses)) if losses else None)


def _agree(shared: Shared, updates: Mapping[str, Update]) -> Outcome:
    kind, left_out = SUMMARIES[shared.purpose], {}
    summaries: dict[str, Summary] = {}
    for site, update in sorted(updates.items()):
        try:
            summaries[site] = kind.model_validate(Parcel.unpack(update.content).facts)
        except (InputError, ValidationError):
            left_out[site] = "malformed"
    form = commonest(summary.form() for summary in summaries.values()) if summaries else None
    left_out |= {site: "wrong_shape" for site, summary in summaries.items() if summary.form() != form}
    alike = [summary for site, summary in summaries.items() if site not in left_out]
    if len(alike) < shared.terms.needed:
        return Outcome(None, left_out)
    agreed = shared.agreed | kind.merge(alike, shared.terms)
    if shared.purpose == "moments":
        rows = np.quantile([updates[site].samples for site in updates if site not in left_out], 0.5, method="lower")
        return Outcome(_ready(shared, agreed | {"rows": int(rows)}), left_out)
    return Outcome(replace(shared, purpose=next_purpose(shared), agreed=agreed), left_out)


def next_purpose(shared: Shared) -> Purpose:
    order: list[Purpose] = ["columns", "context", "ranges", "moments", "training"]
    if not shared.terms.ordered:
        order.remove("context")
    return order[order.index(shared.purpose) + 1]


def _ready(shared: Shared, agreed: Agreed) -> Shared:
    size, limit = int(agreed["size"]), room(shared.terms)
    ready = replace(shared, purpose="training", agreed=agreed, weights=np.zeros(min(size, limit), np.float32))
    if ready.update_limit > limit:
        raise InputError(
            f"each of {shared.terms.sites:,} sites may send {limit:,} bytes a round, and this detector needs more: "
            "make it smaller with --set units=N"
        )
    return ready


def _checked(content: bytes, length: int) -> Parcel | str:
    try:
        parcel = Parcel.unpack(content)
    except InputError:
        return "malformed"
    if len(parcel.values) != length:
        return "wrong_shape"
    largest = np.abs(parcel.values).max()
    return parcel if largest <= _LARGEST else "outsized" if np.isfinite(largest) else "not_finite"


def _reported(parcel: Parcel, name: str, otherwise: float) -> float:
    value = parcel.facts.get(name)
    return value if isinstance(value, float) and 0 <= value < _LARGEST else otherwise


def _public_set(shared: Shared, public: bytes) -> PublicSet:
    return PublicSet.unpack(public, shared.terms.settings.units, len(shared.agreed["shares"]))


def _combine(
    shared: Shared, sound: Mapping[str, Parcel], claims: Vector, memory: bytes, public: bytes
) -> tuple[Vector, bytes, dict[str, str]]:
    """The memory holds the sites under suspicion, and the model without its momentum."""
    terms, sites = shared.terms, list(sound)
    earlier = Parcel.unpack(memory) if memory else Parcel({}, shared.weights)
    vectors = np.stack([parcel.values for parcel in sound.values()], dtype=np.float32)
    suspicion = np.array([earlier.facts.get(site, 0) for site in sites], np.float64)
    breadths = np.array([_reported(parcel, "breadth", 1.0) for parcel in sound.values()])
    ballot = Ballot(vectors, claims.astype(np.float64), breadths, shared.weights, shared.agreed["head"], suspicion)
    combined = RULES[terms.rule](ballot)
    step, suspects = combined.step, dict(earlier.facts)
    if combined.suspicion is not None:
        suspects |= dict(zip(sites, combined.suspicion.round(6).tolist(), strict=True))
    if terms.refine != "none":
        step = refine(shared, _public_set(shared, public), np.delete(vectors, list(combined.left_out), 0), step)

    # Nesterov's momentum: sites start from ahead of the model, until the last round.
    model, done = shared.weights + step, shared.trained + 1
    momentum = 0 if done == terms.rounds else min(_MOMENTUM, (done - 1) / (done + 2))
    memory = Parcel({site: level for site, level in suspects.items() if level}, model).pack()
    reasons = {sites[at]: reason for at, reason in combined.left_out.items()}
    return model + np.float32(momentum) * (model - earlier.values), memory, reasons


def _solve(shared: Shared, sums: Vector) -> Vector:
    settings = shared.terms.settings
    upper = np.triu_indices(settings.units)
    gram = np.zeros((settings.units, settings.units))
    gram[upper] = gram.T[upper] = sums[: len(upper[0])]
    gram[np.diag_indices(settings.units)] += settings.ridge * sums[-1]
    try:
        return np.nan_to_num(np.linalg.solve(gram, sums[len(upper[0]) : -1].reshape(settings.units, -1)).T.ravel())
    except ValueError:
        raise InputError("the sites' sums have no solution, so one of them is false") from None
