"""Attribute values as plain data that is safe to publish."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from reportgen import limits
from reportgen.core.extent import CHUNK_BYTES
from reportgen.core.model import DTYPE_BITS, SMALL_ELEMENTS, Shape, Weights, elements
from reportgen.core.text import shape_text
from reportgen.core.weights import decode_values, joined_texts, summarize
from reportgen.formats.graphdef.read.runtime import DataType

REFERENCE = 100
"""Added to a type's number for a reference to it."""

_SPELLINGS = {"float": "float32", "double": "float64", "half": "float16"}
_DTYPES = {code: _SPELLINGS.get(name[3:].lower(), name[3:].lower()) for name, code in DataType.items()}
_DTYPES[0] = "unknown"
_LONGEST_LIST = 32
_VALUES_PER_CHUNK = 1 << 16
_MOST_CHANNELS = 8192  # a vector may be a per-channel quantization range
# Other strings may hold paths, messages or vocabulary.
_KEYWORD_ATTRIBUTES = re.compile(r"padding|equation|method|direction|fused_ops|align|(\w+_)?(format|mode)|\w+_type")
_KEYWORD = re.compile(rb"[\w,.>\- ]{0,60}")
_VALUE_FIELDS = ("float_val", "double_val", "int_val", "int64_val", "bool_val", "half_val", "uint32_val", "uint64_val")


def dtype_name(code: int) -> str:
    return _DTYPES.get(code % REFERENCE if code > 0 else code) or f"type_{code}"


def dtype_code(name: str) -> int:
    return next(int(code) for code, known in _DTYPES.items() if known == name)


def filled_tensor(value: Any, code: int, shape: Shape) -> dict[str, Any]:
    """The fields of a TensorProto that holds this value, repeated to fill the shape."""
    dtype, sizes = dtype_name(code), np.shape(value) if shape is None else [size or 0 for size in shape]
    # numpy has no bfloat16, which is the upper half of a float32.
    values = np.full(sizes, value, "float32" if dtype == "bfloat16" else dtype.removeprefix("q"))
    content = (values.view(np.uint32) >> 16).astype(np.uint16) if dtype == "bfloat16" else values
    return {
        "dtype": code,
        "tensor_shape": {"dim": [{"size": size} for size in sizes]},
        "tensor_content": content.tobytes(),
    }


def read_shape(proto: Any) -> Shape:
    if proto.unknown_rank:
        return None
    limits.check(len(proto.dim), limits.RANK, "dimensions in one tensor")
    return [None if dim.size < 0 else dim.size for dim in proto.dim]


def plain_value(name: str, attribute: Any) -> Any:
    kind = attribute.WhichOneof("value")
    if kind != "list":
        return None if kind is None else _plain_item(name, kind, getattr(attribute, kind))
    for field, items in attribute.list.ListFields():
        if len(items) > _LONGEST_LIST:
            return f"<{len(items):,} values>"
        return [_plain_item(name, field.name, item) for item in items]
    return []


def _plain_item(name: str, kind: str, item: Any) -> Any:
    match kind:
        case "s":
            shown = not item or (_KEYWORD_ATTRIBUTES.fullmatch(name) and _KEYWORD.fullmatch(item))
            return item.decode() if shown else "<text>"
        case "type":
            return dtype_name(item)
        case "shape":
            return read_shape(item)
        case "tensor":
            return f"<{dtype_name(item.dtype)} {shape_text(read_shape(item.tensor_shape))}>"
        case "func":
            return item.name
    return item


def read_constant(proto: Any) -> tuple[Weights, list[Any] | None]:
    """A Const's statistics, and its values if they are few. Values left to be filled in are never expanded."""
    dtype, count = dtype_name(proto.dtype), elements(read_shape(proto.tensor_shape)) or 0
    raw, repeats = proto.tensor_content, 0
    chunks: Iterable[bytes]
    if not raw and (dtype in ("variant", "resource") or proto.float8_val):
        return summarize([proto.SerializeToString(deterministic=True)], "unknown"), None
    if raw or dtype not in DTYPE_BITS or dtype.startswith("complex"):
        raw = raw or joined_texts(proto.string_val) or np.array([*proto.scomplex_val, *proto.dcomplex_val]).tobytes()
        chunks = (raw[start : start + CHUNK_BYTES] for start in range(0, len(raw), CHUNK_BYTES))
    else:
        listed = next((values for field in _VALUE_FIELDS if (values := getattr(proto, field))), [0])
        given = min(len(listed), count)
        repeats = count - given
        starts = range(0, given, _VALUES_PER_CHUNK)
        chunks = (_packed(listed[start : min(start + _VALUES_PER_CHUNK, given)], dtype) for start in starts)
    if count > (_MOST_CHANNELS if len(proto.tensor_shape.dim) == 1 else SMALL_ELEMENTS):
        return summarize(chunks, dtype, repeats), None
    whole = b"".join(chunks)
    values = decode_values(whole, dtype)
    few = None if values is None else values[:count].tolist() + values[-1:].tolist() * repeats
    return summarize([whole], dtype, repeats), few


def _packed(values: Sequence[float], dtype: str) -> bytes:
    """As `tensor_content` would hold them. half_val has bit patterns."""
    stored_as = "uint16" if dtype in ("float16", "bfloat16") else dtype.removeprefix("q")
    with np.errstate(all="ignore"):
        return np.array(values).astype(stored_as if hasattr(np, stored_as) else "uint8").tobytes()
