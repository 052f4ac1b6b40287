"""Whether a model gives the answers of another, and where it departs from them."""

from typing import Literal

from msgspec import Struct

IDENTICAL_DB = 200.0
"""Stands for an infinite signal-to-noise ratio, which JSON cannot hold."""

SampleKind = Literal["arrays", "pictures", "random"]
PairedBy = Literal["key", "name", "shape", "values"]
OutputKind = Literal["probabilities", "scores", "values", "exact"]
"""`scores` are class scores by a guess. `exact` values, such as ids and text, are either equal or not."""
Cause = Literal["input-range", "clipping", "wide-range", "rounding", "weights", "bias", "non-finite", "computation"]


class OutputCheck(Struct, omit_defaults=True, kw_only=True):
    name: str
    key: str | None = None
    reference_name: str
    paired_by: PairedBy
    kind: OutputKind
    agrees: bool
    sqnr_db: float | None
    """None where values are not finite, or are no numbers."""
    max_error: float | None
    reference_is_finite: bool = True
    min_sqnr_db: float | None = None
    agreement: float | None = None
    min_agreement: float | None = None
    accuracy: float | None = None
    reference_accuracy: float | None = None
    may_be_order: bool = False
    """It falls short after a choice that each model made for itself, as a sound model's may."""
    shortfalls: list[str] = []


class LayerError(Struct, kw_only=True):
    graph: int
    node: int
    name: str
    op: str
    reference_name: str
    sqnr_db: float | None
    added_db: float | None
    """The ratio if the layer had inherited no error."""


class Suspect(Struct, kw_only=True):
    graph: int
    node: int
    name: str
    op: str
    cause: Cause
    reason: str
    advice: str
    added_db: float | None
    alone_db: float | None
    """The ratio at the worst output when the reference is given this layer's error and no other."""


class Verification(Struct, kw_only=True):
    schema_version: int
    agrees: bool
    reference: str
    """Like `model`, a name without its folders."""
    model: str
    signature: str | None
    sample_kind: SampleKind
    samples: int
    layer_samples: int = 0
    """How many of them the layers were measured on."""
    fitted_to_model: bool = False
    """Pictures were scaled to the model's own input range, so they cannot show that this range is wrong."""
    outputs: list[OutputCheck]
    shortfalls: list[str] = []
    """Why it does not agree, where every output does."""
    layers: list[LayerError] = []
    suspects: list[Suspect] = []
    notes: list[str] = []

    @property
    def is_in_doubt(self) -> bool:
        """Whether nothing speaks against the model but what another order explains."""
        failing = [output for output in self.outputs if not output.agrees]
        return bool(failing) and all(output.may_be_order for output in failing) and not self.suspects
