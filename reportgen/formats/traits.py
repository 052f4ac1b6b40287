"""How a format's models are shown. Drawings and reports ask these instead of testing the format."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Traits:
    title: str
    family: str
    """Formats of one family share a colour in charts."""
    subgraph_noun: str
    graphs_heading: str
    tensors_go_by_index: bool
    """Whether callers know a tensor by its index. Otherwise it is named after its node."""
    nodes_have_names: bool
    stores_shapes: bool
    """Whether the file holds every shape, with a size for each open axis. Otherwise we infer and suggest them."""
    stores_scales: bool
    """Whether the file says of each tensor how it is quantized, so that no scale means a real value."""
    keeps_variables: bool = False
    """Whether the variables' values belong to the model, so that it needs no freezing."""
    counts_only_served_ops: bool = False
