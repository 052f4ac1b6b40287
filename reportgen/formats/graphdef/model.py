"""A TensorFlow graph as read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from reportgen.core.model import Model, Shape


@dataclass(frozen=True)
class Trial:
    """The outcome of shape inference. `shapes` is keyed by graph, then tensor."""

    shapes: Mapping[int, Mapping[int, Shape]]
    objector: str | None = None
    objection: str = ""


class ShapeInference(Protocol):
    def __call__(self, feeds: Mapping[int, Shape], values: Mapping[int, Any], outputs: Sequence[int]) -> Trial:
        """Infer what the main graph's `outputs` need, with these tensors given these shapes and values."""


@dataclass
class GraphModel(Model):
    text_encoding: str | None = None
    shape_inference: ShapeInference | None = None
