"""What each box of a drawing says, and how big that makes it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from reportgen.core.model import OMITTED
from reportgen.core.ops import SETTING_ROLES
from reportgen.core.text import compact_shape, plural, printable, shorten, value_text
from reportgen.core.topology import Wiring
from reportgen.draw.families import main_op
from reportgen.draw.groups import Group
from reportgen.draw.picture.lettering import TEXT_SIZE, width_of
from reportgen.draw.picture.wording import figures

BoxKind = Literal["node", "group", "input", "output"]
HEADER_HEIGHT = 22
LINE_HEIGHT = 14
ACTIVATION_HEIGHT = 18
SMALLEST_WIDTH = 80
FONT_SIZE = 11
_BOLDER = 1.1
_PADDING = 20
_SIGN_WIDTH = 16
_WIDTH_STEP = 8
_LONGEST_TEXT = 30
_LONGEST_TITLE = 48
_MOST_OPERANDS = 5
_MOST_CALLS = 3


class Face(NamedTuple):
    """What a box says besides its name. Many boxes share one."""

    kind: BoxKind
    title: str
    lines: tuple[str, ...]
    activation: str = ""


class Box(NamedTuple):
    face: Face
    item: int
    """A node, a tensor or a level, by its kind."""
    name: str
    width: int
    height: int


def text_width(text: str) -> float:
    return width_of(text) * FONT_SIZE / TEXT_SIZE


@lru_cache(maxsize=4096)
def _face_width(face: Face) -> float:
    title = text_width(face.title) * _BOLDER + (_SIGN_WIDTH if face.kind == "group" else 0)
    return max(title, text_width(face.activation), *map(text_width, face.lines), SMALLEST_WIDTH - _PADDING)


def make_box(face: Face, item: int, name: str = "") -> Box:
    width = max(_face_width(face), text_width(name) * _BOLDER) + _PADDING
    rows = len(face.lines) + 1 if name else len(face.lines)
    height = HEADER_HEIGHT + (rows * LINE_HEIGHT + 5 if rows else 0) + (ACTIVATION_HEIGHT if face.activation else 0)
    return Box(face, item, name, round(width / _WIDTH_STEP) * _WIDTH_STEP, height)


def header_width(box: Box) -> int:
    """Of an open group, whose name stands beside its title."""
    return round(text_width(f"{box.face.title}   {box.name}") * _BOLDER) + _SIGN_WIDTH + _PADDING


@lru_cache(maxsize=4096)
def label(text: str) -> str:
    return shorten(printable(text[-4 * _LONGEST_TEXT :]), _LONGEST_TEXT)


def fed_tensors(wiring: Wiring) -> list[int]:
    """The inputs that get a box. A function also takes its weights, which are lines in the ops that use them."""
    return [
        tensor
        for tensor in dict.fromkeys(wiring.graph.inputs)
        if wiring.producer[tensor] is None and wiring.tensors[tensor].kind not in ("variable", "constant")
    ]


class Faces:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._fed = set(fed_tensors(wiring))
        self._known: dict[Face, Face] = {}

    def node(self, index: int) -> Face:
        node = self._wiring.nodes[index]
        lines = [line for at, tensor in enumerate(node.inputs) if (line := self._operand(node.role(at), tensor))]
        if len(lines) > _MOST_OPERANDS:
            lines[_MOST_OPERANDS - 1 :] = [f"and {len(lines) - _MOST_OPERANDS + 1} more"]
        if node.calls:
            lines += [f"calls {label(call.role)}" for call in node.calls[:_MOST_CALLS]]
        face = Face("node", label(node.op), tuple(lines), label(node.activation) if node.activation else "")
        return self._known.setdefault(face, face)

    def _operand(self, role: str, index: int) -> str | None:
        """A line for each input that no edge shows."""
        if index == OMITTED:
            return None
        producer = self._wiring.producer[index]
        has_edge = index in self._fed if producer is None else self._wiring.nodes[producer].folded_into is None
        if has_edge:
            return None
        tensor = self._wiring.tensors[index]
        if tensor.kind == "missing":
            return label(f"{role} missing")
        if (
            role in SETTING_ROLES
            and tensor.value is not None
            and len(text := f"{role} = {value_text(tensor.value)}") <= _LONGEST_TEXT
        ):
            return printable(text)
        return label(f"{role} {compact_shape(tensor.shape)}")

    def end(self, kind: BoxKind, index: int) -> Face:
        tensor = self._wiring.tensors[index]
        line = label(f"{tensor.dtype} {compact_shape(tensor.real_shape)}")
        return Face(kind, label(tensor.name or f"tensor {index}"), (line,))

    def group(self, group: Group) -> Face:
        nodes = self._wiring.nodes
        op = nodes[main_op(self._wiring.graph, group.nodes)].op
        count = sum(1 for index in group.nodes if nodes[index].op == op)
        ops = f"{count:,} {label(op)}"
        lines = [ops if count == len(group.nodes) else f"{plural(len(group.nodes), 'op')}, with {ops}"]
        if group.block and (words := figures(group.block)):
            lines.append(" · ".join(words))
        return Face("group", printable(shorten(group.title, _LONGEST_TITLE)), tuple(lines))

    def edge(self, tensors: Sequence[int]) -> str:
        if len(tensors) > 1:
            return plural(len(tensors), "tensor")
        shape = self._wiring.tensors[tensors[0]].real_shape
        return "" if shape is None else label(compact_shape(shape))
