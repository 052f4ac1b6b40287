"""The version that an op really needs, from its types and options. Tools that edit models often leave it at 1."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from reportgen.core.model import OMITTED, Graph, Node, Tensor
from reportgen.formats.tflite.tables import read_table

_RANKS_THAT_MATTER = (4, 5, 6)


class _Rule(NamedTuple):
    version: int
    conditions: list[tuple[bool, frozenset[str]]]
    """Whether the op must have one of these traits, or none of them."""


class Need(NamedTuple):
    version: int
    known_traits: frozenset[str]
    """Those that a rule speaks of."""


@cache
def _rules() -> dict[str, list[_Rule]]:
    rules = defaultdict(list)
    for ops, version, when in read_table(Path(__file__).with_name("op-versions.tsv")):
        for op in ops.split():
            rules[op].append(_Rule(int(version), [_condition(word) for word in when.split()]))
    return dict(rules)


def _condition(word: str) -> tuple[bool, frozenset[str]]:
    name, sign, values = word.removeprefix("!").partition("=")
    return not word.startswith("!"), frozenset(name + sign + value for value in values.split("|"))


def needed_version(op: str, traits: frozenset[str]) -> Need:
    met = [
        rule
        for rule in _rules().get(op, ())
        if all(traits.isdisjoint(choices) != is_wanted for is_wanted, choices in rule.conditions)
    ]
    known = frozenset(trait for rule in met for _, choices in rule.conditions for trait in choices & traits)
    return Need(max((rule.version for rule in met), default=1), known)


def traits_of(graph: Graph, node: Node) -> frozenset[str]:
    """In the words of the table's conditions."""
    inputs = {at: graph.tensors[index] for at, index in enumerate(node.inputs) if index != OMITTED}
    outputs = [graph.tensors[index] for index in node.outputs]
    options = (f"{name}={value}" if isinstance(value, str) else name for name, value in node.options.items() if value)
    traits = {f"inputs={len(node.inputs)}", *options, *_types(inputs, outputs), *_layout(node, inputs)}
    if node.op == "MUL" and _magnifies([*inputs.values(), *outputs]):
        traits.add("magnifies")
    return frozenset(traits)


def _family(tensor: Tensor) -> str:
    return "float8" if tensor.dtype.startswith("float8") else tensor.dtype


def _types(inputs: dict[int, Tensor], outputs: list[Tensor]) -> Iterator[str]:
    yield from (f"any={_family(tensor)}" for tensor in (*inputs.values(), *outputs))
    operands = (("in", "scheme", inputs.get(0)), ("in1", "weights", inputs.get(1)), ("in2", "", inputs.get(2)))
    for type_name, scheme_name, tensor in (*operands, ("out", "result", outputs[0] if outputs else None)):
        if tensor:
            yield f"{type_name}={_family(tensor)}"
        if tensor and tensor.quantization and scheme_name:
            yield f"{scheme_name}={tensor.quantization.scheme}"
    if 0 in inputs and not inputs[0].quantization:
        yield "plain"


def _layout(node: Node, inputs: dict[int, Tensor]) -> Iterator[str]:
    shapes = [tensor.working_shape or tensor.shape or [] for tensor in inputs.values()]
    rank = max(map(len, shapes), default=0)
    yield f"rank={rank}"
    yield from (f"rank>{least}" for least in _RANKS_THAT_MATTER if rank > least)
    if len(shapes) > 1 and shapes[0] != shapes[1]:
        yield "broadcast"
    if len(shapes) > 1 and shapes[0][-1:] not in (shapes[1][-1:], [None], []):
        yield "grouped"
    if any(node.options.get(name, 1) != 1 for name in ("dilation_w_factor", "dilation_h_factor")):
        yield "dilated"
    if any(tensor.weights and tensor.weights.sparse for tensor in inputs.values()):
        yield "sparse"
    if node.activation:
        yield "fused"


def _magnifies(operands: list[Tensor]) -> bool:
    scales = [tensor.quantization.scale[0] for tensor in operands if tensor.quantization and tensor.quantization.scale]
    return len(scales) == 3 and scales[0] * scales[1] >= scales[2] > 0
