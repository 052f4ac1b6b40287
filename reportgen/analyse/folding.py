"""Find the nodes that only prepare weights, and the node that each serves."""

from reportgen.core.amend import with_nodes, with_tensors
from reportgen.core.model import OMITTED, SMALL_ELEMENTS, Model, Node, Tensor, elements
from reportgen.core.ops import SETTING_ROLES, family
from reportgen.core.topology import Wiring


def fold_constants(model: Model, wiring: Wiring) -> Wiring:
    """The graph with `folded_into` on the nodes that only prepare constants, and `value` on ops' settings."""
    graph = with_nodes(wiring.graph, folded_into=_hosts(wiring))
    return wiring.over(with_tensors(graph, value=_settings(model, wiring)))


def _hosts(wiring: Wiring) -> dict[int, int]:
    """For each node whose result is the same for every input, the first that is not and consumes it."""
    nodes, tensors = wiring.nodes, wiring.tensors
    fixed = {tensor.index for tensor in tensors if tensor.storage is not None and tensor.kind != "input"} | {OMITTED}
    ends = {*wiring.graph.inputs, *wiring.graph.outputs}
    static = []
    for index in wiring.order:
        node = nodes[index]
        if (
            node.outputs
            and ends.isdisjoint(node.outputs)
            and fixed.issuperset(node.inputs or node.outputs)
            and _is_pure(node)
        ):
            fixed.update(node.outputs)
            static.append(index)
    hosts: dict[int, int] = {}
    for index in reversed(static):
        # A variable belongs with the layer that reads it, rather than with its saver.
        users = (child for child in wiring.children[index] if nodes[child].part == nodes[index].part and child != index)
        if (user := next(users, None)) is not None:
            hosts[index] = hosts.get(user, user)
    return hosts


def _is_pure(node: Node) -> bool:
    return not node.calls and family(node.op) not in ("convolution", "dense") and "random" not in node.op.lower()


def _settings(model: Model, wiring: Wiring) -> dict[int, object]:
    """The values of small constants that every consumer takes as a setting, such as an axis."""
    settings: dict[int, bool] = {}
    for node in wiring.nodes:
        for position, tensor in enumerate(node.inputs):
            if tensor != OMITTED and wiring.tensors[tensor].weights:
                settings[tensor] = settings.get(tensor, True) and node.role(position) in SETTING_ROLES
    published = {}
    for index, is_setting in settings.items():
        described = wiring.tensors[index]
        if is_setting and (values := model.constant(described)) and len(values) <= SMALL_ELEMENTS:
            published[index] = _shaped(values, described)
    return published


def _shaped(values: list[object], tensor: Tensor) -> object:
    if not tensor.shape:
        return values[0]
    if len(tensor.shape) == 2 and (width := tensor.shape[1]) and elements(tensor.shape) == len(values):
        return [values[start : start + width] for start in range(0, len(values), width)]
    return values
