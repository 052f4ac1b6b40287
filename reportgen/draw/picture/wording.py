"""What the picture says of a block, in its box and to a screen reader."""

from reportgen.core.record.architecture import Architecture, Block, End, Step
from reportgen.core.record.report import Report
from reportgen.core.text import compact_shape, plural, rounded_count

_SMALLEST_SHARE = 0.005


def counted(item: Block | Step) -> str:
    return item.label if item.repeats == 1 else f"{item.label} ×{item.repeats:,}"


def shape_line(item: Block | End) -> str:
    shape = item.output_shape if isinstance(item, Block) else item.shape
    text = "shape unknown" if shape is None else compact_shape(shape)
    return f"{text} *" if item.shape_assumed else text


def figures(block: Block) -> list[str]:
    """Parameters and MACs. What a block has none of is left out."""
    words = []
    if block.parameters != 0:
        words.append("params unknown" if block.parameters is None else f"{rounded_count(block.parameters)} params")
    if block.macs is None:
        words.append("MACs unknown")
    elif block.macs and block.mac_share is not None:
        words.append(f"{_percentage(block.mac_share)} MACs")
    elif block.macs:
        words.append(f"{rounded_count(block.macs)} MACs" + (" a pass" if block.in_loop else ""))
    return words


def _percentage(share: float) -> str:
    if share <= _SMALLEST_SHARE:
        return "<1%"
    return ">99%" if 1 - _SMALLEST_SHARE <= share < 1 else f"{share:.0%}"


def steps_line(block: Block) -> str:
    return (" | " if block.steps_are_branches else ", ").join(map(counted, block.steps))


def block_summary(block: Block) -> str:
    facts = [steps_line(block), block.detail, f"output {shape_line(block)}", *figures(block)]
    return f"{counted(block)}: " + "; ".join(fact for fact in facts if fact)


def footnote(report: Report, architecture: Architecture) -> str:
    notes = []
    if report.parameters:
        notes.append(f"{rounded_count(report.parameters)} parameters")
    if report.macs:
        notes.append(f"{rounded_count(report.macs)} MACs")
    if any(block.repeats > 1 for block in architecture.blocks):
        notes.append("×N: the figures are of all N repeats, the shape is the last one's")
    items: list[Block | End] = [*architecture.inputs, *architecture.blocks, *architecture.outputs]
    if any(item.shape_assumed for item in items):
        notes.append("* for an assumed input size")
    if others := len({signature.graph for signature in report.signatures} - {0}):
        notes.append(f"{plural(others, 'other signature')} not shown")
    return " · ".join(notes)


def description(architecture: Architecture) -> str:
    if not architecture.blocks:
        return "No op lies between the inputs and the outputs."
    numbers = {block.id: f"block {number}" for number, block in enumerate(architecture.blocks, start=1)}
    numbers |= {end.id: "an input" for end in architecture.inputs}
    sentences = []
    for number, block in enumerate(architecture.blocks, start=1):
        sources = " and ".join(dict.fromkeys(numbers[source] for source in block.sources))
        is_in_line = sources in ("", f"block {number - 1}")
        sentences.append(f"{number}. {block_summary(block)}" + ("." if is_in_line else f"; fed by {sources}."))
    return " ".join(sentences)
