"""A TensorFlow graph as read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from reportgen.core.model import Model, Shape
from reportgen.core.record.graphs import Feature


@dataclass(frozen=True)
class Trial:
    """The outcome of shape inference. `shapes` is keyed by graph, then tensor."""

    shapes: Mapping[int, Mapping[int, Shape]]
    objector: str | None = None
    objection: str = ""


class ShapeInference(Protocol):
    def __call__(self, feeds: Mapping[int, Shape], values: Mapping[int, Any], outputs: Sequence[int]) -> Trial:
        """Infer what the main graph's `outputs` need, with these tensors given these shapes and values."""


@dataclass(frozen=True)
class Annotations:
    """What the file records beside its nodes and edges."""

    collections: dict[str, list[str]] = field(default_factory=dict)
    """Names of nodes and tensors."""
    devices: dict[int, str] = field(default_factory=dict)
    """By node of the main graph."""
    features: dict[tuple[str | None, int], list[Feature]] = field(default_factory=dict)
    """By the parsing node's function, or None for the main graph, and its index there."""
    saver: str | None = None
    """The tensor that writes the checkpoint."""
    function_devices: dict[str, set[str]] = field(default_factory=dict)
    """By the name of the function whose nodes are pinned to them."""


@dataclass
class GraphModel(Model):
    text_encoding: str | None = None
    shape_inference: ShapeInference | None = None
    annotations: Annotations = field(default_factory=Annotations)
