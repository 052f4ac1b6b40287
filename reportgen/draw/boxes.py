"""What each box of a drawing says, and how big that makes it."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from reportgen.core.model import OMITTED, Tensor, is_float
from reportgen.core.ops import SETTING_ROLES, family
from reportgen.core.text import compact_shape, plural, printable, shorten, value_text
from reportgen.core.topology import Wiring
from reportgen.draw.grouping import Group

HEADER_HEIGHT = 22
LINE_HEIGHT = 15
HEAT_LEVELS = 5
_PADDING = 14
_WIDTH_STEP = 8  # so that names of about the same length give the same layout
_LONGEST_TEXT = 30
_MOST_OPERANDS = 5


@dataclass(slots=True)
class Box:
    kind: str
    """node, group, input, output or stub."""
    target: str
    """The address that a click leads to."""
    title: str
    tooltip: str
    lines: list[str] = field(default_factory=list)
    family: str = "data"
    activation: str | None = None
    number_type: str = "other"
    macs_level: int = 0
    bytes_level: int = 0
    change: str | None = None
    is_start: bool = False

    def size(self) -> tuple[int, int]:
        widths = [text_width(self.title) * 1.12, *map(text_width, self.lines), text_width(self.activation or "") * 1.12]
        body = len(self.lines) * LINE_HEIGHT + 5 if self.lines else 0
        width = math.ceil((max(widths) + _PADDING) / _WIDTH_STEP) * _WIDTH_STEP
        return max(width, 56), HEADER_HEIGHT + body + (LINE_HEIGHT + 3 if self.activation else 0)


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    """An estimate for 11px sans-serif. Measuring would make the layout depend on the installed fonts."""
    return sum(11 if ord(char) > 0x2E7F else 7.7 if char.isupper() else 6.2 for char in text)


def _label(text: str) -> str:
    return shorten(printable(text[-4 * _LONGEST_TEXT :]), _LONGEST_TEXT)


def number_type(tensor: Tensor) -> str:
    if is_float(tensor.dtype):
        return "float"
    if tensor.dtype.endswith(("int8", "int4")):
        return "int8"
    return "int16" if tensor.dtype.endswith("int16") else "other"


class BoxMaker:
    def __init__(self, wiring: Wiring, graph_index: int, show_names: bool, changes: Mapping[int, str]) -> None:
        self._wiring = wiring
        self._graph_index = graph_index
        self._show_names = show_names
        self._changes = changes
        self._inputs = set(wiring.graph.inputs)
        self._bytes = [sum(wiring.tensors[tensor].bytes or 0 for tensor in node.outputs) for node in wiring.nodes]
        self._most_macs = max((node.macs or 0 for node in wiring.nodes), default=0)
        self._most_bytes = max(
            (size for size, node in zip(self._bytes, wiring.nodes, strict=True) if node.folded_into is None), default=0
        )

    def node(self, index: int) -> Box:
        node = self._wiring.nodes[index]
        lines = [_label(node.name)] if self._show_names else []
        operands = [
            line for position, tensor in enumerate(node.inputs) if (line := self._operand(node.role(position), tensor))
        ]
        if len(operands) > _MOST_OPERANDS:
            operands[_MOST_OPERANDS - 1 :] = [f"and {len(operands) - _MOST_OPERANDS + 1} more"]
        return Box(
            "node",
            f"node-{self._graph_index}-{index}",
            _label(node.op),
            node.name,
            lines + operands + [f"calls {_label(call.role)}" for call in node.calls[:3]],
            family(node.op, node.origin),
            node.activation,
            number_type(self._wiring.tensors[node.outputs[0]]) if node.outputs else "other",
            _level(node.macs or 0, self._most_macs),
            _level(self._bytes[index], self._most_bytes),
            self._changes.get(index),
            not self._inputs.isdisjoint(node.outputs),
        )

    def _operand(self, role: str, index: int) -> str | None:
        """A line for each input that no edge shows."""
        if index == OMITTED:
            return None
        tensor, producer = self._wiring.tensors[index], self._wiring.producer[index]
        has_edge = tensor.kind == "input" if producer is None else self._wiring.nodes[producer].folded_into is None
        if has_edge:
            return None
        if tensor.kind == "missing":
            return _label(f"{role} missing")
        if (
            role in SETTING_ROLES
            and tensor.value is not None
            and len(text := f"{role} = {value_text(tensor.value)}") <= _LONGEST_TEXT
        ):
            return printable(text)
        return _label(f"{role} {compact_shape(tensor.shape)}")

    def port(self, kind: str, index: int) -> Box:
        tensor = self._wiring.tensors[index]
        return Box(
            kind,
            f"tensor-{self._graph_index}-{index}",
            _label(tensor.name or f"tensor {index}"),
            tensor.name,
            [_label(f"{tensor.dtype} {compact_shape(tensor.shape)}")],
            number_type=number_type(tensor),
            is_start=kind == "input",
        )

    def group(self, group: Group, view: int) -> Box:
        nodes = [self._wiring.nodes[index] for index in group.nodes]
        commonest = Counter(node.op for node in nodes if family(node.op) in ("convolution", "dense")) or Counter(
            node.op for node in nodes
        )
        op, count = commonest.most_common(1)[0]
        types = {number_type(self._wiring.tensors[tensor]) for node in nodes for tensor in node.outputs[:1]}
        return Box(
            "group",
            f"view-{view}",
            _label(group.title),
            group.title,
            [plural(len(nodes), "node"), _label(f"{count:,} {op}")],
            "machinery" if group.is_machinery else "group",
            None,
            next((kind for kind in ("float", "int16", "int8") if kind in types), "other"),
            _level(max(node.macs or 0 for node in nodes), self._most_macs),
            _level(max(self._bytes[index] for index in group.nodes), self._most_bytes),
            "changed" if any(index in self._changes for index in group.nodes) else None,
            not group.is_machinery and any(not self._inputs.isdisjoint(node.outputs) for node in nodes),
        )

    def outside(self, direction: str, index: int) -> Box:
        node = self._wiring.nodes[index]
        return stub(direction, node.name, f"node-{self._graph_index}-{index}")


def stub(direction: str, name: str, target: str) -> Box:
    """Stands for the far end of an edge that is not drawn whole."""
    return Box("stub", target, f"{direction} {shorten(_label(name), 18)}", name)


def _level(amount: int, most: int) -> int:
    """Each level down is a quarter of the one above."""
    if amount <= 0:
        return 0
    return max(HEAT_LEVELS - 1 - (max(most // amount, 1).bit_length() - 1) // 2, 1)
