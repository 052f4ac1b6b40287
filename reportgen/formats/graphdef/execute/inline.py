"""A graph with its calls replaced by the functions' own nodes, so that what happens inside them can be seen."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from reportgen import limits
from reportgen.core.model import Graph, Node, NodeAddress
from reportgen.formats.graphdef.read.kinds import CALL_OPS
from reportgen.formats.graphdef.read.runtime import NodeDef


class Inlined:
    """The main graph keeps its indices and names. What is inlined follows, named after its call."""

    def __init__(self, graphs: Sequence[Graph], graph_def: Any, calls: Iterable[int]) -> None:
        """`calls` are the nodes of the main graph that may be opened."""
        self._graphs = graphs
        self._functions = {function.signature.name: function for function in graph_def.library.function}
        self.graph = replace(graphs[0], nodes=list(graphs[0].nodes), tensors=list(graphs[0].tensors))
        self.definitions: list[Any] = list(graph_def.node)
        """For each node, a NodeDef with its op and attributes."""
        self.addresses: list[NodeAddress] = [(0, index) for index in range(len(self.definitions))]
        self._names = {node.name for node in self.graph.nodes}
        pending = sorted(calls)
        while pending:
            if self._can_open(self.graph.nodes[index := pending.pop()]):
                pending += self._open(index)

    def unused_name(self, name: str) -> str:
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name

    def _can_open(self, call: Node) -> bool:
        if len(call.calls) != 1 or not (call.op in CALL_OPS or call.op in self._functions):
            return False
        body = self._graphs[call.calls[0].graph]
        is_generic = bool(self._functions[body.name].signature.attr)
        has_branches = any(node.op.endswith(("Switch", "Enter")) for node in body.nodes)
        fits = (len(body.inputs), len(body.outputs)) == (len(call.inputs), len(call.outputs))
        return fits and not is_generic and not has_branches

    def _open(self, index: int) -> range:
        """Returns the new nodes."""
        nodes, call = self.graph.nodes, self.graph.nodes[index]
        number = call.calls[0].graph
        body, first = self._graphs[number], len(nodes)
        function = self._functions[body.name]
        limits.check(first + len(body.nodes), limits.NODES, "nodes once its functions are inlined")
        moved = self._copy_tensors(body, call)
        for position, node in enumerate(body.nodes):
            inlined = replace(
                node,
                name=self.unused_name(f"{call.name}/{node.name}"),
                inputs=[moved[tensor] for tensor in node.inputs],
                outputs=[moved[tensor] for tensor in node.outputs],
                control_inputs=[first + other for other in node.control_inputs] + call.control_inputs,
            )
            nodes.append(inlined)
            self.addresses.append((number, position))
        self.definitions += function.node_def
        effects = set(function.control_ret.values())
        self.definitions[index] = _returning(function)
        nodes[index] = replace(
            call,
            op=self.definitions[index].op,
            inputs=[moved[tensor] for tensor in body.outputs],
            control_inputs=[first + at for at, node in enumerate(body.nodes) if node.name in effects],
            roles=[],
            calls=[],
        )
        return range(first, len(nodes))

    def _copy_tensors(self, body: Graph, call: Node) -> dict[int, int]:
        tensors, moved = self.graph.tensors, dict(zip(body.inputs, call.inputs, strict=True))
        for tensor in body.tensors:
            if tensor.index not in moved:
                moved[tensor.index] = len(tensors)
                kind = "intermediate" if tensor.kind == "output" else tensor.kind
                tensors.append(replace(tensor, name=f"{call.name}/{tensor.name}", index=len(tensors), kind=kind))
        return moved


def _returning(function: Any) -> Any:
    """What is left of a call: a node that hands on the results."""
    types = [argument.type for argument in function.signature.output_arg]
    return NodeDef(op="IdentityN", attr={"T": {"list": {"type": types}}}) if types else NodeDef(op="NoOp")
