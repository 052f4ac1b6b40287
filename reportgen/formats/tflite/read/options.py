"""An operator's options, as plain values."""

import re
import struct
from collections.abc import Iterator
from functools import cache
from typing import Any

from flatbuffers import flexbuffers

from reportgen.core import wire
from reportgen.core.text import decode_name
from reportgen.formats.tflite.read.flat import Table
from reportgen.formats.tflite.read.schema import OperatorField, bindings, dtype_name, enum_names

LARGEST_DECODED = 1 << 16
_LONGEST_LIST = 64
_MOST_VALUES = 512
_UNIONS = (
    (OperatorField.OPTIONS_TYPE, OperatorField.OPTIONS, enum_names("BuiltinOptions")),
    (OperatorField.OPTIONS_2_TYPE, OperatorField.OPTIONS_2, enum_names("BuiltinOptions2")),
)
_ENUMS = {
    field: enum_names(enum)
    for field, enum in {
        "padding": "Padding",
        "fused_activation_function": "ActivationFunctionType",
        "weights_format": "FullyConnectedOptionsWeightsFormat",
        "kernel_type": "LSTMKernelType",
        "combiner": "CombinerType",
        "mode": "MirrorPadMode",
        "type": "LSHProjectionType",
        "algorithm": "RngAlgorithm",
        "reduce_function": "ReduceWindowFunction",
        "comparison_direction": "StablehloComparisonDirection",
        "compare_type": "StablehloComparisonType",
    }.items()
}
_DTYPE_FIELD = re.compile(r"(_dtype|_data_type|out_type|output_type|bias_type)$")
_FLEXBUFFER_FIELDS = ("composite_attributes", "custom_attributes")
_NODE_ATTRIBUTE, _ATTRIBUTE_INTEGER, _ATTRIBUTE_BOOLEAN = 5, 3, 5
_KEYWORD = re.compile(rb"[A-Za-z_][\w.]{0,39}")


class OptionReader:
    """Decodes each distinct options table once: a network repeats a handful."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, tuple[int, ...], bytes], dict[str, Any]] = {}

    def builtin(self, operator: Table) -> dict[str, Any]:
        for type_field, field, names in _UNIONS:
            if (code := operator.scalar(type_field, "B")) and (table := operator.table(field)):
                return dict(self._decode(table, names[code])) if code in names else {"options_type": code}
        return {}

    def _decode(self, table: Table, name: str) -> dict[str, Any]:
        data = table.buffer.data
        key = name, table.fields, bytes(data[table.position + 4 : table.position + table.inline_size])
        if key in self._known:
            return self._known[key]
        view = getattr(bindings, name)()
        view.Init(data, table.position)
        try:
            fields = vars(getattr(bindings, f"{name}T").InitFromObj(view))
        except (TypeError, ValueError, IndexError) as error:
            raise struct.error from error
        options = {
            _snake_case(field): _plain(_snake_case(field), value)
            for field, value in fields.items()
            if value is not None and (field != "quantizedBiasType" or value)  # 0 is unset there, not float32
        }
        # Vectors and strings lie outside the table's own bytes, so the key does not cover them.
        if all(value is None or isinstance(value, int | float) for value in fields.values()):
            self._known[key] = options
        return options


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda match: "_" + match[0].lower(), name)


def _plain(field: str, value: Any) -> Any:
    if isinstance(value, bytes):
        return _keyword(value)
    if hasattr(value, "tolist"):
        if field in _FLEXBUFFER_FIELDS:
            return flexbuffer_map(value[:LARGEST_DECODED].tobytes()) or opaque(len(value))
        return value.tolist() if len(value) <= _LONGEST_LIST or "subgraph" in field else _many(len(value))
    if field in _ENUMS:
        return _ENUMS[field].get(value, value)
    return dtype_name(value) if _DTYPE_FIELD.search(field) else value


def _keyword(raw: bytes) -> str:
    """Words that select a behaviour are shown. Other strings may be paths or vocabulary."""
    return raw.decode() if _KEYWORD.fullmatch(raw) else opaque(len(raw))


def opaque(size: int) -> str:
    return f"<{size:,} opaque bytes>"


def _many(count: int) -> str:
    return f"<{count:,} values>"


def leaves_out(value: Any) -> bool:
    """Whether any part of a decoded option is only described. No keyword starts with "<"."""
    if isinstance(value, dict | list):
        return any(map(leaves_out, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and value.startswith("<")


def flexbuffer_map(raw: bytes) -> dict[str, Any] | None:
    """None where the bytes are something else, such as a raw struct."""
    try:
        root = flexbuffers.GetRoot(raw)
        return dict(_plain_reference(root, iter(range(_MOST_VALUES)))) if root.IsMap else None
    except Exception:  # the decoder checks nothing, so foreign bytes fail in every possible way
        return None


def flex_op_attributes(raw: bytes) -> dict[str, Any] | None:
    """The integer and boolean attributes in a Flex op's options, which are its name and a serialized NodeDef."""
    try:
        node = bytes(flexbuffers.GetRoot(raw).AsVector[1].AsStringBytes)
    except Exception:  # as above
        return None
    attributes: dict[str, Any] = {}
    for entry in wire.fields(node, _NODE_ATTRIBUTE):
        name, value = decode_name(wire.first(entry, 1)), wire.first(entry, 2)
        if (number := wire.integer(value, _ATTRIBUTE_INTEGER)) is not None:
            attributes[name] = number
        elif (flag := wire.integer(value, _ATTRIBUTE_BOOLEAN)) is not None:
            attributes[name] = bool(flag)
    return dict(sorted(attributes.items()))


def _plain_reference(reference: Any, allowance: Iterator[int]) -> Any:
    next(allowance)  # offsets can form a loop
    if reference.IsMap:
        table = reference.AsMap
        keys, values = table.Keys, table.Values
        return {keys[index].AsKey: _plain_reference(values[index], allowance) for index in range(len(keys))}
    if reference.IsString:
        return _keyword(bytes(reference.AsStringBytes))
    if reference.IsBlob:
        return opaque(len(reference.AsBlob))
    for kind in ("Vector", "TypedVector", "FixedTypedVector"):
        if getattr(reference, f"Is{kind}"):
            items = getattr(reference, f"As{kind}")
            if len(items) > 16:
                return _many(len(items))
            return [_plain_reference(items[index], allowance) for index in range(len(items))]
    return reference.Value
