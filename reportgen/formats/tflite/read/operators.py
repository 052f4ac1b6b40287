"""A subgraph's operators."""

from functools import cache
from typing import Any, Literal, NamedTuple

from reportgen.core.digest import DIGEST_LENGTH, is_described
from reportgen.core.extent import Extent
from reportgen.core.flat import Table
from reportgen.core.model import OMITTED, Call, Node, Tensor
from reportgen.errors import damaged
from reportgen.formats.tflite.read.options import (
    LARGEST_DECODED,
    OptionReader,
    Options,
    flex_op_attributes,
    flexbuffer_map,
    opaque,
)
from reportgen.formats.tflite.read.roles import ROLES
from reportgen.formats.tflite.read.schema import OP_NAMES, ModelField, OpcodeField, OperatorField, has_newer_fields
from reportgen.formats.tflite.read.tensors import check_indices

_SUBGRAPH_LISTS = {"branch_subgraph_indices": "branch", "called_computations": "computation", "subgraph": "body"}
_NONE: list[int] = []


class _Opcode(NamedTuple):
    name: str
    version: int
    origin: Literal["builtin", "custom", "flex"]


class _Settings(NamedTuple):
    options: dict[str, Any]
    calls: list[Call]
    activation: str | None
    shares: int | None


@cache
def _roles(op: str, count: int) -> list[str]:
    return ROLES.get(op, [])[:count]


def _read_opcode(table: Table) -> _Opcode:
    # Old files set only the first field and some tools only the second; the unset one reads 0, which is ADD.
    code = max(table.scalar(OpcodeField.OLD_CODE, "b"), table.scalar(OpcodeField.CODE, "i"))
    name = OP_NAMES.get(code, f"BUILTIN_{code}")
    version = table.scalar(OpcodeField.VERSION, "i", default=1)
    if name != "CUSTOM":
        return _Opcode(name, version, "builtin")
    name = table.text(OpcodeField.CUSTOM_NAME) or name
    return _Opcode(name, version, "flex" if name.startswith("Flex") else "custom")


class OperatorReader:
    def __init__(self, root: Table, extent: Extent) -> None:
        self._root = root
        self._extent = extent
        self._bytecode_digests: dict[tuple[int, int], str] = {}
        self._opcodes = [_read_opcode(table) for table in root.tables(ModelField.OPERATOR_CODES)]
        self._subgraph_count = root.count(ModelField.SUBGRAPHS)
        self._options = OptionReader()
        self._settings: dict[int, tuple[Options, _Settings]] = {}
        """By the id of the options, which are kept so that it stays theirs."""
        self._understood_all = True
        self.custom_option_bytes = 0

    @property
    def understood_all(self) -> bool:
        return self._understood_all and self._options.understood_all

    def read(self, table: Table, index: int, tensors: list[Tensor]) -> Node:
        code = table.scalar(OperatorField.OPCODE, "I")
        if code >= len(self._opcodes):
            raise damaged(f"op {index} refers to opcode {code} of {len(self._opcodes)}")
        op, version, origin = self._opcodes[code]
        owner = f"op {index} ({op})"
        inputs = check_indices(table.numbers(OperatorField.INPUTS, "i"), len(tensors), owner, OMITTED)
        outputs = check_indices(table.numbers(OperatorField.OUTPUTS, "i"), len(tensors), owner, OMITTED)
        if OMITTED in outputs or has_newer_fields(table, "Operator"):
            self._understood_all = False
            outputs = [output for output in outputs if output != OMITTED]
        if origin == "builtin":
            settings = self._builtin_settings(self._options.builtin(table), owner)
        else:
            settings = _Settings(self._custom_options(table, origin, owner), [], None, None)
        intermediates = table.numbers(OperatorField.INTERMEDIATES, "i")
        return Node(
            # Operators have no names. People know them by their first output's.
            name=(outputs and tensors[outputs[0]].name) or f"{op}_{index}",
            op=op,
            inputs=inputs,
            outputs=outputs,
            roles=_roles(op, len(inputs)),
            control_inputs=_NONE,
            options=settings.options,
            calls=settings.calls,
            version=version,
            activation=settings.activation,
            origin=origin,
            shares=settings.shares,
            intermediates=[at for at in intermediates if 0 <= at < len(tensors)] if intermediates else _NONE,
        )

    def _builtin_settings(self, decoded: Options, owner: str) -> _Settings:
        """Ops with equal options share them, as a graph's nodes do."""
        if id(decoded) not in self._settings:
            options = dict(decoded.values)
            activation = str(options.pop("fused_activation_function", "NONE"))
            calls = self._calls(options, owner)
            settings = _Settings(options, calls, None if activation == "NONE" else activation, decoded.shares)
            self._settings[id(decoded)] = decoded, settings
        return self._settings[id(decoded)][1]

    def _custom_options(self, table: Table, origin: str, owner: str) -> dict[str, Any]:
        start, size = table.span(OperatorField.CUSTOM_OPTIONS)
        if (large_start := table.scalar(OperatorField.LARGE_OFFSET, "Q")) > 1:
            start, size = large_start, table.scalar(OperatorField.LARGE_SIZE, "Q")
        if not size:
            return {}
        extent = self._extent.part(start, size, f"the options of {owner}")
        self.custom_option_bytes += size
        decode = flex_op_attributes if origin == "flex" else flexbuffer_map
        decoded = decode(extent.read()) if size <= LARGEST_DECODED else None
        options = {"custom_options": opaque(size)} if decoded is None else decoded
        if is_described(options):
            # What is left out may be a whole precompiled network, and a diff must see that change.
            table.buffer.spend(size)
            options["digest"] = extent.sha256()[:DIGEST_LENGTH]
        if bytecode := self._bytecode_digest(options, owner):
            options["digest"] = bytecode + options.get("digest", "")
        return options

    def _bytecode_digest(self, options: dict[str, Any], owner: str) -> str | None:
        """A network compiled for an NPU lies behind the flatbuffer."""
        start, size = options.get("bytecode_offset"), options.get("bytecode_size")
        if not (isinstance(start, int) and isinstance(size, int) and 0 <= start < start + size <= self._extent.size):
            return None
        if (start, size) not in self._bytecode_digests:
            self._root.buffer.spend(size)
            self._bytecode_digests[start, size] = self._extent.part(start, size, owner).sha256()[:DIGEST_LENGTH]
        return self._bytecode_digests[start, size]

    def _calls(self, options: dict[str, Any], owner: str) -> list[Call]:
        calls = []
        for field in [field for field in options if field.endswith("_subgraph_index") or field in _SUBGRAPH_LISTS]:
            role = _SUBGRAPH_LISTS.get(field) or field.removesuffix("_subgraph_index")
            targets = options.pop(field)
            for target in targets if isinstance(targets, list) else [targets]:
                if not isinstance(target, int) or not 0 <= target < self._subgraph_count:
                    raise damaged(f"{owner} calls subgraph {target} of {self._subgraph_count}")
                calls.append(Call(role, target))
        return calls
