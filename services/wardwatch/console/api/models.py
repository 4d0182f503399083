"""Bundles, and the federations that train them."""

from datetime import date
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Path
from pydantic import BaseModel

from wardwatch.console.api.fields import Id
from wardwatch.console.desk import Admin, Viewer
from wardwatch.console.messages import reply_of
from wardwatch.runtime.errors import NotFoundError
from wardwatch.runtime.registry import TRAFFIC
from wardwatch_models import Bundle

router = APIRouter(tags=["Models"])
Hash = Annotated[str, Path(pattern="^sha256:[0-9a-f]{64}$")]
DRIFT_DAYS = 7  # with samples, over which each feature's share is taken
ENOUGH_ROWS = 50
DRIFTED = 0.2  # of sampled rows outside a range that held 98% of ordinary training rows
LOADING = 120  # seconds


class Feature(BaseModel):
    name: str
    group: str
    weight: float
    selected: bool
    usual: float
    low: float
    high: float
    outside: float | None


class Day(BaseModel):
    day: date
    rows: int
    outside: float


class Model(BaseModel):
    model: str
    method: str
    classes: list[str]
    features: list[Feature]
    sampled_rows: int
    drifted: list[str]
    drift: list[Day]


@router.get("/models", response_model=reply_of("ListBundles"))
def list_models(desk: Viewer) -> dict[str, Any]:
    return desk.ask("ListBundles")


def serving(desk: Viewer) -> Bundle:
    """The bundle that judges the site's traffic."""
    for bundle in list_models(desk)["bundles"]:
        if bundle["serving"] and bundle["slot"] == TRAFFIC:
            return desk.parts.runtime.shelf.get(desk.site, bundle["model"])
    raise NotFoundError("no bundle serves yet")


@router.post("/slots/{slot}/roll-back", response_model=reply_of("RollBack"))
def roll_back_model(desk: Admin, slot: Id) -> dict[str, Any]:
    """Undoes the latest promotion of a slot, such as `traffic`."""
    return desk.ask("RollBack", LOADING, slot=slot)


@router.get("/models/{model}", response_model=Model)
def get_model(desk: Viewer, model: Hash) -> dict[str, Any]:
    """Features, heaviest first. `outside` is the share of sampled rows outside the ordinary range of training."""
    bundle = desk.parts.runtime.shelf.get(desk.site, model)
    days = [day for day in desk.ask("GetDrift", model=model)["days"] if day["rows"]]
    rows = sum(day["rows"] for day in days[-DRIFT_DAYS:])
    shares: list[Any] = [None] * len(bundle.weights)
    if rows >= ENOUGH_ROWS:
        shares = (np.sum([day["outside"] for day in days[-DRIFT_DAYS:]], axis=0) / rows).tolist()
    features = [vars(facts) | {"outside": share} for facts, share in zip(bundle.graph.features, shares, strict=True)]
    features.sort(key=lambda feature: -feature["weight"])
    return {
        "model": model,
        "method": bundle.method,
        "classes": bundle.classes,
        "features": features,
        "sampled_rows": rows,
        "drifted": [feature["name"] for feature in features if (feature["outside"] or 0) >= DRIFTED],
        "drift": [day | {"outside": float(bundle.weights @ day["outside"]) / day["rows"]} for day in days],
    }


@router.post("/models/{model}/promote", response_model=reply_of("PromoteBundle"))
def promote_model(desk: Admin, model: Hash) -> dict[str, Any]:
    return desk.ask("PromoteBundle", LOADING, model=model)


@router.get("/federations", response_model=reply_of("ListFederations"))
def list_federations(desk: Viewer) -> dict[str, Any]:
    return desk.ask("ListFederations")


@router.get("/federations/{name}", response_model=reply_of("ListRounds"))
def list_rounds(desk: Viewer, name: Id) -> dict[str, Any]:
    return desk.ask("ListRounds", federation=name)
