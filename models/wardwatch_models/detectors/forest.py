"""A random forest with class-balanced bootstraps and a majority vote (Chen, Liaw and Breiman, 2004)."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from wardwatch_models.detectors.graph import Graph
from wardwatch_models.parallel import spread
from wardwatch_models.schema import Floats
from wardwatch_models.settings import Settings
from wardwatch_models.training.examples import Examples, capped_per_class

_POOL = 60_000  # rows that the bootstraps are drawn from
_BOOTSTRAP = 12_000  # rows in one, at most
_LEAF = 3


class Forest:
    def __init__(self, describe: Callable[[Floats], Floats], rows: Examples, settings: Settings, seed: int) -> None:
        """`describe` turns rows into the columns that the trees split on."""
        pool = rows[capped_per_class(rows.y, max(_POOL // rows.classes, 100), np.random.default_rng(seed))]
        x, members = describe(pool.x), [np.flatnonzero(pool.y == label) for label in np.unique(pool.y)]
        size = max(min(len(pool), _BOOTSTRAP) // len(members), _LEAF)

        def grow(index: int) -> DecisionTreeClassifier:
            rng = np.random.default_rng([seed, index])
            drawn, times = np.unique([rng.choice(of_class, size) for of_class in members], return_counts=True)
            tree = DecisionTreeClassifier(
                max_depth=settings.forest_depth,
                max_features="sqrt",
                min_weight_fraction_leaf=_LEAF / times.sum(),
                random_state=int(rng.integers(2**31)),
            )
            return tree.fit(x[drawn], pool.y[drawn], times)

        self._classes = rows.classes
        self._trees = spread(grow, range(settings.forest_trees))

    def votes(self, x: Floats) -> Floats:
        """The share of the trees that vote for each class."""
        ballots = np.eye(self._classes, dtype=np.float32)
        return np.mean([ballots[tree.predict(x)] for tree in self._trees], axis=0)

    def export(self, graph: Graph, x: str) -> str:
        lists: dict[str, list[Any]] = defaultdict(list)
        for index, grown in enumerate(self._trees):
            tree = grown.tree_
            is_leaf = tree.children_left < 0
            leaves = np.flatnonzero(is_leaf)
            parts = {
                "nodes_treeids": np.full(tree.node_count, index),
                "nodes_nodeids": np.arange(tree.node_count),
                "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
                "nodes_featureids": tree.feature.clip(0),
                "nodes_values": tree.threshold,
                "nodes_truenodeids": tree.children_left.clip(0),
                "nodes_falsenodeids": tree.children_right.clip(0),
                "target_treeids": np.full(len(leaves), index),
                "target_nodeids": leaves,
                "target_ids": grown.classes_[tree.value[leaves, 0].argmax(axis=1)],
                "target_weights": np.ones(len(leaves)),
            }
            for name, values in parts.items():
                lists[name] += values.tolist()
        counts = graph.op("TreeEnsembleRegressor", x, domain="ai.onnx.ml", n_targets=self._classes, **lists)
        return graph.op("Div", counts, np.float32(len(self._trees)))
