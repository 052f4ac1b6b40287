"""NodeDefs and FunctionDefs as `Graph`s, from the protos alone, so that a graph TensorFlow refuses still has one."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from reportgen import limits
from reportgen.core.model import Call, Graph, Model, Node, Shape, Tensor, TensorKind
from reportgen.formats.graphdef.read.attributes import dtype_name, read_shape
from reportgen.formats.graphdef.read.kinds import VARIABLE_OPS, Kinds, NodeKind


class Body:
    """A graph, with what TensorFlow needs to infer its shapes."""

    def __init__(self, name: str) -> None:
        self.graph = Graph(name, [], [], [], [])
        self.kinds: list[NodeKind] = []
        self.types: list[int] = []
        self.sources: list[tuple[int, int] | None] = []
        """For each tensor, its node and port."""
        self.node_indices: dict[str, int] = {}
        self.loose: dict[str, int] = {}
        """Tensors that no node produces: a function's arguments, and dangling inputs."""

    def add_tensor(
        self, name: str, code: int, shape: Shape, kind: TensorKind, source: tuple[int, int] | None
    ) -> Tensor:
        tensor = Tensor(name, len(self.types), dtype_name(code), shape, None, None, kind)
        self.graph.tensors.append(tensor)
        self.types.append(code)
        self.sources.append(source)
        return tensor

    def add_output(self, index: int, code: int) -> Tensor:
        node, stored = self.graph.nodes[index], self.kinds[index].stored_shapes
        port = len(node.outputs)
        name = f"{node.name}:{port}" if port else node.name
        tensor = self.add_tensor(
            name, code, stored[port] if port < len(stored) else None, "intermediate", (index, port)
        )
        node.outputs.append(tensor.index)
        return tensor

    def behind_identity(self, tensor: int) -> int:
        """The tensor itself, or the one that it copies. A function returns each result through an Identity."""
        source = self.sources[tensor]
        node = self.graph.nodes[source[0]] if source else None
        return node.inputs[0] if node and node.op == "Identity" and node.inputs else tensor

    def resolve(self, reference: str, expected_type: int = 0) -> int:
        """Takes `node`, `node:1`, a function's `node:output_name:1` or its argument's name."""
        if reference in self.loose:
            return self.loose[reference]
        name, *parts = reference.split(":")
        index = self.node_indices.get(name)
        if index is not None:
            kind, outputs = self.kinds[index], self.graph.nodes[index].outputs
            port = int(parts[-1]) if parts and parts[-1].isdecimal() and len(parts[-1]) < 7 else 0
            if parts and not parts[0].isdecimal():
                port += kind.first_ports.get(parts[0], 0)
            if not kind.known and port < limits.UNKNOWN_OP_OUTPUTS:
                while len(outputs) <= port:
                    self.add_output(index, 0)
                if not self.types[outputs[port]]:  # only its consumers can tell
                    self.types[outputs[port]] = expected_type
                    self.graph.tensors[outputs[port]].dtype = dtype_name(expected_type)
            if port < len(outputs):
                return outputs[port]
        self.loose[reference] = self.add_tensor(reference, expected_type, None, "missing", None).index
        return self.loose[reference]


class BodyBuilder:
    def __init__(self, graph_def: Any, model: Model) -> None:
        functions = {function.signature.name: function for function in graph_def.library.function}
        limits.check(len(functions), limits.GRAPHS, "functions")
        node_count = len(graph_def.node) + sum(len(function.node_def) for function in functions.values())
        limits.check(node_count, limits.NODES, "nodes")
        self._graph_def = graph_def
        self._model = model
        # Libraries are stored in no fixed order.
        self._functions = dict(sorted(functions.items()))
        self._function_indices = {name: index for index, name in enumerate(self._functions, start=1)}
        self._kinds = Kinds(functions, graph_def.versions.producer)
        self._storage = itertools.count()
        self._tensor_count = 0

    def build(self) -> list[Body]:
        main = Body("main")
        self._add_nodes(main, self._graph_def.node)
        return [main, *(self._function(name, function) for name, function in self._functions.items())]

    def _function(self, name: str, function: Any) -> Body:
        body = Body(name)
        shapes = function.attr["_input_shapes"].list.shape
        for position, argument in enumerate(function.signature.input_arg):
            stored = function.arg_attr[position].attr["_output_shapes"].list.shape or shapes[position : position + 1]
            tensor = body.add_tensor(
                argument.name, argument.type, read_shape(stored[0]) if stored else None, "input", None
            )
            body.loose[argument.name] = tensor.index
            body.graph.inputs.append(tensor.index)
        self._add_nodes(body, function.node_def)
        for argument in function.signature.output_arg:
            tensor = body.graph.tensors[body.resolve(function.ret.get(argument.name, argument.name), argument.type)]
            body.graph.outputs.append(tensor.index)
            if tensor.kind == "intermediate":
                tensor.kind = "output"
        return body

    def _add_nodes(self, body: Body, node_defs: Iterable[Any]) -> None:
        references = []
        for index, node_def in enumerate(node_defs):
            name = node_def.name
            references.append(node_def.input[:])
            self._add_node(body, index, name, self._kinds.of(node_def))
        for node, kind, names in zip(body.graph.nodes, body.kinds, references, strict=True):
            expected = iter(kind.input_types)
            for name in names:
                if not name.startswith("^"):
                    node.inputs.append(body.resolve(name, next(expected, 0)))
                elif name[1:] in body.node_indices:
                    node.control_inputs.append(body.node_indices[name[1:]])
                else:
                    body.resolve(name[1:])
        for index, node in enumerate(body.graph.nodes):
            if node.op.startswith("QueueDequeue") and node.inputs:
                _take_queue_shapes(body, index)

    def _add_node(self, body: Body, index: int, name: str, kind: NodeKind) -> None:
        node = Node(
            name, kind.op, [], [], kind.roles, options=kind.options, origin="builtin" if kind.known else "custom"
        )
        node.shares = kind.shares
        if kind.functions:
            indices = self._function_indices
            node.calls = [Call(role, indices[function]) for role, function in kind.functions if function in indices]
        body.graph.nodes.append(node)
        body.kinds.append(kind)
        body.node_indices.setdefault(name, index)
        self._tensor_count += len(kind.output_types)
        limits.check(self._tensor_count, limits.TENSORS, "tensors")
        for code in kind.output_types if kind.known else [0]:  # an unknown op surely has one
            tensor = body.add_output(index, code)
            if kind.weights:
                tensor.kind, tensor.weights, tensor.storage = "constant", kind.weights, next(self._storage)
                if kind.values is not None:
                    self._model.small_constants[tensor.storage] = kind.values
            elif kind.op in VARIABLE_OPS:
                # Shown as the value that it holds rather than as a handle.
                tensor.kind, tensor.storage = "variable", next(self._storage)
                tensor.dtype = str(kind.options.get("dtype", tensor.dtype))


def _take_queue_shapes(body: Body, index: int) -> None:
    """A queue records the shapes of its elements, but TensorFlow's inference does not pass them on."""
    node = body.graph.nodes[index]
    source = body.sources[body.behind_identity(node.inputs[0])]
    shapes = body.graph.nodes[source[0]].options.get("shapes") if source else None
    if isinstance(shapes, list) and len(shapes) == len(node.outputs):
        batch = [None] if "Many" in node.op or "UpTo" in node.op else []
        for output, shape in zip(node.outputs, shapes, strict=True):
            if body.graph.tensors[output].shape is None and isinstance(shape, list):
                body.graph.tensors[output].shape = [*batch, *shape]
        body.kinds[index] = replace(body.kinds[index], for_inference=None)
