"""A model's inputs and outputs."""

from typing import Literal

from msgspec import Struct, field

from reportgen.core.model import Shape, Tensor

Role = Literal["data", "switch", "size", "optional", "output"]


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
