"""How a TensorFlow graph becomes a TFLite model."""

from typing import Literal

from msgspec import Struct

Quantize = Literal["dynamic", "float16", "int8"]
ObstacleKind = Literal[
    "select-ops",
    "custom-ops",
    "control-flow",
    "quantized-ops",
    "refused",
    "open-shape",
    "missing-values",
    "empty-table",
    "state",
]


class Obstacle(Struct):
    kind: ObstacleKind
    ops: list[str]
    stops_converter: bool
    message: str
    predicted: bool = True
    """False for what is known without asking the converter."""


class Cut(Struct):
    """Other ends, between which some ops do not occur."""

    inputs: dict[str, list[int]]
    outputs: list[str]

    @property
    def flags(self) -> list[str]:
        shapes = (f"--input-shape={name}={','.join(map(str, shape))}" for name, shape in self.inputs.items())
        return [*shapes, *(f"--output-node={name}" for name in self.outputs)]


class Conversion(Struct):
    python: str
    command: str | None
    """With TensorFlow's `tflite_convert`."""
    obstacles: list[Obstacle]
    convert_command: str | None = None
    cut: Cut | None = None
    """Predicted to avoid the ops that have no builtin."""
