"""A model as DOT source, for people to lay out and restyle themselves.

Nodes and clusters go by number, so a model's own text reaches only labels.
"""

from collections.abc import Iterator, Sequence

from graphviz import Digraph, escape, nohtml
from msgspec import Struct

from reportgen.core.model import Graph, Part, Tensor
from reportgen.core.ops import family
from reportgen.core.record.report import Report
from reportgen.core.text import compact_shape, plural, printable, shorten
from reportgen.core.topology import Wiring
from reportgen.draw.boxes import Face, Faces, fed_tensors, label
from reportgen.draw.naming import own_name

_LONGEST_LINE = 80
# Defaults stand once at the top, where dot's -G, -N and -E options override them.
_GRAPH_STYLE = {"compound": "true", "fontname": "Helvetica", "labelloc": "t", "ranksep": "0.3", "color": "gray60"}
_NODE_STYLE = {
    "shape": "box",
    "style": "rounded,filled",
    "colorscheme": "pastel19",
    "fontname": "Helvetica",
    "fontsize": "11",
}
_EDGE_STYLE = {"color": "gray40", "arrowsize": "0.7", "fontname": "Helvetica", "fontsize": "9"}
# Places in the colour scheme.
_FILLS = {
    "activation": "1",
    "convolution": "2",
    "pooling": "3",
    "dense": "4",
    "quantization": "5",
    "custom": "5",
    "input": "6",
    "output": "6",
    "shape": "7",
    "normalization": "8",
}
_OTHER_FILL = "9"


class _Vertex(Struct, frozen=True):
    id: str
    face: Face
    style_class: str
    part: Part = "model"


def dot_source(report: Report) -> str:
    """The main graph, and each function or subgraph in use as a cluster. It holds no control character but newlines."""
    dot = Digraph("model", graph_attr=_GRAPH_STYLE, node_attr=_NODE_STYLE, edge_attr=_EDGE_STYLE)
    used = {number: graph for number, graph in enumerate(report.graphs) if graph.used or number == 0}
    dot.attr(label=_title(report.source, len(report.graphs) - len(used)))
    entries = {}
    for number, graph in used.items():
        wiring = Wiring(graph)
        vertices = list(_vertices(wiring, number))
        if vertices:
            entries[number] = vertices[0].id
        drawn = _cluster(str(number), graph.name or f"subgraph {number}") if number else Digraph()
        _add_parts(drawn, vertices, number)
        _add_data_edges(drawn, wiring, number)
        _add_control_edges(drawn, graph, number)
        dot.subgraph(drawn)
    for number, graph in used.items():
        _add_calls(dot, graph, number, entries)
    source: str = dot.source
    return source.expandtabs(2)


def _label(*lines: str) -> str:
    """Graphviz reads backslash escapes and HTML entities inside quotes, and markup between < and >."""
    inert = [escape(printable(shorten(line, _LONGEST_LINE)).replace("&", "&amp;")) for line in lines if line]
    joined: str = nohtml(r"\n".join(inert))
    return joined


def _title(source: str, unused: int) -> str:
    if unused:
        return _label(source, f"Not drawn: {plural(unused, 'unused subgraph')}")
    return _label(source)


def _cluster(name: str, title: str) -> Digraph:
    return Digraph(f"cluster_{name}", graph_attr={"label": _label(title)})


def _id(kind: str, graph: int, index: int) -> str:
    return f"{kind}_{graph}_{index}"


def _vertices(wiring: Wiring, number: int) -> Iterator[_Vertex]:
    """Inputs come first. A constant has no vertex: it is a line in the box that reads it."""
    faces, inputs = Faces(wiring), set(wiring.graph.inputs)
    for tensor in fed_tensors(wiring):
        yield _Vertex(_id("input", number, tensor), faces.end("input", tensor), "input")
    for index, node in enumerate(wiring.nodes):
        if node.folded_into is None:
            face = faces.node(index)
            named = face._replace(lines=(label(own_name(node.name, node.op)), *face.lines))
            style_class = family(node.op, node.origin) if inputs.isdisjoint(node.outputs) else "input"
            yield _Vertex(_id("node", number, index), named, style_class, node.part)
    for tensor in dict.fromkeys(wiring.graph.outputs):
        yield _Vertex(_id("output", number, tensor), faces.end("output", tensor), "output")


def _add_parts(dot: Digraph, vertices: Sequence[_Vertex], number: int) -> None:
    """Gradients, savers and other machinery each get a cluster, which keeps them out of the model's way."""
    for part in dict.fromkeys(vertex.part for vertex in vertices):
        members = [vertex for vertex in vertices if vertex.part == part]
        if part == "model":
            _add_vertices(dot, members)
        else:
            cluster = _cluster(f"{number}_{part.replace(' ', '_')}", part)
            _add_vertices(cluster, members)
            dot.subgraph(cluster)


def _add_vertices(dot: Digraph, vertices: Sequence[_Vertex]) -> None:
    """One block for each class, so that one line restyles it."""
    blocks: dict[str, Digraph] = {}
    for vertex in vertices:
        if vertex.style_class not in blocks:
            style = {"class": vertex.style_class, "fillcolor": _FILLS.get(vertex.style_class, _OTHER_FILL)}
            blocks[vertex.style_class] = Digraph(node_attr=style)
        face = vertex.face
        blocks[vertex.style_class].node(vertex.id, _label(face.title, *face.lines, face.activation))
    for block in blocks.values():
        dot.subgraph(block)


def _add_data_edges(dot: Digraph, wiring: Wiring, number: int) -> None:
    sources = {tensor: _id("input", number, tensor) for tensor in fed_tensors(wiring)}
    for index, node in enumerate(wiring.nodes):
        if node.folded_into is None:
            sources |= dict.fromkeys(node.outputs, _id("node", number, index))

    def connect(tensor: int, target: str) -> None:
        if tensor in sources:
            dot.edge(sources[tensor], target, _shape_label(wiring.tensors[tensor]))

    for index, node in enumerate(wiring.nodes):
        if node.folded_into is None:
            for tensor in dict.fromkeys(node.inputs):
                connect(tensor, _id("node", number, index))
    for tensor in dict.fromkeys(wiring.graph.outputs):
        connect(tensor, _id("output", number, tensor))


def _shape_label(tensor: Tensor) -> str | None:
    return None if tensor.real_shape is None else _label(compact_shape(tensor.real_shape))


def _add_control_edges(dot: Digraph, graph: Graph, number: int) -> None:
    for index, node in enumerate(graph.nodes):
        for other in node.control_inputs:
            if node.folded_into is None and graph.nodes[other].folded_into is None:
                dot.edge(_id("node", number, other), _id("node", number, index), style="dotted")


def _add_calls(dot: Digraph, graph: Graph, number: int, entries: dict[int, str]) -> None:
    for index, node in enumerate(graph.nodes):
        for call in node.calls:
            if call.graph in entries:
                # An edge can end at a cluster's border only from outside it, and the main graph has none.
                border = None if call.graph in (0, number) else f"cluster_{call.graph}"
                dot.edge(
                    _id("node", number, index), entries[call.graph], _label(call.role), style="dashed", lhead=border
                )
