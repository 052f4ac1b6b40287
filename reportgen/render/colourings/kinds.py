"""Colour by kind of op, and by type of result."""

from collections.abc import Sequence
from functools import cache

from reportgen.core.model import Tensor, is_float
from reportgen.core.record.report import Report
from reportgen.draw.families import FAMILY_COLOURS, main_family
from reportgen.render.colourings.base import GREY, Colouring, Mark, Swatch

_TYPES = [
    Swatch("other", GREY),
    Swatch("8 bits or fewer", "#2f5fb3"),
    Swatch("int16", "#1c7180"),
    Swatch("float", "#c2410c"),
]
_OTHER, _NARROW, _INT16, _FLOAT = map(Mark, range(len(_TYPES)))


def by_op(report: Report) -> list[Colouring]:
    marks = {family: Mark(position) for position, family in enumerate(FAMILY_COLOURS)}
    legend = [Swatch(*pair) for pair in FAMILY_COLOURS.items()]
    return [Colouring("op", "op", legend, lambda graph, nodes: marks[main_family(report.graphs[graph], nodes)])]


@cache
def _type_mark(dtype: str) -> Mark:
    if is_float(dtype):
        return _FLOAT
    if dtype.endswith(("int8", "int4", "int2")):
        return _NARROW
    return _INT16 if dtype.endswith("int16") else _OTHER


def by_type(report: Report) -> list[Colouring]:
    def mark(index: int, nodes: Sequence[int]) -> Mark:
        graph = report.graphs[index]
        widest = _OTHER
        for at in nodes:
            node = graph.nodes[at]
            if node.outputs and node.folded_into is None:
                widest = max(widest, _type_mark(graph.tensors[node.outputs[0]].dtype))
        return widest

    def mark_end(tensor: Tensor) -> Mark:
        return _type_mark(tensor.dtype)

    note = "The type of each op's first output. A group counts as float if any of its ops is."
    return [Colouring("type", "data type", _TYPES, mark, note, mark_end)]
