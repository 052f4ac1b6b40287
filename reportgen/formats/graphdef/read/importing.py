"""Hand part of a graph to TensorFlow, without its weights, and read back the shapes that it infers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reportgen.core.model import Shape
from reportgen.formats.graphdef.read.attributes import REFERENCE, dtype_code, filled_tensor
from reportgen.formats.graphdef.read.graphs import Body
from reportgen.formats.graphdef.read.kinds import LAST_PRODUCER_WITHOUT_SCALARS
from reportgen.formats.graphdef.read.private_api import ImportedGraph, OpError
from reportgen.formats.graphdef.read.runtime import DataType, GraphDef, NodeDef

_NODE_IN_ERROR = re.compile(r"(?:\{\{node |Node '|for ')n(\d+)")
# What follows the cause repeats the node with all its attributes, strings included.
_AFTER_CAUSE = re.compile(r" for '|; NodeDef|; Op<| from Op<|\{\{node |\n|[\"]")


class Refusal(Exception):
    def __init__(self, node: int | None, cause: str) -> None:
        self.node = node
        self.cause = cause


class InferredShapes(Mapping[int, Shape]):
    """Shapes by tensor index, fetched on demand because most trials want none."""

    def __init__(self, body: Body, graph: ImportedGraph, given: Mapping[int, Shape], nodes: Sequence[int]) -> None:
        self._body = body
        self._graph = graph
        self._given = given
        self._nodes = nodes

    def __getitem__(self, tensor: int) -> Shape:
        if tensor in self._given:
            return self._given[tensor]
        node, port = self._body.sources[tensor] or (-1, 0)
        return self._graph.shape(f"n{node}", port)

    def __iter__(self) -> Iterator[int]:
        yield from self._given
        for node in self._nodes:
            yield from (tensor for tensor in self._body.graph.nodes[node].outputs if tensor not in self._given)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Subgraph:
    """Nodes made ready once, for many trials. Each of their inputs is an output of one of them or has a stand-in.

    Nodes go by number, so that no name can make TensorFlow refuse and every error can be traced.
    """

    def __init__(self, body: Body, nodes: Sequence[int], stand_ins: Mapping[int, Shape], producer: int) -> None:
        self._body = body
        self._nodes = nodes
        self._stand_ins = stand_ins
        self._graph_def = GraphDef()
        self._graph_def.versions.producer = producer
        for index in nodes:
            inputs = [
                f"t{tensor}" if tensor in stand_ins else "n{}:{}".format(*body.sources[tensor] or ())
                for tensor in body.graph.nodes[index].inputs
            ]
            self._graph_def.node.add(name=f"n{index}", input=inputs).MergeFromString(body.kinds[index].for_inference)

    def infer(self, feeds: Mapping[int, Shape], values: Mapping[int, Any]) -> InferredShapes:
        """`feeds` replace the shapes of stand-ins. Raises Refusal."""
        shapes = {tensor: feeds.get(tensor, shape) for tensor, shape in self._stand_ins.items()}
        graph_def = GraphDef(versions=self._graph_def.versions)
        for tensor, shape in shapes.items():
            _add_stand_in(graph_def, self._body, tensor, shape, values.get(tensor))
        graph_def.MergeFrom(self._graph_def)
        return InferredShapes(self._body, _import(graph_def, self._body), shapes, self._nodes)


def _add_stand_in(graph_def: Any, body: Body, tensor: int, shape: Shape, value: Any) -> None:
    code, described = body.types[tensor] % REFERENCE, body.graph.tensors[tensor]
    node = graph_def.node.add(name=f"t{tensor}")
    if value is not None:
        node.op = "Const"
        node.MergeFrom(NodeDef(attr={"value": {"tensor": filled_tensor(value, code, shape)}}))
    else:
        old = graph_def.versions.producer <= LAST_PRODUCER_WITHOUT_SCALARS
        node.op = "PlaceholderV2" if old else "Placeholder"
        if code == DataType.Value("DT_RESOURCE") and described.kind == "variable":
            node.op, code = "VarHandleOp", dtype_code(described.dtype)
        proto = node.attr["shape"].shape
        proto.unknown_rank = shape is None
        for size in shape or ():
            proto.dim.add(size=-1 if size is None else size)
    node.attr["dtype"].type = code


def _import(graph_def: Any, body: Body) -> ImportedGraph:
    try:
        return ImportedGraph(graph_def)
    except (OpError, UnicodeDecodeError) as error:
        raise _refusal(getattr(error, "message", "An attribute is not valid"), body) from error


def _refusal(message: str, body: Body) -> Refusal:
    def real_name(match: re.Match[str]) -> str:
        things = body.graph.nodes if match[1] == "n" else body.graph.tensors
        return things[int(match[2])].name if int(match[2]) < len(things) else match[0]

    named = _NODE_IN_ERROR.search(message) or re.search(r"\bn(\d+)\b", message)
    node = int(named[1]) if named and int(named[1]) < len(body.graph.nodes) else None
    cause = _AFTER_CAUSE.split(message, maxsplit=1)[0][:200].rstrip(". ")
    return Refusal(node, re.sub(r"\b([nt])(\d+)\b", real_name, cause))
