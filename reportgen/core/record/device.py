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
    signature_bytes: int | None = None
    """Where `arena_bytes` also holds other signatures' tensors: what the first needs alone, as in `plan`."""

    @property
    def activation_bytes(self) -> int | None:
        return self.arena_bytes if self.signature_bytes is None else self.signature_bytes


class Fallback(Struct, gc=False):
    """An op that a target does not accelerate, or does not support."""

    graph: int
    node: int
    reason: str


class LayerCycles(Struct, gc=False):
    graph: int
    node: int
    cycles: int
    ram_bytes: int


class Target(Struct, kw_only=True):
    """Whether a model runs on one kind of device."""

    title: str
    verdict: Literal["runs", "partly", "no", "unknown"]
    basis: Literal["tool", "rules"]
    asked: bool = False
    """Whether the settings named it."""
    tool: str | None = None
    """With its version."""
    message: str = ""
    """Why it does not run, why that is unknown, or what to beware of if it does."""
    notes: list[str] = []
    accelerator: str | None = None
    """What runs the ops that are not in `fallback`, where that is known."""
    fallback: list[Fallback] = []
    ram_bytes: int | None = None
    ram_basis: str = ""
    """Words to follow that figure wherever it is shown."""
    flash_bytes: int | None = None
    cycles: int | None = None
    layers: list[LayerCycles] = []
    whole_ram_bytes: int | None = None
    whole_flash_bytes: int | None = None
    """Where the tool's own figures leave something out, what a device needs in all. Budgets go by these."""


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
    """Empty unless TFLite Micro runs the model."""
    micro_missing: list[str]
    integer_blockers: list[str]
    runtime_doubts: list[str] = []
    """Why `minimum_runtime` is unknown."""
    precompiled: Target | None = None
    """The accelerator that the file was compiled for."""


class SignatureUse(Struct):
    """One of several signatures: what it costs, and how to call it."""

    key: str
    graph: int
    parameters: int | None
    macs: int | None
    activation_bytes: int | None
    snippets: dict[str, str]
