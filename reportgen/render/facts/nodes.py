"""A node's operands and options."""

from reportgen.core.model import OMITTED, Graph, Node
from reportgen.core.text import shape_text, some_of, value_text
from reportgen.formats.traits import Traits

# Implied by the tensors' own types and counts.
_UNINFORMATIVE_OPTIONS = ("T", "N", "dtype", "Tidx", "Tshape", "Tin", "Tout", "use_cudnn_on_gpu")


def inputs_text(node: Node, graph: Graph, traits: Traits) -> str:
    if traits.tensors_go_by_index:
        return ", ".join(["–" if index == OMITTED else str(index) for index in node.inputs])
    names = [graph.tensors[index].name for index in node.inputs]
    return some_of(names + [f"^{graph.nodes[index].name}" for index in node.control_inputs], 6)


def macs_assumption(node: Node, graph: Graph) -> str:
    """The shape that its MACs were counted for, where the graph leaves that open."""
    if not node.macs:
        return ""
    for side, indices in (("output", node.outputs), ("input", node.inputs)):
        for index in indices:
            if index != OMITTED and (shape := graph.tensors[index].assumed_shape) is not None:
                return f"{side} {shape_text(shape)}"
    return ""


def option_pairs(node: Node, graphs: list[Graph]) -> list[tuple[str, str]]:
    pairs = [("fused_activation", node.activation)] if node.activation else []
    pairs += [(call.role, graphs[call.graph].name) for call in node.calls if call.role not in node.options]
    return pairs + [(key, value_text(value)) for key, value in node.options.items()]


def options_text(node: Node, graphs: list[Graph]) -> str:
    pairs = option_pairs(node, graphs)
    return " ".join([f"{key}={value}" for key, value in pairs if key not in _UNINFORMATIVE_OPTIONS])
