"""A TFLite model as read."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from reportgen.core.model import Graph, Metadata, Model, Node, NodeAddress, PackedFile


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

    def all_nodes(self) -> Iterator[tuple[NodeAddress, Graph, Node]]:
        for at, graph in enumerate(self.graphs):
            for index, node in enumerate(graph.nodes):
                yield (at, index), graph, node
