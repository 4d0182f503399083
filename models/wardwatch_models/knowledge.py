"""The weighted knowledge graph: data set → feature group → feature → attack class → ATT&CK technique."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class FeatureFacts:
    name: str
    group: str
    weight: float  # the weights of all features add up to 1
    usual: float  # median over benign training rows
    low: float  # 1st percentile over benign training rows
    high: float  # 99th percentile over benign training rows
    selected: bool  # whether the detector reads it


@dataclass(frozen=True)
class Clue:
    """A feature that reveals a class."""

    feature: str
    weight: float  # Kolmogorov-Smirnov distance between the class and benign rows, 0 to 1
    direction: int  # 1 where the class lies above benign rows, -1 below
    typical: float  # median over the class


@dataclass(frozen=True)
class KnowledgeGraph:
    name: str
    features: tuple[FeatureFacts, ...]
    clues: dict[str, tuple[Clue, ...]]
    attack_techniques: dict[str, tuple[str, ...]]

    def reveals(self, attack: str) -> tuple[Clue, ...]:
        """The features that set a class apart from benign rows, strongest first."""
        return self.clues.get(attack, ())

    def techniques(self, attack: str) -> tuple[str, ...]:
        return self.attack_techniques.get(attack, ())

    def nodes(self) -> list[dict[str, Any]]:
        """Each has `id`, `kind` (dataset, group, feature, class or technique), `label` and `weight`."""
        techniques = sorted({technique for named in self.attack_techniques.values() for technique in named})
        return [
            _node("dataset", self.name),
            *(_node("group", group, weight) for group, weight in self._group_weights().items()),
            *(
                _node("feature", facts.name, facts.weight) | {"usual": facts.usual, "selected": facts.selected}
                for facts in self.features
            ),
            *(_node("class", attack) for attack in self.clues),
            *(_node("technique", technique) for technique in techniques),
        ]

    def edges(self) -> list[dict[str, Any]]:
        """Each has `source`, `target`, `kind` (contains, reveals or uses) and `weight`."""
        return [
            *(
                _edge(f"dataset:{self.name}", f"group:{group}", "contains", weight)
                for group, weight in self._group_weights().items()
            ),
            *(_edge(f"group:{f.group}", f"feature:{f.name}", "contains", f.weight) for f in self.features),
            *(
                _edge(f"feature:{clue.feature}", f"class:{attack}", "reveals", clue.weight)
                | {"direction": clue.direction, "typical": clue.typical}
                for attack, clues in self.clues.items()
                for clue in clues
            ),
            *(
                _edge(f"class:{attack}", f"technique:{technique}", "uses", 1.0)
                for attack, named in self.attack_techniques.items()
                for technique in named
            ),
        ]

    def graphml(self) -> str:
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from((node.pop("id"), node) for node in self.nodes())
        graph.add_edges_from((edge.pop("source"), edge.pop("target"), edge) for edge in self.edges())
        return "\n".join(nx.generate_graphml(graph, named_key_ids=False)) + "\n"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def _group_weights(self) -> dict[str, float]:
        weights: dict[str, float] = {}
        for facts in self.features:
            weights[facts.group] = weights.get(facts.group, 0.0) + facts.weight
        return weights


def _node(kind: str, label: str, weight: float = 1.0) -> dict[str, Any]:
    return {"id": f"{kind}:{label}", "kind": kind, "label": label, "weight": weight}


def _edge(source: str, target: str, kind: str, weight: float) -> dict[str, Any]:
    return {"source": source, "target": target, "kind": kind, "weight": weight}
