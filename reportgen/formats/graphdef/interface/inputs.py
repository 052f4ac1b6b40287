"""Choose the tensors to feed for given outputs, and tell data from switches and sizes."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any

from reportgen.core.model import elements, is_float
from reportgen.core.record.ports import Role
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import SHAPE_OPS, Flow
from reportgen.formats.graphdef.interface.losses import Loss
from reportgen.formats.graphdef.interface.outputs import Choice

_RANDOM = r"(Stateless)?RandomUniform(V2)?"
_SIZE_OPERANDS = frozenset({"shape", "size", "dims", "input_sizes", "n"})
_TRUE_FOR_INFERENCE = re.compile(r"test|eval|infer|predict|determin", re.IGNORECASE)


@dataclass(frozen=True)
class Feed:
    role: Role
    reason: str
    value: Any = None


def feed_points(flow: Flow) -> set[int]:
    """Every tensor at which data may enter. For a queue or an iterator, that is the last plain copy of its output."""
    points = set()
    for source in flow.sources:
        for tensor in flow.nodes[source].outputs:
            passed = {tensor}
            while not flow.nodes[source].op.startswith(("Placeholder", "_Arg", "Const")):
                consumers = [flow.nodes[index] for index in flow.consumers[tensor] if index not in flow.machinery]
                if len(consumers) != 1 or consumers[0].op != "Identity" or not passed.isdisjoint(consumers[0].outputs):
                    break
                tensor = consumers[0].outputs[0]
                passed.add(tensor)
            points.add(tensor)
    return points


def needed_inputs(flow: Flow, outputs: Iterable[int], points: Container[int]) -> list[int]:
    outputs = list(outputs)
    read = {tensor for index in flow.needed_for(outputs, points) for tensor in flow.nodes[index].inputs}
    return sorted(tensor for tensor in read.union(outputs) if tensor in points)


def other_inputs(flow: Flow, unused: Iterable[int], loss: Loss) -> Choice:
    ranked = []
    for tensor in sorted(unused):
        consumers = flow.consumers[tensor]
        if tensor in loss.labels:
            rank, reason = 1, "A label: it meets the network only in the loss."
        elif any(index in flow.layers or index in flow.before_layers for index in consumers):
            rank, reason = 0, "It feeds layers, but the chosen outputs do not need it."
        elif not consumers:
            rank, reason = 4, "Nothing reads it. It may stand in for a weight."
        elif all(index in flow.machinery for index in consumers):
            rank, reason = 3, "Only training, saving or loading reads it."
        else:
            rank, reason = 2, "The chosen outputs do not need it."
        ranked.append((rank, tensor, reason))
    return {tensor: reason for _, tensor, reason in sorted(ranked)}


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
    if node.op == "Const":
        return Feed("data", "A constant that holds a sample file for a decoder. Feed your own file's bytes.")
    if node.op.startswith(("Placeholder", "_Arg")):
        return Feed("data", "A placeholder that the outputs need.")
    return Feed("data", "It comes out of a queue or an iterator. Feeding it bypasses the input pipeline.")


def _before_network(flow: Flow, source: int) -> set[int]:
    """Where a value goes until it meets the network's activations, those meeting points included."""
    return reach([source], lambda index: () if index in flow.learned else flow.value_children(index))


def _steers(flow: Flow, source: int) -> bool:
    return any(
        re.fullmatch("(Ref)?Switch|(Stateless)?If", flow.nodes[index].op) for index in _before_network(flow, source)
    )


def _training_switch(flow: Flow, source: int) -> Feed:
    """The value that avoids the branch with dropout or batch statistics."""
    copies = reach(
        [source], lambda index: [c for c in flow.children[index] if flow.nodes[c].op in ("Identity", "Squeeze")]
    )
    predicates = {tensor for index in copies for tensor in flow.nodes[index].outputs}
    switches = [
        flow.nodes[index]
        for index in flow.matching("(Ref)?Switch")
        if len(flow.nodes[index].outputs) == 2 and not predicates.isdisjoint(flow.nodes[index].inputs[1:])
    ]
    merges = set(flow.matching("(Ref)?Merge"))
    training = set(flow.matching(rf"{_RANDOM}|SquaredDifference|Assign\w*")).union(
        index for index in flow.matching("FusedBatchNorm(V\\d)?") if flow.nodes[index].options.get("is_training", True)
    )
    for value in (False, True):
        opposite = [index for switch in switches for index in flow.consumers[switch.outputs[not value]]]
        if not training.isdisjoint(reach(set(opposite) - merges, flow.children.__getitem__, avoid=merges)):
            return Feed("switch", "It selects between training and inference branches.", value)
    named_for_inference = bool(_TRUE_FOR_INFERENCE.search(flow.nodes[source].name.rpartition("/")[2]))
    return Feed("switch", "A boolean switch. Its value for inference is a guess from its name.", named_for_inference)


def _neutral_dropout(flow: Flow, source: int) -> float | None:
    """Dropout is floor(keep + random) or random >= rate, and each `1 - x` on the way swaps the two."""
    random = reach(flow.matching(_RANDOM), lambda index: () if index in flow.learned else flow.value_children(index))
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
        flow.nodes[index].op == "Floor" for index in _before_network(flow, meeting)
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
