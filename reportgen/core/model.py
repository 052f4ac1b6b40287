"""The format-neutral model that readers produce.

Graphs, nodes and tensors go into the record. Fields under "analysis" are empty as read, and filled in on copies.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from msgspec import Struct

Shape = list[int | None] | None
Format = Literal["tflite", "graphdef", "metagraph", "saved_model"]
TensorKind = Literal["input", "output", "constant", "variable", "intermediate", "missing"]
NodeAddress = tuple[int, int]
"""A graph's index and a node's index in it."""
FileRole = Literal["vocabulary", "variables", "notes", "data"]
"""Labels count as a vocabulary."""
Part = Literal[
    "model",
    "gradients",
    "optimizer",
    "loss",
    "savers",
    "initializers",
    "summaries",
    "asserts",
    "input pipeline",
    "other",
]

OMITTED = -1
"""In `Node.inputs`, an optional operand that is left out."""

SMALL_ELEMENTS = 16
"""The most values that a constant may have for them to be published as an op's setting."""

DTYPE_BITS = {
    **{f"{family}{bits}": bits for family in ("int", "uint") for bits in (2, 4, 8, 16, 32, 64)},
    "float16": 16,
    "bfloat16": 16,
    "float32": 32,
    "float64": 64,
    "float8_e4m3fn": 8,
    "float8_e5m2": 8,
    "bool": 8,
    "complex64": 64,
    "complex128": 128,
    "qint8": 8,
    "quint8": 8,
    "qint16": 16,
    "quint16": 16,
    "qint32": 32,
}


def is_float(dtype: str) -> bool:
    return dtype.startswith(("float", "bfloat", "complex"))


def is_open(shape: Sequence[int | None] | None) -> bool:
    return shape is None or None in shape


def elements(shape: Sequence[int | None] | None) -> int | None:
    if shape is None or None in shape:
        return None
    count: int = math.prod(shape)  # type: ignore[arg-type]  # it holds no None by now
    return count if count < 1 << 63 else None


def byte_size(dtype: str, shape: Shape) -> int | None:
    count, bits = elements(shape), DTYPE_BITS.get(dtype)
    return None if count is None or bits is None else (count * bits + 7) // 8


class Finding(Struct):
    code: str
    severity: Literal["info", "warning", "error"]
    message: str


class Quantization(Struct, omit_defaults=True, gc=False):
    """real = scale * (q - zero_point)."""

    scale: list[float]
    zero_point: list[int]
    axis: int | None
    scheme: Literal["per-tensor", "per-channel", "blockwise", "multi-axis", "custom", "range", "invalid"]
    block_size: int | None = None
    scale_tensor: int | None = None
    zero_point_tensor: int | None = None
    min: list[float] = []
    max: list[float] = []
    bits: int | None = None

    @property
    def is_affine(self) -> bool:
        """Whether `scale` and `zero_point` alone, along `axis`, give the real values."""
        return self.scheme in ("per-tensor", "per-channel")


class Weights(Struct, omit_defaults=True, gc=False):
    """What is published of a constant's stored values."""

    digest: str | None
    stored_bytes: int
    min: float | None = None
    max: float | None = None
    zero_share: float | None = None
    non_finite: int = 0
    sparse: bool = False


class Tensor(Struct, omit_defaults=True, gc=False):
    name: str
    index: int
    dtype: str
    shape: Shape
    bytes: int | None
    quantization: Quantization | None
    kind: TensorKind
    shape_source: Literal["stored", "inferred"] = "stored"
    assumed_shape: Shape = None
    """For an open shape: the one stored for TFLite's first allocation, or the one under the suggested inputs."""
    storage: int | None = None
    """Equal for constants and variables that share their values."""
    weights: Weights | None = None
    layout: str | None = None
    """A digest of what else says how to read its bytes, such as the indices of a sparse tensor."""
    # analysis
    value: Any = None
    allocation: str | None = None
    lifetime: tuple[int, int] | None = None
    readable_after_invoke: bool | None = None
    allocated_shape: Shape = None
    """Where the runtime replaces the stored shape. `bytes` is then for this one."""

    @property
    def real_shape(self) -> Shape:
        return self.shape if self.allocated_shape is None else self.allocated_shape

    @property
    def working_shape(self) -> Shape:
        return self.real_shape if self.assumed_shape is None else self.assumed_shape


class Call(Struct, gc=False):
    role: str
    graph: int


class Node(Struct, omit_defaults=True, gc=False):
    name: str
    op: str
    inputs: list[int]
    outputs: list[int]
    roles: list[str] = []
    """What each input is to the op: filter, bias, axis. May be shorter than `inputs`."""
    control_inputs: list[int] = []
    options: dict[str, Any] = {}
    calls: list[Call] = []
    version: int | None = None
    activation: str | None = None
    origin: Literal["builtin", "custom", "flex"] = "builtin"
    shares: int | None = None
    """Equal for nodes that name the same variable, table or loop."""
    intermediates: list[int] = []
    """Tensors that only carry the quantization of the op's inner steps."""
    # analysis
    part: Part = "model"
    folded_into: int | None = None
    parameters: int = 0
    macs: int | None = 0

    def role(self, position: int) -> str:
        return self.roles[position] if position < len(self.roles) else "input"


class Graph(Struct):
    name: str
    nodes: list[Node]
    tensors: list[Tensor]
    inputs: list[int]
    outputs: list[int]
    # analysis
    used: bool = True
    svg: str | None = None
    fingerprint: str | None = None


class OutputPrint(Struct, array_like=True):
    """What one output alone computes."""

    structure: str
    values: str
    words: list[str] = []
    """Where others have the same structure: the words in its layers' names that are in none of theirs."""


class Fingerprint(Struct):
    """Digests of all that decides a model's results, and of nothing else. docs/diff.md says what that is."""

    structure: str
    values: str
    outputs: dict[str, OutputPrint] = {}
    """By "graph:tensor". Empty where there is only one."""
    vocabulary_uses: dict[str, list[str]] = {}
    """Digests of the tables and lists of labels that each input is looked up in, and that each output depends on."""
    unread: list[str] = []
    """What the digests lack, because it could not be read."""


class Signature(Struct):
    key: str
    graph: int
    inputs: dict[str, int]
    outputs: dict[str, int]


class PortMetadata(Struct, omit_defaults=True):
    name: str = ""
    description: str = ""
    content: str = ""
    mean: list[float] = []
    std: list[float] = []
    files: list[str] = []
    processing: dict[str, str] = {}
    """Further steps that a caller must take, by what they are."""


class Metadata(Struct):
    """What the authors embedded in a TFLite file."""

    about: dict[str, str]
    inputs: list[PortMetadata]
    outputs: list[PortMetadata]
    processing: dict[str, str] = {}


class PackedFile(Struct):
    """A file that belongs to a model and is no model itself."""

    name: str
    bytes: int
    digest: str
    labels: list[str] | None = None
    role: FileRole = "data"
    lines_digest: str | None = None
    """Of a vocabulary, whatever its line ends."""


class RestoredTable(NamedTuple):
    """Digests of a table in a checkpoint."""

    whole: str
    vocabulary: str
    """Without its values, if those are learned."""


@dataclass
class Model:
    """What every format has. Each adds its own in a subclass."""

    format: Format
    graphs: list[Graph]
    signatures: list[Signature] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    small_constants: dict[int, list[Any]] = field(default_factory=dict)
    """Flat values by `Tensor.storage`. Analyses read them and publish only those that are an op's settings."""
    other_bytes: dict[str, int] = field(default_factory=dict)
    """Parts of the model that are neither constants nor structure, by what they are."""
    external_bytes: int = 0
    """Of weights in files that the model's size leaves out."""
    other_values: list[str] = field(default_factory=list)
    """Digests of stored values that decide results but belong to no tensor."""
    other_settings: list[str] = field(default_factory=list)
    """Likewise, for what belongs to no node."""
    restored_tables: dict[tuple[int, int], RestoredTable] = field(default_factory=dict)
    """By the graph and the tensor that restores their keys."""
    unread: list[str] = field(default_factory=list)
    """What decides results but could not be read."""
    fingerprint: Fingerprint | None = None

    def constant(self, tensor: Tensor) -> list[Any] | None:
        return None if tensor.storage is None else self.small_constants.get(tensor.storage)
