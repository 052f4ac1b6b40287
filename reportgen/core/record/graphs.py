"""What only TensorFlow graphs have: how their ends were chosen, and what a caller must know."""

from typing import Literal

from msgspec import Struct, field

from reportgen.core.model import Shape

Confidence = Literal["high", "medium", "low"]
AlternativeKind = Literal["prediction", "signature", "earlier", "later", "part", "whole", "cut"]


class Candidate(Struct):
    name: str
    index: int
    reason: str


class DetectorCut(Struct):
    inputs: list[str]
    outputs: list[str]


class Alternative(Struct):
    """Another whole way to use the graph."""

    number: int
    """What the setting `alternative` takes. 0 is the answer without settings."""
    kind: AlternativeKind
    title: str
    inputs: list[str]
    outputs: list[str]
    flags: list[str]
    """Arguments for `build`, `show` and `convert` that choose it."""


class Feature(Struct):
    """One entry of the tf.Example or tf.SequenceExample that an input takes."""

    name: str
    dtype: str
    shape: Shape
    """In one example. An open size takes any number of values."""
    required: bool
    in_feature_lists: bool = False
    input: str | None = None


class BuiltInBatch(Struct):
    size: int
    input: str
    set_by: str | None
    """None where only the input's declared shape says so."""


class CarriedState(Struct):
    """An output to feed back on the next call."""

    input: str
    output: str


class CallerNeeds(Struct):
    """What it takes to run the chosen outputs, besides values for the inputs."""

    features: list[Feature] = []
    tables: list[str] = []
    table_initializers: list[str] = []
    """Nodes to run once before the first call."""
    devices: list[str] = []
    """Those other than the local CPU to which nodes are pinned."""
    batch: BuiltInBatch | None = None
    state: list[CarriedState] = []


class GraphInterface(Struct):
    """How a TensorFlow graph's inputs and outputs were chosen, and what else might serve."""

    basis: Literal["signature", "structure", "settings"]
    frozen: bool
    training: bool
    other_inputs: list[Candidate]
    other_outputs: list[Candidate]
    freeze_outputs: list[str]
    cut: DetectorCut | None
    confidence: Confidence | None = None
    """Only for an answer from the structure."""
    evidence: list[str] = []
    """What speaks for that answer, weightiest first."""
    doubts: list[str] = []
    alternatives: list[Alternative] = []
    caller: CallerNeeds = field(default_factory=CallerNeeds)
