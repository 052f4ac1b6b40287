"""How data moves through a TensorFlow graph: where it enters, and what it has been through."""

import copy
import heapq
import re
from collections.abc import Container, Iterable, Sequence
from functools import cached_property

from reportgen.core.model import Graph, Shape, is_float
from reportgen.core.ops import family
from reportgen.core.topology import Wiring, called_by, reach
from reportgen.formats.graphdef.model import GraphModel

SHAPE_OPS = frozenset({"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"})
"""These read a tensor's shape, not its values."""

ELEMENTWISE = re.compile(r"Identity|Cast|Add(V2)?|Sub|Mul|(Real)?Div|Maximum|Minimum|ClipByValue|Relu6?|FakeQuant\w+")

RANDOM_UNIFORM = r"(Stateless)?RandomUniform(V2)?"

_SOURCE = re.compile(r"Placeholder(V2|WithDefault)?|_Arg|QueueDequeue\w*|IteratorGetNext(Sync)?|Unstage")
_ARRANGING = frozenset({"Identity", "Reshape", "ExpandDims", "Concat", "ConcatV2"})
_DECODER = r"Decode(Jpeg|Png|Bmp|Gif|Image|Wav)"


class Flow(Wiring):
    """Sets of nodes, by index. `forward` leaves out the machinery that is plain from its ops."""

    def __init__(self, model: GraphModel) -> None:
        super().__init__(model.graphs[0])
        self.model = model
        self.sources = set(self.matching(_SOURCE))
        # Some exports have no placeholder, only a constant that holds a sample file.
        encoded = (parent for index in self.matching(_DECODER) for parent in self.parents[index])
        self.sources.update(index for index in encoded if self.nodes[index].op == "Const")
        self.noise = set() if self.is_frozen else self._noise_into_layers()
        self.sources |= self.noise
        self.dynamic = reach(self.sources, self.children.__getitem__)
        self.machinery: Container[int] = ()

    def _noise_into_layers(self) -> set[int]:
        """A generator may draw its own input. TensorFlow scales and shifts each draw under the scope of its name."""
        drawn = set()
        for index in self.matching(f"{RANDOM_UNIFORM}|RandomStandardNormal|TruncatedNormal"):
            name = self.nodes[index].name.rpartition("/")[0]
            shifted = (total for scaled in self.children[index] for total in self.children[scaled])
            drawn.add(next((total for total in shifted if self.nodes[total].name == name), index))
        return set(filter(self._enters_layer, drawn))

    def _enters_layer(self, index: int) -> bool:
        forms = reach([index], lambda node: (child for child in self.children[node] if self.op(child) in _ARRANGING))
        return any(
            family(self.op(child)) in ("convolution", "dense") for form in forms for child in self.children[form]
        )

    def without(self, machinery: Container[int]) -> "Flow":
        """Call it before asking for any set of nodes, since those are kept."""
        flow = copy.copy(self)
        flow.machinery = machinery
        return flow

    def on(self, model: GraphModel) -> "Flow":
        """The same flow in an amended copy of the model."""
        flow = self.over(model.graphs[0])
        flow.model = model
        return flow

    @cached_property
    def _by_op(self) -> dict[str, list[int]]:
        nodes: dict[str, list[int]] = {}
        for index, node in enumerate(self.nodes):
            nodes.setdefault(node.op, []).append(index)
        return nodes

    def matching(self, pattern: str | re.Pattern[str]) -> list[int]:
        return sorted(index for op, nodes in self._by_op.items() if re.fullmatch(pattern, op) for index in nodes)

    def forward_children(self, index: int) -> list[int]:
        return [child for child in self.children[index] if child not in self.machinery]

    def value_children(self, index: int) -> list[int]:
        return self._value_children[index]

    @cached_property
    def _value_children(self) -> list[list[int]]:
        ignored = {index for index, node in enumerate(self.nodes) if node.op in SHAPE_OPS or index in self.machinery}
        return [
            children if ignored.isdisjoint(children) else [child for child in children if child not in ignored]
            for children in self.children
        ]

    def value_consumers(self, tensor: int) -> list[int]:
        return [
            index
            for index in self.consumers[tensor]
            if index not in self.machinery and self.nodes[index].op not in SHAPE_OPS
        ]

    def downstream(self, starts: Iterable[int]) -> set[int]:
        """The nodes whose values depend on these."""
        return reach(starts, self.value_children)

    def upstream(self, starts: Iterable[int]) -> set[int]:
        """The nodes on whose values these depend, and the shape ops at which that stops."""
        return reach(starts, lambda index: () if self.nodes[index].op in SHAPE_OPS else self.parents[index])

    def ahead_of(self, nodes: Iterable[int]) -> set[int]:
        """The nodes with one of these after them."""
        return self.upstream(parent for index in nodes for parent in self.parents[index])

    @cached_property
    def position(self) -> dict[int, int]:
        """Each node's place in `order`."""
        return {index: place for place, index in enumerate(self.order)}

    def served_by(self, targets: Sequence[int], fed: Container[int]) -> dict[int, int]:
        """For each node that they need, which of the target nodes do, as bits. One walk serves them all."""
        masks: dict[int, int] = {}
        for bit, index in enumerate(targets):
            masks[index] = masks.get(index, 0) | 1 << bit
        pending = sorted((-self.position[index], index) for index in masks)
        queued = set(masks)
        while pending:
            _, index = heapq.heappop(pending)
            queued.remove(index)
            node = self.nodes[index]
            for other in self.producers_of(tensor for tensor in node.inputs if tensor not in fed) + node.control_inputs:
                known = masks.get(other, 0)
                masks[other] = known | masks[index]
                if masks[other] != known and other not in queued:
                    queued.add(other)
                    heapq.heappush(pending, (-self.position[other], other))
        return masks

    @cached_property
    def waiters(self) -> dict[int, list[int]]:
        """For a node, those that have it as a control input."""
        waiters: dict[int, list[int]] = {}
        for index, node in enumerate(self.nodes):
            for other in node.control_inputs:
                waiters.setdefault(other, []).append(index)
        return waiters

    @cached_property
    def is_frozen(self) -> bool:
        return not any(tensor.kind == "variable" for tensor in self.tensors)

    @cached_property
    def weighted(self) -> set[int]:
        """Nodes that hold, or only prepare, a variable or a float constant bigger than a scalar."""
        holders = self.producers_of(
            tensor.index
            for tensor in self.tensors
            if tensor.kind == "variable"
            or (tensor.weights and tensor.shape and (is_float(tensor.dtype) or tensor.dtype.startswith("q")))
        )
        return reach(holders, self.value_children, avoid=self.dynamic)

    def holders_behind(self, index: int) -> frozenset[int]:
        """The variables that a node only prepares, or else the constants. In a branch they pass through a Switch."""

        def sources(node: int) -> list[int]:
            if self.op(node).endswith("Switch"):
                return self.parents[node][:1]
            return self.parents[node] if node in self.weighted else []

        holders = [node for node in reach([index], sources) if node in self.weighted and not self.parents[node]]
        return frozenset([node for node in holders if self.is_variable(node)] or holders)

    def is_variable(self, index: int) -> bool:
        """Of real numbers, and so no step counter."""
        tensors = (self.tensors[tensor] for tensor in self.nodes[index].outputs)
        return any(tensor.kind == "variable" and is_float(tensor.dtype) for tensor in tensors)

    @cached_property
    def layers(self) -> set[int]:
        """Convolutions, dense layers and calls on the data. In a graph without any, whatever mixes it with weights."""
        active = [index for index in self.dynamic if index not in self.machinery]
        mixing = {index for index in active if any(parent in self.weighted for parent in self.parents[index])}
        heavy = {
            index
            for index in active
            if family(self.nodes[index].op) in ("convolution", "dense") or (index in mixing and self.nodes[index].calls)
        }
        return heavy or mixing

    @cached_property
    def learned(self) -> set[int]:
        return self.downstream(self.layers)

    @cached_property
    def before_layers(self) -> set[int]:
        """Nodes with a layer after them."""
        return self.ahead_of(self.layers)

    @cached_property
    def in_control_flow(self) -> set[int]:
        """Nodes inside a v1 branch or loop, which no one can fetch."""
        depth: dict[int, int] = {}
        for index in self.order if self.matching("(Ref)?Switch") else ():
            op = self.nodes[index].op.removeprefix("Ref")
            # A loop's own Merge and Switch stay at the depth that its Enter opened.
            partner = "NextIteration" if op == "Merge" else "LoopCond"
            in_loop = any(self.nodes[parent].op.endswith(partner) for parent in self.parents[index])
            change = {"Enter": 1, "Exit": -1}.get(op) or (0 if in_loop else {"Switch": 1, "Merge": -1}.get(op, 0))
            # A branch lies one deeper than its condition. Its data may have been switched twice.
            parents = self.parents[index][-1:] if op == "Switch" and not in_loop else self.parents[index]
            depth[index] = max(max((depth.get(parent, 0) for parent in parents), default=0) + change, 0)
        return {index for index, level in depth.items() if level > 0}

    def functions_run_by(self, nodes: Iterable[int]) -> list[Graph]:
        called = called_by(self.model.graphs, (self.nodes[index] for index in nodes))
        return [self.model.graphs[index] for index in sorted(called)]

    def until_network(self, starts: Iterable[int]) -> set[int]:
        """Where values go until they meet the network's activations, those meeting points included."""
        return reach(starts, lambda index: () if index in self.learned else self.value_children(index))

    def op(self, index: int) -> str:
        return self.nodes[index].op

    def shape_of(self, index: int) -> Shape:
        outputs = self.nodes[index].outputs
        return self.tensors[outputs[0]].shape if outputs else None

    def scalar(self, tensor: int) -> float | None:
        values = self.model.constant(self.origin(tensor))
        return values[0] if values and len(values) == 1 else None


def bits(mask: int) -> list[int]:
    return [bit for bit, digit in enumerate(reversed(f"{mask:b}")) if digit == "1"]
