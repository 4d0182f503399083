"""Fits the first stage, so that it lets nearly every attack row through and few others."""

import json
from typing import Any

import xgboost

from wardwatch.traffic.behaviour.gate import DEPTH, Gate
from wardwatch.training.examples import Examples

_TREES = 20
_PASSING = -2.5  # log-odds, with attacks counted tenfold: a chance of about 1% among the hardest rows


def _copy_tree(gate: Gate, tree: int, node: dict[str, Any], place: int = 0) -> None:
    forks = gate.columns.shape[1]
    if place >= forks:
        gate.leaves[tree, place - forks] = node["leaf"]
        return
    below = above = node  # A leaf that comes early fills all places under it.
    if "children" in node:
        gate.columns[tree, place], gate.thresholds[tree, place] = int(node["split"][1:]), node["split_condition"]
        below, above = sorted(node["children"], key=lambda child: child["nodeid"] != node["yes"])
    _copy_tree(gate, tree, below, 2 * place + 1)
    _copy_tree(gate, tree, above, 2 * place + 2)


def fit_gate(examples: Examples, seed: int) -> Gate:
    settings = {"objective": "binary:logistic", "max_depth": DEPTH, "eta": 0.5, "base_score": 0.5, "seed": seed}
    settings |= {"scale_pos_weight": 10, "colsample_bytree": 0.6, "lambda": 20, "min_child_weight": 5}
    booster = xgboost.train(settings, xgboost.DMatrix(examples.values[:, -1], examples.labels > 0), _TREES)
    gate = Gate.blank(_TREES)
    for tree, dump in enumerate(booster.get_dump(dump_format="json")):
        _copy_tree(gate, tree, json.loads(dump))
    gate.leaves[0] -= _PASSING
    return gate
