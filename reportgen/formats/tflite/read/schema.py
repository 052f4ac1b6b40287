"""Names from LiteRT's bindings, and field positions of the tables that are read directly."""

from functools import cache
from types import SimpleNamespace
from typing import Any

from ai_edge_litert import schema_py_generated

from reportgen.core.flat import Table

bindings: Any = schema_py_generated


def enum_names(enum: str) -> dict[int, str]:
    return {value: name for name, value in vars(getattr(bindings, enum)).items() if not name.startswith("_")}


OP_NAMES = enum_names("BuiltinOperator")
_DTYPES = {code: name.lower() for code, name in enum_names("TensorType").items()}


def dtype_name(code: int) -> str:
    return _DTYPES.get(code) or f"type_{code}"


@cache
def _field_count(table: str) -> int:
    """The bindings tell it only to a builder."""
    counts: list[int] = []
    getattr(bindings, f"{table}Start")(SimpleNamespace(StartObject=counts.append))
    return counts[0]


def has_newer_fields(table: Table, kind: str) -> bool:
    """Whether it sets a field that the installed schema lacks."""
    return any(table.fields[_field_count(kind) :])


class ModelField:
    VERSION, OPERATOR_CODES, SUBGRAPHS, DESCRIPTION, BUFFERS, _, METADATA, SIGNATURES, GROUPS, EXTERNAL = range(10)


class SubgraphField:
    TENSORS, INPUTS, OUTPUTS, OPERATORS, NAME = range(5)


class TensorField:
    SHAPE, TYPE, BUFFER, NAME, QUANTIZATION, IS_VARIABLE, SPARSITY, SHAPE_SIGNATURE, HAS_RANK, _, EXTERNAL = range(11)


class QuantizationField:
    SCALE, ZERO_POINT, DETAILS_TYPE, DETAILS, AXIS = range(2, 7)


class BlockField:
    SCALES, ZERO_POINTS, SIZE = range(3)


class OperatorField:
    OPCODE, INPUTS, OUTPUTS, OPTIONS_TYPE, OPTIONS, CUSTOM_OPTIONS = range(6)
    INTERMEDIATES, LARGE_OFFSET, LARGE_SIZE, OPTIONS_2_TYPE, OPTIONS_2 = range(8, 13)


class OpcodeField:
    OLD_CODE, CUSTOM_NAME, VERSION, CODE = range(4)


class BufferField:
    DATA, OFFSET, SIZE = range(3)


class ExternalField:
    ID, GROUP, OFFSET, LENGTH = range(4)


class SignatureField:
    INPUTS, OUTPUTS, KEY, _, SUBGRAPH = range(5)


class PairField:
    """Metadata entries, a signature's aliases and groups of external buffers."""

    NAME, INDEX = range(2)
