"""Choose the tensors to fetch from a graph that stores no signature."""

import re
from collections.abc import Container

from reportgen.analyse.graphdef.flow import SHAPE_OPS, Flow
from reportgen.analyse.graphdef.losses import LOSS_NAME, Loss
from reportgen.model import is_open
from reportgen.ops import family
from reportgen.topology import reach

Choice = dict[int, str]
"""Tensors, best first, each with its reason."""

# Left over by loops, conditionals and graph rewrites.
_LOOSE_ENDS = re.compile(
    r"(Ref)?(Exit|Switch|Merge|Enter|NextIteration)|LoopCond|QuantizeV2|TensorArray\w+|CheckNumerics"
)
_COPIES = frozenset({"Identity", "Squeeze", "Reshape", "Transpose", "ConcatV2", "BiasAdd", "Dequantize"})
_WITH_WEIGHTS = frozenset({"Add", "AddV2", "Mul", "Sub"})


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
    """Nodes that nothing uses. Feeding a summary or an assert is no use; feeding a gradient or an update is."""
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
    node = flow.nodes[leaf]
    follows_switch = node.op == "Identity" and any(flow.nodes[parent].op == "Switch" for parent in flow.parents[leaf])
    if node.op in SHAPE_OPS or _LOOSE_ENDS.fullmatch(node.op) or follows_switch:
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


def _only_watched(flow: Flow, leaf: int) -> bool:
    is_prediction = family(flow.nodes[leaf].op) == "activation" or flow.nodes[leaf].op in _COPIES or leaf in flow.layers
    return bool(flow.children[leaf]) and not is_prediction


def _side_results(flow: Flow, leaves: list[int], chosen: list[int]) -> list[int]:
    """Freezing keeps only what was asked for, so a leaf computed from the network's own placeholders is wanted."""
    used = reach(chosen, flow.parents.__getitem__)
    fed = [index for index in flow.sources & used if flow.nodes[index].op == "Placeholder"]
    from_inputs = reach(fed, flow.children.__getitem__, avoid=flow.sources)
    return [
        leaf
        for leaf in leaves
        if flow.layers
        and leaf in from_inputs
        and not flow.children[leaf]
        and not _LOOSE_ENDS.fullmatch(flow.nodes[leaf].op)
        and not any(flow.nodes[parent].op == "Switch" for parent in flow.parents[leaf])
    ]


def finish_head(flow: Flow, head: int, loss: Container[int] = ()) -> int:
    """Follow a last layer through its bias, activation and reshaping, and stop where other computation starts."""
    path = [head]
    while len(path) < 32:
        consumers = flow.value_children(path[-1])
        finishing = [index for index in consumers if index not in loss and _finishes(flow, index, path)]
        finishing = [index for index in finishing if flow.nodes[index].op != "Reshape"] or finishing
        # Logits that the loss takes up directly, or picks apart, go no further.
        if len(finishing) != 1 or (len(consumers) > 1 and flow.nodes[finishing[0]].op not in ("Softmax", "Squeeze")):
            break
        path += finishing
    while loss and len(path) > 1 and flow.nodes[path[-1]].op == "Reshape" and _flattens(flow, path[-2], path[-1]):
        path.pop()
    return path[-1]


def _finishes(flow: Flow, index: int, path: list[int]) -> bool:
    node = flow.nodes[index]
    if index in path or (LOSS_NAME.search(node.name) and not LOSS_NAME.search(flow.nodes[path[0]].name)):
        return False
    if node.op in _WITH_WEIGHTS:
        return any(parent in flow.weighted for parent in flow.parents[index])
    return node.op in _COPIES or (family(node.op) in ("activation", "normalization") and node.op != "LogSoftmax")


def _flattens(flow: Flow, before: int, after: int) -> bool:
    """As losses do to their arguments."""
    return len(flow.shape_of(after) or ()) <= min(len(flow.shape_of(before) or ()), 2)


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

    def usability(results: list[int]) -> tuple[bool, bool, int]:
        sources = flow.upstream(results) & flow.sources
        return (
            any(flow.nodes[index].op.startswith("Placeholder") and flow.shape_of(index) != [] for index in sources),
            not any(result in loss.feeding for result in results),
            -sum(
                (flow.shape_of(index) or [None] * 9).count(None) for index in sources if is_open(flow.shape_of(index))
            ),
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
