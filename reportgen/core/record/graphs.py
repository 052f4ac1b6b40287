"""What only TensorFlow graphs have: how their ends were chosen."""

from typing import Literal

from msgspec import Struct


class Candidate(Struct):
    name: str
    index: int
    reason: str


class DetectorCut(Struct):
    inputs: list[str]
    outputs: list[str]


class GraphInterface(Struct):
    """How a TensorFlow graph's inputs and outputs were chosen, and what else might serve."""

    basis: Literal["signature", "structure", "settings"]
    frozen: bool
    training: bool
    other_inputs: list[Candidate]
    other_outputs: list[Candidate]
    freeze_outputs: list[str]
    cut: DetectorCut | None
