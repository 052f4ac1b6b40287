"""An operator's options, as plain values."""

import re
import struct
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from flatbuffers import flexbuffers

from reportgen.core import wire
from reportgen.core.digest import digest_of, is_described
from reportgen.core.flat import Table
from reportgen.core.text import decode_name
from reportgen.formats.tflite.read.schema import OperatorField, bindings, dtype_name, enum_names, has_newer_fields

LARGEST_DECODED = 1 << 16
NAMING_OPTIONS = frozenset({"container", "shared_name", "table_id", "bytecode_offset"})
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
_NODE_OP, _NODE_ATTRIBUTE, _ATTRIBUTE_INTEGER, _ATTRIBUTE_BOOLEAN = 2, 5, 3, 5
_KEYWORD = re.compile(rb"[A-Za-z_][\w.]{0,39}")


class Options(NamedTuple):
    values: dict[str, Any]
    shares: int | None = None


_NONE = Options({})


class OptionReader:
    """Decodes each distinct options table once: a network repeats a handful."""

    def __init__(self) -> None:
        self.understood_all = True
        self._known: dict[tuple[str, tuple[int, ...], bytes], Options] = {}
        self._names: dict[tuple[Any, ...], int] = {}

    def builtin(self, operator: Table) -> Options:
        """Equal ones are mostly one object, which must not be changed."""
        for type_field, field, names in _UNIONS:
            if (code := operator.scalar(type_field, "B")) and (table := operator.table(field)):
                if code not in names:
                    self.understood_all = False
                    return Options({"options_type": code})
                return self._decode(table, names[code])
        return _NONE

    def _decode(self, table: Table, name: str) -> Options:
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
        self.understood_all = self.understood_all and not has_newer_fields(table, name)
        unnamed = {field: value for field, value in fields.items() if _snake_case(field) not in NAMING_OPTIONS}
        if any(is_described(options.get(_snake_case(field))) for field in unnamed):
            options["digest"] = digest_of([_raw(value) for value in unnamed.values()])
        named = tuple(value or None for field, value in fields.items() if field not in unnamed)
        decoded = Options(options, self._names.setdefault(named, len(self._names)) if named else None)
        # Vectors and strings lie outside the table's own bytes, so the key does not cover them.
        if all(value is None or isinstance(value, int | float) for value in fields.values()):
            self._known[key] = decoded
        return decoded


def _raw(value: Any) -> Any:
    return value.tobytes() if hasattr(value, "tobytes") else value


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


def flexbuffer_map(raw: bytes) -> dict[str, Any] | None:
    """None where the bytes are something else, such as a raw struct."""
    try:
        root = flexbuffers.GetRoot(raw)
        return dict(_plain_reference(root, iter(range(_MOST_VALUES)))) if root.IsMap else None
    except Exception:  # the decoder checks nothing, so foreign bytes fail in every possible way
        return None


def flex_op_attributes(raw: bytes) -> dict[str, Any] | None:
    """From its name and a serialized NodeDef. Integers and booleans are shown, and all go into a digest."""
    try:
        node = bytes(flexbuffers.GetRoot(raw).AsVector[1].AsStringBytes)
    except Exception:  # as above
        return None
    attributes: dict[str, Any] = {}
    entries = sorted(wire.fields(node, _NODE_ATTRIBUTE))
    for entry in entries:
        name, value = decode_name(wire.first(entry, 1)), wire.first(entry, 2)
        if (number := wire.integer(value, _ATTRIBUTE_INTEGER)) is not None:
            attributes[name] = number
        elif (flag := wire.integer(value, _ATTRIBUTE_BOOLEAN)) is not None:
            attributes[name] = bool(flag)
    return dict(sorted(attributes.items())) | {"digest": digest_of((wire.first(node, _NODE_OP), entries))}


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
