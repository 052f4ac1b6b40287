"""How a TensorFlow graph becomes a TFLite model."""

from typing import Literal

from msgspec import Struct


class Obstacle(Struct):
    kind: Literal["select-ops", "custom-ops", "control-flow", "quantized-ops", "refused", "open-shape"]
    ops: list[str]
    stops_converter: bool
    message: str


class Conversion(Struct):
    python: str
    command: str | None
    obstacles: list[Obstacle]
