"""Where a head of the network ends, when a loss or post-processing carries on from it."""

from collections.abc import Container

from reportgen.core.ops import family
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.losses import LOSS_NAME

COPIES = frozenset({"Identity", "Squeeze", "Reshape", "Transpose", "ConcatV2", "BiasAdd", "Dequantize"})
_WITH_WEIGHTS = frozenset({"Add", "AddV2", "Mul", "Sub"})
_LONGEST_FACTOR = 6


def finish_head(flow: Flow, head: int, loss: Container[int] = ()) -> int:
    """Follow a last layer through its bias, activation and reshaping, and stop where other computation starts."""
    path = [head]
    while len(path) < 32:
        consumers = flow.value_children(path[-1])
        if (gated := _self_scaled(flow, consumers, loss)) is not None:
            path.append(gated)
            continue
        finishing = [index for index in consumers if index not in loss and _finishes(flow, index, path)]
        finishing = [index for index in finishing if flow.nodes[index].op != "Reshape"] or finishing
        # Logits that the loss takes up directly, or picks apart, go no further.
        if len(finishing) != 1 or (len(consumers) > 1 and flow.nodes[finishing[0]].op not in ("Softmax", "Squeeze")):
            break
        path += finishing
    while loss and len(path) > 1 and _is_for_the_loss(flow, path[-2], path[-1]):
        path.pop()
    return path[-1]


def _self_scaled(flow: Flow, consumers: list[int], loss: Container[int]) -> int | None:
    """Where a tensor is scaled by a function of itself, as in L2 normalization or swish."""
    if len(consumers) != 2:
        return None
    for product, factor in (consumers, consumers[::-1]):
        if flow.nodes[product].op in ("Mul", "RealDiv") and product not in loss:
            for _ in range(_LONGEST_FACTOR):
                following = flow.value_children(factor)
                if following == [product]:
                    return product
                factor = following[0] if len(following) == 1 else factor
    return None


def _finishes(flow: Flow, index: int, path: list[int]) -> bool:
    node = flow.nodes[index]
    if index in path or (LOSS_NAME.search(node.name) and not LOSS_NAME.search(flow.nodes[path[0]].name)):
        return False
    if node.op in _WITH_WEIGHTS:
        is_residual = node.op.startswith("Add") and flow.dynamic.issuperset(flow.parents[index])
        return is_residual or any(parent in flow.weighted for parent in flow.parents[index])
    return node.op in COPIES or (family(node.op) in ("activation", "normalization") and node.op != "LogSoftmax")


def _is_for_the_loss(flow: Flow, before: int, after: int) -> bool:
    """Losses flatten their arguments, or regroup finished embeddings."""
    flattens = len(flow.shape_of(after) or ()) <= min(len(flow.shape_of(before) or ()), 2)
    return flow.nodes[after].op == "Reshape" and (flattens or flow.nodes[before].op == "Mul")
