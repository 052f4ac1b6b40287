"""Findings about many things of a kind, and the checks that suit either format."""

from collections.abc import Iterator, Sequence
from typing import Literal

from reportgen.core.model import Finding, Model, Tensor
from reportgen.core.text import some_of


def label(tensor: Tensor) -> str:
    return tensor.name or f"tensor {tensor.index}"


def one_finding_for(
    names: Sequence[str], code: str, severity: Literal["info", "warning", "error"], text: str
) -> Iterator[Finding]:
    """One finding for all the names, or none."""
    if names:
        yield Finding(code, severity, f"{text}: {some_of(dict.fromkeys(names), 3)}.")


def check_weights(model: Model) -> Iterator[Finding]:
    tensors = [tensor for graph in model.graphs if graph.used for tensor in graph.tensors]
    # A lone infinity is a mask's fill value or a clipping bound.
    broken = [label(t) for t in tensors if t.weights and t.weights.non_finite and t.shape and t.shape != [1]]
    yield from one_finding_for(broken, "non-finite-weights", "warning", "Constants hold NaN or infinity")
