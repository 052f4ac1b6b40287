"""One way of calling a model, as the snippets of every language need it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from reportgen.core.quantized import integer_range
from reportgen.core.record.ports import Port
from reportgen.core.text import float32_text


@dataclass(frozen=True)
class Call:
    inputs: list[Port]
    outputs: list[Port]
    signature: str | None
    """None where it is called by position."""
    is_example_size: bool
    """Whether the open input shapes are our pick."""
    subgraph: int = 0

    @property
    def output_names(self) -> list[str]:
        """A converter numbers a signature's outputs in another order than the file's, and the signature's is kept."""
        keys = [port.key or "" for port in self.outputs]
        numbered = {key for key in keys if re.fullmatch("output_[0-9]+", key)}
        if len(numbered) == len(keys):
            return keys
        return [f"{'result' if numbered else 'output'}_{position}" for position in range(len(keys))]


class Scaling(NamedTuple):
    scale: str
    zero_point: int
    low: int
    high: int


def scaling(port: Port) -> Scaling | None:
    bounds = integer_range(port.dtype)
    if not port.formula or not port.quantization or not bounds or port.dtype.endswith(("int2", "int4", "64")):
        return None
    return Scaling(float32_text(port.quantization.scale[0]), port.quantization.zero_point[0], *bounds)


def label(port: Port) -> str:
    """Only characters that cannot end or continue a comment or a string, in any of the languages."""
    return re.sub(r"[^\w./:;,\- ]", "_", port.key or port.name or f"tensor {port.index}")[-60:]
