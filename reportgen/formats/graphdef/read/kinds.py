"""What a node is apart from its name and edges. Most nodes repeat another's kind, so each is worked out once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reportgen import limits
from reportgen.core.model import Shape, Weights, elements
from reportgen.formats.graphdef.read.attributes import dtype_name, plain_value, read_constant, read_shape
from reportgen.formats.graphdef.read.private_api import op_definition

VARIABLE_OPS = frozenset({"Variable", "VariableV2", "VarHandleOp"})
LAST_PRODUCER_WITHOUT_SCALARS = 21
# Shape inference reads constants that hold sizes. It needs only the shape of the rest.
_LARGEST_INFERRED_INTEGERS = 256
_LARGEST_INFERRED_FLOATS = 4


@dataclass
class NodeKind:
    op: str
    known: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    roles: list[str] = field(default_factory=list)
    input_types: list[int] = field(default_factory=list)
    output_types: list[int] = field(default_factory=list)
    first_ports: dict[str, int] = field(default_factory=dict)
    stored_shapes: list[Shape] = field(default_factory=list)
    functions: list[tuple[str, str]] = field(default_factory=list)
    weights: Weights | None = None
    values: list[Any] | None = None
    texts: Sequence[bytes] = ()
    """A string constant's values, which are never published."""
    for_inference: bytes | None = None
    """The op and attributes as a serialized NodeDef. None where stand-ins take the place of the outputs."""


class Kinds:
    def __init__(self, functions: Mapping[str, Any], producer: int) -> None:
        self._functions = functions
        self._producer = producer
        self._known: dict[bytes, NodeKind] = {}

    def of(self, node: Any) -> NodeKind:
        """Clears the node's name, inputs and device."""
        for unshared in ("name", "input", "device", "experimental_debug_info", "experimental_type"):
            node.ClearField(unshared)
        node.attr.pop("_class", None)
        if node.op in ("Const", "HostConst") and "value" in node.attr:
            tensor = node.attr["value"].tensor
            if not _matters_to_inference(tensor):
                return _constant_kind(node.op, tensor)
        key = node.SerializeToString(deterministic=True)
        if key not in self._known:
            self._known[key] = self._describe(node)
        return self._known[key]

    def _describe(self, node: Any) -> NodeKind:
        stored = node.attr["_output_shapes"].list.shape if "_output_shapes" in node.attr else ()
        stored_shapes = [read_shape(shape) for shape in stored]
        # Stored shapes are often stale, and would make TensorFlow refuse any other input size.
        for private in [name for name in node.attr if name.startswith("_")]:
            del node.attr[private]
        if node.op in ("Const", "HostConst") and "value" in node.attr:
            kind = _constant_kind(node.op, node.attr["value"].tensor)
            kind.for_inference = node.SerializeToString()
            return kind
        kind = NodeKind(node.op, stored_shapes=stored_shapes)
        for name, attribute in sorted(node.attr.items()):
            kind.options[name] = plain_value(name, attribute)
            called = [attribute.func] if attribute.HasField("func") else attribute.list.func
            kind.functions += [(name, function.name) for function in called]
        if function := self._functions.get(node.op):
            kind.functions.insert(0, ("f", node.op))
            _apply_definition(kind, function.signature, node.attr)
        elif definition := op_definition(node.op):
            _apply_definition(kind, definition, node.attr)
            kind.for_inference = node.SerializeToString()
        if "shape" in node.attr and (node.op in VARIABLE_OPS or node.op.startswith("Placeholder")):
            shape = read_shape(node.attr["shape"].shape)
            ambiguous = shape == [] and node.op == "Placeholder" and self._producer <= LAST_PRODUCER_WITHOUT_SCALARS
            if shape is not None and not ambiguous:
                kind.stored_shapes = [shape]
        return kind


def _matters_to_inference(tensor: Any) -> bool:
    dtype, count = dtype_name(tensor.dtype), elements(read_shape(tensor.tensor_shape))
    largest = _LARGEST_INFERRED_INTEGERS if dtype in ("int32", "int64") else _LARGEST_INFERRED_FLOATS
    return dtype != "string" and count is not None and count <= largest


def _constant_kind(op: str, tensor: Any) -> NodeKind:
    weights, values = read_constant(tensor)
    return NodeKind(
        op,
        known=True,
        output_types=[tensor.dtype],
        first_ports={"output": 0},
        stored_shapes=[read_shape(tensor.tensor_shape)],
        weights=weights,
        values=values,
        texts=tensor.string_val,
    )


def _apply_definition(kind: NodeKind, definition: Any, given: Any) -> None:
    # Exporters may strip attributes that have their default value.
    attributes = {attribute.name: attribute.default_value for attribute in definition.attr} | dict(given)
    kind.known = True
    for argument in definition.input_arg:
        types = _argument_types(argument, attributes)
        kind.input_types += types
        kind.roles += [argument.name] * len(types)
    for argument in definition.output_arg:
        kind.first_ports[argument.name] = len(kind.output_types)
        kind.output_types += _argument_types(argument, attributes)


def _argument_types(argument: Any, attributes: Mapping[str, Any]) -> list[int]:
    if argument.type_list_attr in attributes:
        return list(attributes[argument.type_list_attr].list.type)
    count = attributes[argument.number_attr].i if argument.number_attr in attributes else 1
    limits.check(count, limits.OPERANDS, "operands on one node")
    return [attributes[argument.type_attr].type if argument.type_attr in attributes else argument.type] * count
