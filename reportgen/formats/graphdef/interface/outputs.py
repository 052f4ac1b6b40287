"""Choose the tensors to fetch from a graph that stores no signature."""

import re
from collections.abc import Container

from reportgen.core.ops import family
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import SHAPE_OPS, Flow
from reportgen.formats.graphdef.interface.heads import COPIES, finish_head
from reportgen.formats.graphdef.interface.losses import Loss

Choice = dict[int, str]
"""Tensors, best first, each with its reason."""

# Left over by loops, conditionals and graph rewrites.
_LOOSE_ENDS = re.compile(r"(Ref)?Exit|QuantizeV2|TensorArray\w+|CheckNumerics")


def choose_outputs(flow: Flow, loss: Loss, frozen: bool) -> tuple[Choice, Choice]:
    """The answer, and the other candidates."""
    returned = [tensor for index in flow.matching("_Retval") for tensor in flow.nodes[index].inputs]
    if returned:
        return dict.fromkeys(returned, "Marked as a result by a _Retval node."), {}
    heads = flow.layers - flow.before_layers or flow.layers
    after_heads = flow.downstream(heads)
    leaves = _leaves(flow, loss)
    doubts = {leaf: _doubt(flow, leaf, None if frozen and not loss.nodes else after_heads) for leaf in leaves}
    chosen = [leaf for leaf in leaves if not doubts[leaf]]
    if frozen:
        chosen += _side_results(flow, [leaf for leaf in leaves if leaf not in flow.learned], chosen)
    source = "the network" if flow.layers else "the inputs"
    reasons = dict.fromkeys(chosen, f"Computed from {source}, and no other inference op consumes it.")
    served = flow.upstream(chosen)
    others: dict[int, str] = {}
    for head in sorted(heads & loss.feeding - loss.nodes):
        (others if head in served else reasons).setdefault(
            finish_head(flow, head, loss.nodes), "The end of a head of the network, where the loss takes it up."
        )
    if not frozen:
        for twin in _spare_towers(flow, list(reasons), loss):
            others[twin] = "From another copy of the network, with the same weights and a less usable input."
            del reasons[twin]
    if not reasons:
        reasons = dict.fromkeys(leaves[-8:], "A guess: nothing consumes it, and no node looks more like a result.")
    for index in reasons:
        if flow.nodes[index].op in ("Softmax", "Sigmoid", "ArgMax", "Transpose") and flow.parents[index]:
            others.setdefault(flow.parents[index][0], f"The values before the final {flow.nodes[index].op}.")
    for leaf in sorted(leaves, key=lambda leaf: (leaf not in after_heads, leaf not in flow.learned)):
        others.setdefault(leaf, doubts[leaf])
    for index in sorted(loss.nodes):
        if not flow.forward_children(index) and flow.nodes[index].outputs:
            others.setdefault(index, "A loss or a metric.")
    answer = {tensor: reason for index, reason in sorted(reasons.items()) for tensor in _results(flow, index)}
    rest = {tensor: reason for index, reason in others.items() for tensor in _results(flow, index)}
    return answer, {tensor: reason for tensor, reason in rest.items() if tensor not in answer}


def _results(flow: Flow, index: int) -> list[int]:
    node = flow.nodes[index]
    has_statistics = family(node.op) in ("normalization", "quantization") or node.op.endswith("Merge")
    return node.outputs[:1] if has_statistics else node.outputs


def _leaves(flow: Flow, loss: Loss) -> list[int]:
    """Nodes that only machinery consumes, if anything does."""
    awaited = {other for node in flow.nodes for other in node.control_inputs}
    return [
        index
        for index in sorted(flow.dynamic - flow.sources or range(len(flow.nodes)))
        if flow.nodes[index].outputs
        and index not in flow.machinery
        and index not in loss.nodes
        and not flow.forward_children(index)
        and (index not in awaited or index in flow.learned)
    ]


def _doubt(flow: Flow, leaf: int, after_heads: Container[int] | None) -> str:
    """Why a leaf is probably no result, or nothing if it is one."""
    if flow.nodes[leaf].op in SHAPE_OPS or _is_loose_end(flow, leaf):
        return "A loose end that nothing consumes."
    if flow.layers and leaf not in flow.learned:
        return "Nothing consumes it, but it does not pass through the network."
    if after_heads is None:
        return ""
    if flow.layers and leaf not in after_heads:
        return "Nothing consumes it, but it branches off before the last layer."
    if _only_watched(flow, leaf):
        return "Only summaries, asserts or training ops consume it."
    return ""


def _is_loose_end(flow: Flow, leaf: int) -> bool:
    return leaf in flow.in_control_flow or bool(_LOOSE_ENDS.fullmatch(flow.nodes[leaf].op))


def _only_watched(flow: Flow, leaf: int) -> bool:
    is_prediction = family(flow.nodes[leaf].op) == "activation" or flow.nodes[leaf].op in COPIES or leaf in flow.layers
    return bool(flow.children[leaf]) and not is_prediction


def _side_results(flow: Flow, leaves: list[int], chosen: list[int]) -> list[int]:
    """Freezing keeps only what was asked for, so a leaf computed from the network's own placeholders is wanted."""
    used = reach(chosen, flow.parents.__getitem__)
    fed = [index for index in flow.sources & used if flow.nodes[index].op == "Placeholder"]
    from_inputs = reach(fed, flow.children.__getitem__, avoid=flow.sources)
    return [
        leaf
        for leaf in leaves
        if flow.layers and leaf in from_inputs and not flow.children[leaf] and not _is_loose_end(flow, leaf)
    ]


def _spare_towers(flow: Flow, results: list[int], loss: Loss) -> list[int]:
    """Results of further copies of the network, as for training beside evaluation, or one for each GPU."""
    if len(results) > 64:
        return []
    towers: dict[frozenset[int], list[int]] = {}
    for result in results:
        layers = flow.upstream([result]) & flow.layers
        first = frozenset(
            index for index in layers if not any(parent in flow.learned for parent in flow.parents[index])
        )
        towers.setdefault(first, []).append(result)

    def usability(results: list[int]) -> tuple[bool, bool, bool, int]:
        sources = flow.upstream(results) & flow.sources
        shapes = [flow.shape_of(index) for index in sources]
        return (
            any(flow.nodes[index].op.startswith("Placeholder") and flow.shape_of(index) != [] for index in sources),
            not any(result in loss.feeding for result in results),
            None not in shapes,
            -sum(shape.count(None) for shape in shapes if shape),
        )

    spare, taken_layers, taken_weights = [], set[int](), set[int]()
    for first, tower in sorted(towers.items(), key=lambda item: usability(item[1]), reverse=True):
        weights = {index for index in flow.upstream(tower) & flow.weighted if not flow.parents[index]}
        if first.isdisjoint(taken_layers) and 2 * len(weights & taken_weights) > len(weights):
            spare += tower
        else:
            taken_layers |= first
            taken_weights |= weights
    return spare
