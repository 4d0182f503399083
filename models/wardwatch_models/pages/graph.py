"""The weighted knowledge graph, as a page to explore."""

from wardwatch_models.knowledge import KnowledgeGraph
from wardwatch_models.pages.attack import technique_name
from wardwatch_models.pages.rendering import render


def render_graph(graph: KnowledgeGraph) -> str:
    nodes = [node | {"name": technique_name(node["label"])} for node in graph.nodes()]
    return render("wardwatch_models.pages", "graph.html", graph=graph, data={"nodes": nodes, "edges": graph.edges()})
