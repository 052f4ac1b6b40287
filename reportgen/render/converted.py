"""Plain text for `convert`."""

import shlex
from collections.abc import Iterator

from reportgen.core.record.converted import Converted
from reportgen.core.record.ports import Port
from reportgen.core.text import size_text, value_text
from reportgen.formats.table import FORMATS
from reportgen.formats.traits import Traits
from reportgen.render.facts.ports import port_line
from reportgen.render.terminal import columns
from reportgen.render.verification_text import verification_lines

_VERDICTS = {
    "equal": "It gives the answers of its source.",
    "differs": "It DIFFERS from its source.",
    "unchecked": "It is UNCHECKED against its source.",
}


def converted_lines(converted: Converted) -> Iterator[str]:
    form = f", {converted.quantize}" if converted.quantize else ""
    yield f"Wrote {converted.output} ({size_text(converted.bytes)}{form}) from {converted.source}."
    yield " ".join(filter(None, (_VERDICTS[converted.verdict], converted.reason)))
    for title, ports in (("Inputs", converted.inputs), ("Outputs", converted.outputs)):
        yield from ("", f"{title} ({len(ports)})", *_ports(ports, FORMATS[converted.format].traits))
    yield from _paragraph("Notes", list(_notes(converted)))
    yield from _paragraph("Flex ops", list(_flex(converted)))
    if converted.verification:
        yield from ("", *verification_lines(converted.verification))


def _paragraph(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield from ("", title, *(f"  {line}" for line in lines))


def _ports(ports: list[Port], traits: Traits) -> Iterator[str]:
    lines = (port_line(port, traits) for port in ports)
    rows = [[line.name, line.key, line.dtype, line.shape, line.scale, line.zero_point] for line in lines]
    return columns(["name", "key", "type", "shape", "scale", "zero point"], rows)


def _notes(converted: Converted) -> Iterator[str]:
    if converted.confidence:
        yield (
            f"The inputs and outputs are a guess, of {converted.confidence} confidence. "
            "'reportgen show' lists the alternatives."
        )
    if converted.pinned:
        yield f"Pinned: {', '.join(f'{name} = {value_text(value)}' for name, value in converted.pinned.items())}."
    yield from converted.notes


def _flex(converted: Converted) -> Iterator[str]:
    if not converted.flex_ops:
        yield "None."
        return
    yield f"{', '.join(converted.flex_ops)}. These need the Flex delegate at run time."
    if converted.cut:
        yield f"This part converts without them: {shlex.join(converted.cut.flags)}"
    else:
        yield "No cut was found that keeps every layer and leaves them out."
