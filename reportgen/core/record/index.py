"""`index.json`: the models of a site, in brief."""

from typing import Any, Literal

from msgspec import Struct, field

from reportgen.core.model import Finding, Format, Shape
from reportgen.core.record.changes import ModelDiff
from reportgen.core.record.cost import Verdict
from reportgen.core.record.omission import Omission


class PortSummary(Struct):
    name: str
    dtype: str
    shape: Shape
    bytes: int | None
    scale: str
    zero_point: str
    key: str | None = None
    value: Any = None
    suggested_shape: Shape = None


class ShapeNote(Struct, omit_defaults=True):
    """A second shape, beside one that is open or not final. The port's bytes are for this one."""

    label: str
    shape: str
    is_to_use: bool = False
    """Whether a caller should work with it."""
    is_guess: bool = False


class PortLine(Struct, omit_defaults=True, kw_only=True):
    """An input or output, in words."""

    name: str
    key: str = ""
    role: str = ""
    dtype: str
    shape: str
    brief_shape: str
    """The one shape to show where there is no room for the note."""
    shape_note: ShapeNote | None = None
    bytes: int | None
    scale: str = ""
    zero_point: str = ""


class HeadlineFigure(Struct, omit_defaults=True):
    key: str
    label: str
    value: int | str | None
    text: str
    """Rounded, to stand under the label."""
    phrase: str
    """Exact, to stand alone."""
    section: str
    """The id of the page's section that explains it."""
    assumption: str = ""


class VerdictLine(Struct):
    """The answer to one question, such as whether a model runs on some target."""

    key: str
    label: str
    tone: Literal["good", "warning", "bad", "neutral"]
    brief: str
    """A word or two, for a column."""
    text: str
    """One line, which stands in place of `brief`."""
    section: str
    """The id of the page's section that explains it."""


class Overview(Struct, omit_defaults=True):
    """A model in words, as every output shows it. The wording may change between releases."""

    format: str = ""
    quantization: str = ""
    figures: list[HeadlineFigure] = []
    verdicts: list[VerdictLine] = []
    inputs: list[PortLine] = []
    outputs: list[PortLine] = []
    ports_caveat: str = ""
    ports_advice: list[str] = []


class Metric(Struct, omit_defaults=True):
    """A result that a card states."""

    name: str
    value: float
    unit: str = ""
    dataset: str = ""
    model: str = ""
    """The name under which `model-index` lists it."""


class CardBrief(Struct, omit_defaults=True):
    """What the front matter of a model's card says. Several models may share one card."""

    source: str
    task: str = ""
    licence: str = ""
    family: str = ""
    variant_of: str = ""
    metrics: list[Metric] = []


class Entry(Struct, kw_only=True):
    """One model on the index."""

    source: str
    page: str
    data: str
    sha256: str
    bytes: int
    format: Format
    inputs: list[PortSummary]
    outputs: list[PortSummary]
    quantization: Verdict
    op_counts: dict[str, int]
    parameters: int | None
    macs: int | None
    macs_assume_size: bool
    arena_bytes: int | None
    minimum_runtime: str | None
    findings: list[Finding]
    download: str | None = None
    changes: ModelDiff | None = None
    overview: Overview = field(default_factory=Overview)
    network: str | None = None
    """The architecture's signature."""
    card: CardBrief | None = None
    original: str | None = None
    """The first source among its copies and itself. Equal hashes are not enough: weights may lie in other files."""


class Index(Struct, kw_only=True):
    """`index.json`."""

    schema_version: int
    title: str = ""
    models: list[Entry]
    failed: list[Omission]
    skipped: list[Omission]
    removed: list[ModelDiff] = []
    files: list[str] = []

    @property
    def diffs(self) -> list[ModelDiff]:
        return [entry.changes for entry in self.models if entry.changes] + self.removed
