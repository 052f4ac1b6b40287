"""What the converter does with each op. tools/converter_tables writes the tables by asking it."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib import resources
from typing import Literal, NamedTuple

from reportgen.core.model import Node, Tensor
from reportgen.core.topology import Wiring
from reportgen.formats.graphdef.model import GraphModel

Outcome = Literal["builtin", "select", "custom", "fails"]
OUTCOMES: tuple[Outcome, ...] = ("builtin", "select", "custom", "fails")
_TYPE_OPTIONS = ("T", "Tparams", "element_dtype", "dtype", "SrcT", "Tin")
_HIGHEST_USUAL_RANK = 4
_LONGEST_PATTERN = 4


class Case(NamedTuple):
    """All that the table knows a node by."""

    op: str
    form: str
    dtype: str


def case_of(node: Node, tensors: Sequence[Tensor]) -> Case:
    stated = (value for name in _TYPE_OPTIONS if isinstance(value := node.options.get(name), str))
    dtype = next(stated, tensors[node.inputs[0]].dtype if node.inputs else "any")
    return Case(node.op, " ".join(_traits(node, tensors)), dtype)


def _traits(node: Node, tensors: Sequence[Tensor]) -> Iterator[str]:
    """Those that matter least come last."""

    def sizes(name: str) -> list[int]:
        return value if isinstance(value := node.options.get(name), list) else []

    is_channels_first = str(node.options.get("data_format")).startswith("NC")
    if is_channels_first:
        yield "channels-first"
    if any(size != 1 for size in sizes("dilations")):
        yield "dilated"
    if len(window := sizes("ksize")) > 1 and window[1 if is_channels_first else -1] != 1:
        yield "over-depth"
    if node.options.get("padding") == "EXPLICIT":
        yield "explicit-padding"
    if node.op.startswith("FusedBatchNorm") and node.options.get("is_training", True):
        yield "training"
    if node.op == "Einsum" and len(node.inputs) == 1:
        yield "unary"
    if node.op == "Cast":
        yield f"to-{node.options.get('DstT')}"
    rank = max((len(tensors[tensor].working_shape or ()) for tensor in (*node.inputs, *node.outputs)), default=0)
    if rank > _HIGHEST_USUAL_RANK:
        yield f"rank-{min(rank, 7)}"


def outcome_of(case: Case) -> Outcome:
    """A case that was not asked gets the answer for the nearest that was."""
    traits = case.form.split()
    for count in range(len(traits), -1, -1):
        if by_dtype := op_table().get((case.op, " ".join(traits[:count]))):
            return by_dtype.get(case.dtype) or by_dtype.get("float32") or next(iter(by_dtype.values()))
    return "select" if case.op in select_ops() else "custom"


def _lines(name: str) -> list[str]:
    lines = resources.files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


@cache
def op_table() -> dict[tuple[str, str], dict[str, Outcome]]:
    table: dict[tuple[str, str], dict[str, Outcome]] = {}
    for op, form, outcome, dtypes in (line.split("\t") for line in _lines("ops.tsv")):
        table.setdefault((op, form), {}).update(dict.fromkeys(dtypes.split(), OUTCOMES[OUTCOMES.index(outcome)]))
    return table


@cache
def select_ops() -> frozenset[str]:
    return frozenset(op for line in _lines("select_ops.txt") for op in line.split())


@cache
def fused_patterns() -> dict[str, set[str]]:
    """By op: the expressions around it that become builtins, though it has none of its own."""
    patterns: dict[str, set[str]] = {}
    for op, pattern in (line.split("\t") for line in _lines("fused.tsv")):
        patterns.setdefault(op, set()).add(pattern)
    return patterns


def is_fused(model: GraphModel, wiring: Wiring, index: int) -> bool:
    patterns = fused_patterns().get(wiring.nodes[index].op, set())
    starts, ends = _within_a_pattern(index, wiring.parents), _within_a_pattern(index, wiring.children)
    operands = {tensor for start in starts for tensor in wiring.nodes[start].inputs}
    results = (tensor for end in ends for tensor in wiring.nodes[end].outputs)
    return any(expression(model, wiring, result, x) in patterns for result in results for x in operands)


def _within_a_pattern(index: int, neighbours: list[list[int]]) -> set[int]:
    found = {index}
    for _ in range(_LONGEST_PATTERN - 1):
        found |= {neighbour for node in found for neighbour in neighbours[node][:2]}
    return found


def expression(model: GraphModel, wiring: Wiring, tensor: int, x: int, depth: int = 2 * _LONGEST_PATTERN) -> str:
    """How a tensor follows from `x` and scalars, as in Mul(x,Erf(Mul(x,0.707)))."""
    if tensor == x:
        return "x"
    described = wiring.origin(tensor)
    if (values := model.constant(described)) and len(values) == 1:
        return f"{values[0]:.3g}"
    if (index := wiring.producer[described.index]) is None or not depth or len(wiring.nodes[index].inputs) > 2:
        return "?"
    node = wiring.nodes[index]
    operands = ",".join(expression(model, wiring, operand, x, depth - 1) for operand in node.inputs)
    return f"{node.op.removesuffix('V2')}({operands})"
