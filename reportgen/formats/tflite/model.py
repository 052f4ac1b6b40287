"""A TFLite model as read."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from reportgen.core.model import Graph, Metadata, Model, Node, NodeAddress, PackedFile, Tensor


@dataclass
class TfliteModel(Model):
    declared_runtime: str | None = None
    metadata: Metadata | None = None
    packed_files: list[PackedFile] = field(default_factory=list)
    offline_offsets: list[int] = field(default_factory=list)
    """Where the file's own plan puts each tensor in TFLite Micro's arena."""
    weight_files: list[str] = field(default_factory=list)
    compiled_for: str | None = None
    """The chip that LiteRT's compiler stamped it with."""
    # analysis
    unsized_graphs: frozenset[int] = frozenset()
    """Those whose inputs have no size of their own, and were given none."""
    stated_inputs: frozenset[tuple[int, int]] = frozenset()
    """The graph and the tensor of each input whose shape the settings give."""
    misstates_shapes: bool = False
    """Whether a builtin kernel replaces a shape that the file stores."""

    @property
    def entries(self) -> list[int]:
        """The graphs that callers run."""
        return sorted({0, *(signature.graph for signature in self.signatures)})

    @property
    def stated_graphs(self) -> set[int]:
        return {graph for graph, _ in self.stated_inputs}

    @cached_property
    def kinds_of_node(self) -> list[tuple[list[NodeAddress], Graph, Node]]:
        """Nodes that no kernel could tell apart, with the first of them. Rules are asked once for each."""
        kinds: dict[Hashable, tuple[list[NodeAddress], Graph, Node]] = {}
        for at, graph in enumerate(self.graphs):
            forms = [*map(_form, graph.tensors), None]  # the last is for an omitted operand
            for index, node in enumerate(graph.nodes):
                operands = node.inputs + node.outputs
                # The version of a MUL depends on its scales.
                scales = [id(graph.tensors[tensor].quantization) for tensor in operands] if node.op == "MUL" else ()
                op = node.op, node.version, node.origin, node.activation, id(node.options), len(node.inputs)
                key = op, *map(forms.__getitem__, operands), *scales
                if key not in kinds:
                    kinds[key] = [], graph, node
                kinds[key][0].append((at, index))
        return list(kinds.values())

    def all_nodes(self) -> Iterator[tuple[NodeAddress, Graph, Node]]:
        for at, graph in enumerate(self.graphs):
            for index, node in enumerate(graph.nodes):
                yield (at, index), graph, node


def _form(tensor: Tensor) -> Hashable:
    shape, quantization = tensor.working_shape or tensor.shape or (), tensor.quantization
    is_sparse = tensor.weights and tensor.weights.sparse
    return tensor.dtype, quantization and quantization.scheme, is_sparse, not tensor.working_shape, *shape
