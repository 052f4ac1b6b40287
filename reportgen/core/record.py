"""The record of one model. Pages, the index, the terminal, Markdown and the diff all read this and nothing else."""

from typing import Any, Literal

from msgspec import Struct, field

from reportgen.core.model import Finding, Format, Graph, Metadata, PackedFile, Shape, Signature, Tensor

SCHEMA_VERSION = 1

Verdict = Literal[
    "float32",
    "float16",
    "weight-only",
    "dynamic-range",
    "full int8",
    "legacy uint8",
    "int16x8",
    "int4",
    "mixed",
    "opaque",
    "plain integer",
    "fake-quantized",
    "eight-bit ops",
]
Role = Literal["data", "switch", "size", "optional", "output"]
NodeAddress = tuple[int, int]
"""A graph's index and a node's index in it."""


class Dimension(Struct, omit_defaults=True):
    """The sizes that one axis of an input accepts. No `max` means that none was found."""

    min: int
    max: int | None
    step: int = 1
    set_by: str | None = None


class AcceptedShape(Struct):
    dimensions: list[Dimension] | None
    notes: list[str]
    trials: int


class Formula(Struct):
    to_real: str
    to_quantized: str
    real_min: float
    real_max: float


class Port(Tensor, kw_only=True):
    """A model's input or output."""

    role: Role
    key: str | None = None
    reason: str | None = None
    meaning: str | None = None
    suggested_shape: Shape = None
    accepts: AcceptedShape | None = None
    needs: list[str] = field(default_factory=list)
    formula: Formula | None = None
    allocated_shape: Shape = None
    """Where a kernel is known to replace the stored shape. `bytes` is then for this one."""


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


class Obstacle(Struct):
    kind: Literal["select-ops", "custom-ops", "control-flow", "quantized-ops", "refused", "open-shape"]
    ops: list[str]
    stops_converter: bool
    message: str


class Conversion(Struct):
    python: str
    command: str | None
    obstacles: list[Obstacle]


class QuantizationSummary(Struct):
    verdict: Verdict
    explanation: str
    float_ops: list[NodeAddress]


class ByteShare(Struct):
    label: str
    bytes: int


class Cost(Struct):
    counted_macs: int
    assumes_size: bool
    """Whether MACs rest on a suggested size, beyond a batch of one."""
    uncounted_ops: dict[str, int]
    notes: list[str]
    file_bytes: list[ByteShare]
    weight_bytes: list[tuple[int, int, int]]
    """Graph, node and stored bytes of each layer that has weights."""


class Placement(Struct, array_like=True, gc=False):
    graph: int
    tensor: int
    offset: int
    bytes: int
    first_step: int
    last_step: int


class Memory(Struct):
    arena_bytes: int | None
    peak_bytes: int | None
    peak_node: NodeAddress | None
    peak_tensors: list[Placement]
    plan: list[Placement]
    left_out: list[str]


class SpecialOp(Struct):
    op: str
    origin: Literal["custom", "flex"]
    needs: str


class Deployment(Struct):
    declared_runtime: str | None
    computed_runtime: str | None
    minimum_runtime: str | None
    forced_by: list[str]
    special_ops: list[SpecialOp]
    micro_resolver: str
    micro_missing: list[str]
    integer_blockers: list[str]


class Figure(Struct):
    name: str
    old: int | None
    new: int | None


class Change(Struct):
    code: str
    breaking: bool
    message: str


class LayerChange(Struct):
    kind: Literal["added", "removed", "changed"]
    graph: int
    node: int
    op: str
    name: str
    detail: str


class ModelDiff(Struct):
    source: str
    old_source: str | None
    status: Literal["added", "removed", "identical", "same structure and weights", "new weights", "changed"]
    changes: list[Change] = []
    figures: list[Figure] = []
    op_counts: list[Figure] = []
    layers: list[LayerChange] = []
    new_weights: int = 0

    @property
    def breaking(self) -> list[Change]:
        return [change for change in self.changes if change.breaking]


class Report(Struct, kw_only=True):
    schema_version: int
    source: str
    sha256: str
    bytes: int
    format: Format
    inputs: list[Port]
    outputs: list[Port]
    op_counts: dict[str, int]
    parameters: int | None
    macs: int | None
    findings: list[Finding]
    quantization: QuantizationSummary
    cost: Cost
    details: dict[str, str] = {}
    signatures: list[Signature] = []
    snippets: dict[str, str] = {}
    memory: Memory | None = None
    deployment: Deployment | None = None
    metadata: Metadata | None = None
    packed_files: list[PackedFile] = []
    interface: GraphInterface | None = None
    conversion: Conversion | None = None
    changes: ModelDiff | None = None
    graphs: list[Graph]


class PortSummary(Struct):
    name: str
    dtype: str
    shape: Shape
    bytes: int | None
    scale: str
    zero_point: str
    key: str | None = None
    value: Any = None
    suggested_shape: Shape = None


class Entry(Struct, kw_only=True):
    """One model on the index."""

    source: str
    page: str
    data: str
    sha256: str
    bytes: int
    format: Format
    inputs: list[PortSummary]
    outputs: list[PortSummary]
    quantization: Verdict
    op_counts: dict[str, int]
    parameters: int | None
    macs: int | None
    macs_assume_size: bool
    arena_bytes: int | None
    minimum_runtime: str | None
    findings: list[Finding]
    download: str | None = None
    changes: ModelDiff | None = None


class Omission(Struct):
    source: str
    reason: str


class Index(Struct, kw_only=True):
    """`index.json`."""

    schema_version: int
    title: str = ""
    models: list[Entry]
    failed: list[Omission]
    skipped: list[Omission]
    removed: list[ModelDiff] = []
    files: list[str] = []

    @property
    def diffs(self) -> list[ModelDiff]:
        return [entry.changes for entry in self.models if entry.changes] + self.removed


class Diff(Struct):
    schema_version: int
    breaking: bool
    models: list[ModelDiff]
    failed: list[Omission]
