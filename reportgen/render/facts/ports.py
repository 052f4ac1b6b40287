"""A model's inputs and outputs."""

from collections.abc import Callable

from msgspec import Struct

from reportgen.core.model import Shape
from reportgen.core.record.index import PortLine, ShapeNote
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.text import UNKNOWN, count_text, shape_text, some_of, value_text
from reportgen.formats.table import FORMATS
from reportgen.formats.traits import Traits
from reportgen.render.facts import accepted_shapes, tensors
from reportgen.render.facts.parts import assumed


class PortFacts(Struct, frozen=True):
    line: PortLine
    index: int
    description: str
    needs: str
    """The first few of the inputs that an output needs."""
    accepts: str
    """Only where there is more to it than the shape says."""


class PortTable(Struct, frozen=True):
    inputs: list[PortFacts]
    outputs: list[PortFacts]
    has_indices: bool
    has_keys: bool
    has_scales: bool
    note: str


def port_line(port: Port, traits: Traits) -> PortLine:
    note = _shape_note(port, traits)
    return PortLine(
        name=port.name,
        key=port.key or "",
        role=_role_text(port),
        dtype=port.dtype,
        shape=shape_text(port.shape),
        brief_shape=_brief_shape(port, note),
        shape_note=note,
        bytes=port.bytes,
        scale=_scale_text(port),
        zero_point=tensors.zero_point_text(port.quantization),
    )


def _role_text(port: Port) -> str:
    if port.role in ("data", "output"):
        return ""
    if port.value is None:
        return port.role
    verb = "default" if port.role == "optional" else "feed"
    return f"{port.role}: {verb} {value_text(port.value)}"


def _shape_note(port: Port, traits: Traits) -> ShapeNote | None:
    if port.suggested_shape is not None and not tensors.is_as_stored(port, traits):
        shape = shape_text(port.suggested_shape)
        if port.reason if traits.stores_shapes else port.role == "data" and not port.accepts:
            return ShapeNote("stated", shape, is_to_use=True)
        return ShapeNote("suggested", shape, is_to_use=True, is_guess=True)
    if port.allocated_shape:
        return ShapeNote("once allocated", shape_text(port.allocated_shape), is_to_use=True)
    if port.assumed_shape is None:
        return None
    if tensors.is_as_stored(port, traits):
        return ShapeNote("dynamic, stored as", shape_text(port.assumed_shape))
    return ShapeNote("assumed", shape_text(port.assumed_shape), is_guess=True)


def _brief_shape(port: Port, note: ShapeNote | None) -> str:
    if port.shape is None and port.suggested_shape is not None and note:
        return f"{_tight(port.suggested_shape)} ({note.label})"
    return _tight(port.allocated_shape or port.shape)


def _tight(shape: Shape) -> str:
    return "scalar" if shape == [] else shape_text(shape).replace(", ", ",")


def _scale_text(port: Port) -> str:
    if scale := tensors.scale_text(port.quantization):
        return scale
    span = tensors.range_text(port.quantization)
    return f"range {span}" if span else ""


def brief_text(line: PortLine) -> str:
    return f"{line.dtype} {line.brief_shape}"


def shapes_text(line: PortLine, spell: Callable[[str], str] = str) -> str:
    """The shape with its note. `spell` marks up each shape."""
    if not (note := line.shape_note):
        return spell(line.shape)
    return f"{spell(line.shape)}, {note.label} {spell(note.shape)}"


def bytes_text(line: PortLine, spell: Callable[[int], str] = count_text) -> str:
    if line.bytes is None:
        return UNKNOWN
    is_guess = line.shape_note is not None and line.shape_note.is_guess
    return assumed(spell(line.bytes)) if is_guess else spell(line.bytes)


def port_notes(report: Report, port: Port) -> list[str]:
    """All that its line leaves unsaid, with no name cut."""
    notes = [_description(port)]
    if port.formula:
        notes.append(port.formula.to_real)
    if port.accepts:
        notes += [accepted_shapes.limits_text(port.accepts), *port.accepts.notes]
    notes.append(_needs_text(report, port, ", ".join))
    return [note for note in notes if note]


def port_table(report: Report) -> PortTable:
    traits = FORMATS[report.format].traits
    ports = report.inputs + report.outputs
    return PortTable(
        inputs=[_port_facts(report, port, traits) for port in report.inputs],
        outputs=[_port_facts(report, port, traits) for port in report.outputs],
        has_indices=traits.tensors_go_by_index,
        has_keys=any(port.key for port in ports),
        has_scales=traits.stores_scales or any(port.quantization for port in ports),
        note="Shapes are as stored in the file." if traits.stores_shapes else "",
    )


def _port_facts(report: Report, port: Port, traits: Traits) -> PortFacts:
    accepts = ""
    if port.accepts and port.accepts.notes and port.accepts.dimensions:
        accepts = f"accepts {accepted_shapes.sizes_text(port.accepts.dimensions)}"
    needs = _needs_text(report, port, lambda names: some_of(names, 6))
    return PortFacts(port_line(port, traits), port.index, _description(port), needs, accepts)


def _description(port: Port) -> str:
    return port.meaning or port.reason or ""


def _needs_text(report: Report, port: Port, spell: Callable[[list[str]], str]) -> str:
    return f"Needs {spell(port.needs)}." if len(report.inputs) > 1 and port.needs else ""
