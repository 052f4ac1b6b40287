"""How a format's models are shown. Drawings and reports ask these instead of testing the format."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    title: str
    tensors_go_by_index: bool
    """Whether callers know a tensor by its index. Otherwise it is named after its node."""
    nodes_have_names: bool
