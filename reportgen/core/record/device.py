"""What a TFLite model needs of a device."""

from typing import Literal

from msgspec import Struct

from reportgen.core.model import NodeAddress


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
