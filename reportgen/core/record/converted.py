"""What `reportgen convert` wrote, and whether it equals its source."""

from typing import Any, Literal

from msgspec import Struct

from reportgen.core.model import Format
from reportgen.core.record.conversion import Cut, Quantize
from reportgen.core.record.graphs import Confidence
from reportgen.core.record.ports import Port
from reportgen.core.record.verification import Verification

Verdict = Literal["equal", "differs", "unchecked"]


class Converted(Struct, kw_only=True):
    schema_version: int
    source: str
    output: str
    format: Format = "tflite"
    """Of the output."""
    bytes: int
    quantize: Quantize | None
    inputs: list[Port]
    """Like `outputs`, those of the TFLite model."""
    outputs: list[Port]
    pinned: dict[str, Any]
    """The source's switches and sizes, with the values that were built in."""
    confidence: Confidence | None
    """How sure the choice of inputs and outputs is, where that is a guess."""
    flex_ops: list[str]
    cut: Cut | None
    """Ends between which the converter, when asked, needed no Flex op."""
    notes: list[str]
    verdict: Verdict = "unchecked"
    reason: str | None = None
    """Why it is unchecked, or differs without a `verification`."""
    verification: Verification | None = None
