"""Tell data from switches and sizes, and find the value that each switch has for inference."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reportgen.core.model import Node, elements, is_float
from reportgen.core.record.ports import Role
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import RANDOM_UNIFORM, SHAPE_OPS, Flow

_SIZE_OPERANDS = frozenset({"shape", "size", "dims", "input_sizes", "n"})
_TRUE_FOR_INFERENCE = re.compile(r"test|eval|infer|predict|determin", re.IGNORECASE)
_TRAINING_OPS = re.compile(rf"{RANDOM_UNIFORM}|SquaredDifference|Assign\w*")


@dataclass(frozen=True)
class Feed:
    role: Role
    reason: str
    value: Any = None


def describe_feed(flow: Flow, tensor: int) -> Feed:
    described = flow.tensors[tensor]
    producer = flow.producer[tensor]
    if producer is None:
        return Feed("data", "No node produces it.")
    node = flow.nodes[producer]
    if described.shape is None or elements(described.shape) == 1:
        if described.dtype == "bool" and (described.shape is not None or _steers(flow, producer)):
            return _training_switch(flow, producer)
        if is_float(described.dtype) and (neutral := _neutral_dropout(flow, producer)) is not None:
            return Feed("switch", f"It sets how much dropout {'keeps' if neutral else 'drops'}.", neutral)
        if described.dtype in ("int32", "int64") and _only_sizes(flow, producer):
            return Feed("size", "It is only used as a size.")
    if node.op == "PlaceholderWithDefault":
        if any(parent in flow.dynamic for parent in flow.parents[producer]):
            return Feed("data", "A placeholder whose default comes from the input pipeline.")
        if described.shape == []:
            default = flow.scalar(node.inputs[0]) if node.inputs else None
            return Feed("optional", "A placeholder with a default, so it need not be fed.", default)
        return Feed("data", "A placeholder with a default.")
    if producer in flow.noise:
        return Feed("data", "Noise that the graph draws by itself unless it is fed.")
    if node.op == "Const":
        return Feed("data", "A constant that holds a sample file for a decoder. Feed your own file's bytes.")
    if node.op.startswith(("Placeholder", "_Arg")):
        return Feed("data", "A placeholder that the outputs need.")
    return Feed("data", "It comes out of a queue or an iterator. Feeding it bypasses the input pipeline.")


def _steers(flow: Flow, source: int) -> bool:
    return any(
        re.fullmatch("(Ref)?Switch|(Stateless)?If", flow.nodes[index].op) for index in flow.until_network([source])
    )


def _training_switch(flow: Flow, source: int) -> Feed:
    """The value that avoids the branch with dropout or batch statistics."""
    copies = reach(
        [source], lambda index: [child for child in flow.children[index] if flow.op(child) in ("Identity", "Squeeze")]
    )
    predicates = {tensor for index in copies for tensor in flow.nodes[index].outputs}
    for value in (False, True):
        if any(_is_for_training(node) for node in _branch(flow, predicates, not value)):
            return Feed("switch", "It selects between training and inference branches.", value)
    named_for_inference = bool(_TRUE_FOR_INFERENCE.search(flow.nodes[source].name.rpartition("/")[2]))
    return Feed("switch", "A boolean switch. Its value for inference is a guess from its name.", named_for_inference)


def _branch(flow: Flow, predicates: set[int], value: bool) -> Iterator[Node]:
    """The nodes that run only when the predicates have this value."""
    starts: set[int] = set()
    for node in (flow.nodes[index] for tensor in predicates for index in flow.consumers[tensor]):
        if node.op.endswith("Switch") and len(node.outputs) == 2 and not predicates.isdisjoint(node.inputs[1:]):
            starts.update(flow.consumers[node.outputs[value]])
        for call in node.calls:
            if call.role == ("then_branch" if value else "else_branch") and node.inputs[0] in predicates:
                yield from flow.model.graphs[call.graph].nodes
    merges = set(flow.matching("(Ref)?Merge"))
    yield from (flow.nodes[index] for index in reach(starts - merges, flow.children.__getitem__, avoid=merges))


def _is_for_training(node: Node) -> bool:
    return uses_batch_statistics(node) or bool(_TRAINING_OPS.fullmatch(node.op))


def uses_batch_statistics(node: Node) -> bool:
    return node.op.startswith("FusedBatchNorm") and bool(node.options.get("is_training", True))


def _neutral_dropout(flow: Flow, source: int) -> float | None:
    """Dropout is floor(keep + random) or random >= rate, and each `1 - x` on the way swaps the two."""
    random = flow.until_network(flow.matching(RANDOM_UNIFORM))
    flipped = {source: False}
    pending = [source]
    while pending:
        index = pending.pop(0)
        node = flow.nodes[index]
        if index in flow.learned or index in flow.layers:
            continue
        if index in random:
            if not re.search("Add|Greater|Less", node.op):
                return None
            random_first = flow.producer[node.inputs[0]] in random
            is_rate = node.op.startswith("Greater" if random_first else "Less")
            return float(is_rate == flipped[index]) if _masks(flow, index) else None
        for child in flow.value_children(index):
            if child not in flipped:
                subtracts = flow.nodes[child].op == "Sub" and flow.scalar(flow.nodes[child].inputs[0]) == 1
                flipped[child] = flipped[index] != subtracts
                pending.append(child)
    return None


def _masks(flow: Flow, meeting: int) -> bool:
    """Noise that is added to an input is not dropout."""
    return "Add" not in flow.nodes[meeting].op or any(
        flow.nodes[index].op == "Floor" for index in flow.until_network([meeting])
    )


def _only_sizes(flow: Flow, source: int) -> bool:
    pending, seen, is_size = [source], {source}, False
    while pending:
        index = pending.pop()
        for tensor in flow.nodes[index].outputs:
            for consumer in flow.value_consumers(tensor):
                node = flow.nodes[consumer]
                if all(node.role(at) in _SIZE_OPERANDS for at, given in enumerate(node.inputs) if given == tensor):
                    is_size = True
                elif consumer in flow.learned or consumer in flow.layers or node.op.startswith(("Gather", "OneHot")):
                    return False
                elif consumer not in seen and node.op not in SHAPE_OPS:
                    seen.add(consumer)
                    pending.append(consumer)
    return is_size
