"""A network as a few blocks, like the figure in a paper."""

from typing import Literal

from msgspec import Struct

from reportgen.core.model import Shape

BlockKind = Literal[
    "residual",
    "inverted residual",
    "inception",
    "dense",
    "cell",
    "branches",
    "squeeze-and-excite",
    "attention",
    "feed-forward",
    "normalization",
    "recurrent",
    "detection head",
    "convolution",
    "fully connected",
    "embedding",
    "pooling",
    "upsampling",
    "join",
    "activation",
    "other",
]
Shortcut = Literal["add", "multiply", "concat"]
Span = tuple[int, int, int]
"""A graph, and the first and the last of a run of its nodes."""


class Step(Struct, omit_defaults=True, gc=False):
    """A row inside a block's box."""

    label: str
    kind: BlockKind
    repeats: int = 1
    has_shortcut: bool = False


class Instance(Struct, omit_defaults=True, gc=False):
    """One repeat of a block. Collapsing its nodes into one makes no cycle."""

    nodes: list[Span]
    blocks: "list[Block]" = []
    """Finer blocks, which need not cover all the nodes."""


class Block(Struct, omit_defaults=True, gc=False):
    """Parameters and MACs are of all repeats together. The shape and the steps are the last repeat's."""

    id: str
    label: str
    kind: BlockKind
    repeats: int
    output_shape: Shape
    parameters: int | None
    macs: int | None
    mac_share: float | None
    instances: list[Instance]
    shape_assumed: bool = False
    """Whether the shape rests on an assumed input size."""
    other_outputs: int = 0
    """How many more results leave the block."""
    in_loop: bool = False
    """If so, `macs` is for one pass."""
    detail: str = ""
    steps: list[Step] = []
    steps_are_branches: bool = False
    shortcut: Shortcut | None = None
    """How the block's input is joined to the result of its steps."""
    sources: list[str] = []
    """For a top block, the ids of the blocks and inputs that feed it."""


class End(Struct, omit_defaults=True):
    """An input or an output in the picture. It stands for `count` of them where there are too many to draw."""

    id: str
    label: str
    shape: Shape
    count: int = 1
    shape_assumed: bool = False
    sources: list[str] = []


class Architecture(Struct):
    blocks: list[Block]
    """Each comes after those that feed it."""
    inputs: list[End]
    outputs: list[End]
    signature: str | None
    """Equal for the variants of one network. None where no layer's weights can be seen."""
    svg: str | None = None
