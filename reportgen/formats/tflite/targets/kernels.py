"""What LiteRT and TFLite Micro did with one-op models. tools/kernel_table.py asks them and writes the table."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from reportgen.core.model import OMITTED, Graph, Node, Tensor
from reportgen.core.ops import SETTING_ROLES, WEIGHT_ROLES
from reportgen.formats.tflite.tables import read_table

TABLE = Path(__file__).with_name("kernels.tsv")

RUNS, REFUSED, FAILS, DIFFERS = "runs", "refused", "fails", "differs"
"""An op is refused on loading, and fails when it is invoked. Micro's result may differ from LiteRT's."""

_VARIADIC = frozenset({"ADD_N", "CONCATENATION", "PACK", "SPLIT", "SPLIT_V", "UNPACK"})
_FUSES_RELU = frozenset(
    """ADD SUB MUL DIV CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D
    SVDF""".split()  # noqa: SIM905
)
_BROADCASTS = frozenset(
    """ADD SUB MUL DIV POW ATAN2 FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM SQUARED_DIFFERENCE PRELU SELECT_V2 BITWISE_XOR
    RIGHT_SHIFT LOGICAL_AND LOGICAL_OR EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL""".split()  # noqa: SIM905
)
_RARE_OPTIONS = ("align_corners", "half_pixel_centers", "ellipsis_mask", "new_axis_mask", "offset", "batch_dims")
_USUAL_RANK = 4
_USUAL_INPUTS = 10


class Outcomes(NamedTuple):
    litert: str
    micro: str


@cache
def _rows() -> str:
    return TABLE.read_text("utf-8")


@cache
def outcomes(op: str, case: str) -> Outcomes | None:
    """`case` is the op's `operand_types` or one of its `peculiarities`. A model needs too few rows to parse all."""
    rows, key = _rows(), f"\n{op}\t{case}\t"
    if (start := rows.find(key)) < 0:
        return None
    return Outcomes(*rows[start + len(key) : rows.index("\n", start + 1)].split("\t"))


def runs_by_chance(case: str, known: Outcomes) -> bool:
    """Given integers without scales, which LiteRT refuses, a kernel of Micro's may compute with unset memory."""
    return "plain" in case and known.micro == RUNS and known.litert != RUNS


@cache
def micro_methods() -> dict[tuple[str, str], str]:
    """The method of TFLite Micro's resolver for each op that it has, by op and origin."""
    return {(op, origin): method for op, method, origin in read_table(TABLE.with_name("tflm-ops.tsv"))}


def operand_types(graph: Graph, node: Node) -> str:
    """If one of an op's settings is computed, all count as such."""
    operands = [
        (node.role(at), None if index == OMITTED else graph.tensors[index]) for at, index in enumerate(node.inputs)
    ]
    computed = {role for role, tensor in operands if tensor and not tensor.weights}
    computed = (computed & WEIGHT_ROLES) | (set() if computed.isdisjoint(SETTING_ROLES) else SETTING_ROLES)
    inputs = [_operand_type(role, tensor, role in computed) for role, tensor in operands]
    outputs = [_type_of(graph.tensors[index]) for index in node.outputs]
    if node.op in _VARIADIC:
        inputs, outputs = list(dict.fromkeys(inputs)), list(dict.fromkeys(outputs))
    return f"{', '.join(inputs)} to {', '.join(outputs)}"


def _operand_type(role: str, tensor: Tensor | None, is_computed: bool) -> str:
    if tensor is None:
        return "none"
    if role == "bias":
        return tensor.dtype
    return f"computed {_type_of(tensor)}" if is_computed else _type_of(tensor)


def _type_of(tensor: Tensor) -> str:
    name = tensor.dtype
    if tensor.quantization and tensor.quantization.scheme != "per-tensor":
        name = f"{tensor.quantization.scheme} {name}"
    elif not tensor.quantization and name in ("int8", "uint8", "int16"):
        name = f"plain {name}"
    return f"sparse {name}" if tensor.weights and tensor.weights.sparse else name


def peculiarities(graph: Graph, node: Node) -> list[str]:
    """Traits beside the types that a kernel may not support, each with the type of the op's data."""
    inputs = [graph.tensors[index] for index in node.inputs if index != OMITTED]
    if not inputs or not node.outputs:
        return []
    output = graph.tensors[node.outputs[0]]
    data = inputs[0] if node.role(0) in ("input", "x", "params") else output
    return [f"{data.dtype} with {trait}" for trait in _traits(node, inputs, output)]


def _traits(node: Node, inputs: list[Tensor], output: Tensor) -> Iterator[str]:
    shapes = [tensor.working_shape or [] for tensor in inputs]
    if (rank := max(map(len, [*shapes, output.working_shape or []]))) > _USUAL_RANK:
        is_broadcast = node.op in _BROADCASTS and shapes[-2:-1] != shapes[-1:]
        yield f"{rank} dimensions, broadcast" if is_broadcast else f"{rank} dimensions"
    if options := [name for name in _RARE_OPTIONS if node.options.get(name)]:
        yield " and ".join(options)
    if node.activation and not _is_usual_activation(node.op, node.activation):
        yield f"a fused {node.activation}"
    if node.op == "CONCATENATION" and len(inputs) > _USUAL_INPUTS:
        yield f"over {_USUAL_INPUTS} inputs"
    if node.op == "CONV_2D" and len(shapes) > 1 and shapes[0][-1:] != shapes[1][-1:]:
        yield "groups"
    if node.options.get("weights_format", "DEFAULT") != "DEFAULT":
        yield "shuffled weights"


def _is_usual_activation(op: str, activation: str) -> bool:
    return activation == "TANH" if "LSTM" in op else op in _FUSES_RELU and activation.startswith("RELU")
