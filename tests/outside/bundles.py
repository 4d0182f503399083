"""Small bundles for the services to serve."""

from functools import cache

import numpy as np
import polars as pl

from wardwatch.traffic.model import TrafficModel
from wardwatch_models import Bundle, archive
from wardwatch_models.bundle import DETECTOR


@cache
def vitals():
    random = np.random.default_rng(1)
    attack = random.random(400) < 0.4
    columns = {name: random.normal(50 + 15 * attack, 8).round(2) for name in ("pulse", "load", "jitter", "rate")}
    return pl.DataFrame(
        columns | {"flags": random.choice(["e", "M", "eR"], 400), "label": np.where(attack, "spoofing", "normal")}
    )


@cache
def table_bundle(method="elm"):
    from wardwatch_models.records.training import Plan, train

    quick = {"epochs": 1, "folds": 1, "detector_folds": 1, "trees": 5}
    return train(vitals(), "label", plan=Plan(method=method, changes=quick, test_share=0))


def twin(note):
    """The shipped bundle under another hash."""
    return TrafficModel.load().bundle.attach(metadata={"note": note})


def broken():
    """A whole bundle, but for a graph that no runtime can load."""
    members = archive.unpack(twin("broken").content)
    return Bundle(archive.pack(members | {DETECTOR: members[DETECTOR] + b"\x08\x63"}))  # ONNX's IR version 99
