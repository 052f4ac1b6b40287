"""What changed between two releases."""

from typing import Literal

from msgspec import Struct

from reportgen.core.record.omission import Omission

Status = Literal["added", "removed", "identical", "same structure and weights", "new weights", "changed", "unknown"]


class Figure(Struct):
    name: str
    old: int | None
    new: int | None


class Change(Struct):
    code: str
    breaking: bool
    message: str
    cause: str | None = None
    """One line that stands for all the changes that have it."""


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
    status: Status
    changes: list[Change] = []
    figures: list[Figure] = []
    op_counts: list[Figure] = []
    layers: list[LayerChange] = []
    new_weights: int = 0
    not_compared: list[str] = []
    """What one side's record does not tell, so that a change to it would go unseen."""

    @property
    def breaking(self) -> list[Change]:
        return [change for change in self.changes if change.breaking]


class Diff(Struct):
    schema_version: int
    breaking: bool
    models: list[ModelDiff]
    failed: list[Omission]
