"""Where a head of the network ends, when post-processing carries on from it."""

from collections.abc import Container, Iterator

from reportgen.core.ops import family
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import Flow

COPIES = frozenset({"Identity", "Squeeze", "Reshape", "Transpose", "ConcatV2", "BiasAdd", "Dequantize"})
_WITH_WEIGHTS = frozenset({"Add", "AddV2", "Mul", "Sub"})
_LONGEST_FACTOR = 6
_LONGEST_HEAD = 32


def finish_head(flow: Flow, head: int) -> int:
    """Follow a last layer through its bias, activation and reshaping, and stop where other computation starts."""
    path = [head]
    while len(path) < _LONGEST_HEAD:
        consumers = flow.value_children(path[-1])
        if (gated := _self_scaled(flow, consumers)) is not None:
            path.append(gated)
            continue
        finishing = [index for index in consumers if _finishes(flow, index, path)]
        finishing = [index for index in finishing if flow.nodes[index].op != "Reshape"] or finishing
        # Logits that several nodes pick apart go no further.
        if len(finishing) != 1 or (len(consumers) > 1 and flow.nodes[finishing[0]].op not in ("Softmax", "Squeeze")):
            break
        path += finishing
    return path[-1]


def _self_scaled(flow: Flow, consumers: list[int]) -> int | None:
    """Where a tensor is scaled by a function of itself, as in L2 normalization or swish."""
    if len(consumers) != 2:
        return None
    for product, factor in (consumers, consumers[::-1]):
        if flow.nodes[product].op in ("Mul", "RealDiv"):
            for _ in range(_LONGEST_FACTOR):
                following = flow.value_children(factor)
                if following == [product]:
                    return product
                factor = following[0] if len(following) == 1 else factor
    return None


def _finishes(flow: Flow, index: int, path: list[int]) -> bool:
    node = flow.nodes[index]
    if index in path:
        return False
    if node.op in _WITH_WEIGHTS:
        is_residual = node.op.startswith("Add") and flow.dynamic.issuperset(flow.parents[index])
        return is_residual or any(parent in flow.weighted for parent in flow.parents[index])
    return node.op in COPIES or node.op.startswith("FakeQuant") or family(node.op) in ("activation", "normalization")


def through_copies(flow: Flow, index: int, ops: Container[str] = ("Identity", "Reshape", "Squeeze")) -> Iterator[int]:
    """The node, and those of which it is only a copy."""
    yield from reach([index], lambda node: flow.parents[node][:1] if flow.op(node) in ops else ())
