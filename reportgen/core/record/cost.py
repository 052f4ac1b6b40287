"""How a model is quantized, and what it costs to store and to run."""

from typing import Literal

from msgspec import Struct

from reportgen.core.model import NodeAddress

Verdict = Literal[
    "float32",
    "float16",
    "float8",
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


class QuantizationSummary(Struct):
    verdict: Verdict
    explanation: str
    float_ops: list[NodeAddress]
    accelerator: str | None = None
    """The one that an opaque model was compiled for."""

    @property
    def label(self) -> str:
        return f"compiled for {self.accelerator}" if self.accelerator else self.verdict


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
