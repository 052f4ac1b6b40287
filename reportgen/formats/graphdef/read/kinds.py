"""What a node is apart from its name and edges. Most nodes repeat another's kind, so each is worked out once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reportgen import limits
from reportgen.core.digest import digest_of, is_described
from reportgen.core.model import Shape, Weights, elements
from reportgen.formats.graphdef.read.attributes import dtype_name, plain_value, read_constant, read_shape
from reportgen.formats.graphdef.read.private_api import op_definition

NAMING_OPTIONS = frozenset(
    {"container", "shared_name", "frame_name", "debug_name", "tensor_array_name", "config_proto"}
)
"""These name something, or the machine that wrote the graph."""
_PRIVATE_THAT_MATTER = ("_kernel", "_XlaMustCompile")
VARIABLE_OPS = frozenset({"Variable", "VariableV2", "VarHandleOp"})
CALL_OPS = ("PartitionedCall", "StatefulPartitionedCall")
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
    shares: int | None = None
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
        self._names: dict[tuple[bytes, ...], int] = {}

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
        hidden: dict[str, object] = {
            name: _content(node.attr[name]) for name in _PRIVATE_THAT_MATTER if name in node.attr
        }
        # Stored shapes are often stale, and would make TensorFlow refuse any other input size.
        for private in [name for name in node.attr if name.startswith("_")]:
            del node.attr[private]
        if node.op in ("Const", "HostConst") and "value" in node.attr:
            kind = _constant_kind(node.op, node.attr["value"].tensor)
            kind.for_inference = node.SerializeToString()
            return kind
        kind = NodeKind(node.op, stored_shapes=stored_shapes)
        function = self._functions.get(node.op)
        definition = function.signature if function else op_definition(node.op)
        # Exporters may strip attributes that have their default value.
        defaults = (
            attribute for attribute in (definition.attr if definition else ()) if attribute.HasField("default_value")
        )
        attributes = {attribute.name: attribute.default_value for attribute in defaults} | dict(node.attr)
        _add_options(kind, attributes, hidden)
        names = tuple(
            attributes[name].s if name in attributes else b"" for name in ("container", "shared_name", "frame_name")
        )
        if any(names[1:]):
            kind.shares = self._names.setdefault(names, len(self._names))
        if definition:
            _apply_definition(kind, definition, attributes)
        if function:
            kind.functions.insert(0, ("f", node.op))
        elif definition:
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


def _add_options(kind: NodeKind, attributes: Mapping[str, Any], hidden: dict[str, object]) -> None:
    """What is not published goes into one digest, so that a change to it shows."""
    for name, attribute in sorted(attributes.items()):
        kind.options[name] = plain_value(name, attribute)
        called = [attribute.func] if attribute.HasField("func") else attribute.list.func
        kind.functions += [(name, function.name) for function in called]
        if any(function.attr for function in called):
            hidden[name] = [{key: _content(value) for key, value in sorted(one.attr.items())} for one in called]
        elif is_described(kind.options[name]) and name not in NAMING_OPTIONS and not called:
            hidden[name] = _content(attribute)
    if hidden:
        kind.options["digest"] = digest_of(hidden)


def _content(attribute: Any) -> bytes:
    return bytes(attribute.SerializeToString(deterministic=True))


def _apply_definition(kind: NodeKind, definition: Any, given: Mapping[str, Any]) -> None:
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
