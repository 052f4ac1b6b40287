"""What the analyses needed, but a record can do without."""

from reportgen.core.amend import with_nodes
from reportgen.core.model import Graph, Node


def trimmed(graph: Graph) -> Graph:
    """Roles are kept only where inference uses the node, and where they say more than "input"."""
    idle = [at for at, node in enumerate(graph.nodes) if node.roles and not (graph.used and _has_telling_roles(node))]
    return with_nodes(graph, roles={at: [] for at in idle})


def _has_telling_roles(node: Node) -> bool:
    return node.part == "model" and node.roles.count("input") < len(node.roles)
