"""A node's operands and options."""

from reportgen.core.model import OMITTED, Graph, Node
from reportgen.core.text import shape_text, some_of, value_text
from reportgen.formats.traits import Traits

Options = tuple[tuple[str, str], ...]

# Implied by the tensors' own types and counts.
_UNINFORMATIVE_OPTIONS = ("T", "N", "dtype", "Tidx", "Tshape", "Tin", "Tout", "use_cudnn_on_gpu")


def inputs_text(node: Node, graph: Graph, traits: Traits) -> str:
    """In brief, for a table that has no scripts."""
    if traits.tensors_go_by_index:
        return ", ".join(["–" if index == OMITTED else str(index) for index in node.inputs])
    names = [_seen_from(node.name, graph.tensors[index].name) for index in node.inputs]
    controls = [f"^{_seen_from(node.name, graph.nodes[index].name)}" for index in node.control_inputs]
    return some_of(names + controls, 6)


def _seen_from(own: str, name: str) -> str:
    """Without the scopes that both names start with."""
    end = own.rfind("/")
    while end > 0 and not name.startswith(own[: end + 1]):
        end = own.rfind("/", 0, end)
    return f"…{name[end:]}" if end > 0 else name


def namesakes(graph: Graph) -> set[int]:
    """The tensors that are a node's first output and have its name."""
    return {index for node in graph.nodes for index in node.outputs[:1] if graph.tensors[index].name == node.name}


def macs_assumption(node: Node, graph: Graph) -> str:
    """The shape that its MACs were counted for, where the graph leaves that open."""
    if not node.macs:
        return ""
    for side, indices in (("output", node.outputs), ("input", node.inputs)):
        for index in indices:
            if index != OMITTED and (shape := graph.tensors[index].assumed_shape) is not None:
                return f"{side} {shape_text(shape)}"
    return ""


def option_pairs(node: Node, graphs: list[Graph]) -> Options:
    pairs = [("fused_activation", node.activation)] if node.activation else []
    pairs += [(call.role, graphs[call.graph].name) for call in node.calls if call.role not in node.options]
    return (*pairs, *[(key, value_text(value)) for key, value in node.options.items()])


def options_text(options: Options) -> str:
    return " ".join([f"{key}={value}" for key, value in options if key not in _UNINFORMATIVE_OPTIONS])
