"""Plain text for `show` and `diff`. Names are never cut or wrapped, so they can be copied and searched."""

from collections.abc import Iterator, Sequence

from reportgen.core.record.changes import Diff
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.text import count_text, plural, printable, shape_text, size_text, value_text
from reportgen.formats.table import FORMATS
from reportgen.render.facts import accepted_shapes, changes, file, interface, tensors
from reportgen.render.facts.parts import few

_WIDEST_PADDED = 48
_MOST_GROUPS = 25


def columns(headings: Sequence[str], rows: Sequence[Sequence[str]], indent: str = "  ") -> Iterator[str]:
    """Aligned, without the columns that are empty."""
    kept = [at for at in range(len(headings)) if any(row[at] for row in rows)]
    lines = [[printable(row[at]) for at in kept] for row in (headings, *rows) if any(row)]
    widths = [min(max(map(len, column)), _WIDEST_PADDED) for column in zip(*lines, strict=True)]
    for line in lines if rows else ():
        yield (indent + "  ".join(map(str.ljust, line, widths))).rstrip()


def show_lines(report: Report, with_tensors: bool) -> Iterator[str]:
    figures = [
        size_text(report.bytes),
        f"{count_text(report.parameters)} parameters",
        f"{count_text(report.macs)} MACs",
    ]
    if report.memory:
        figures.append(f"arena {count_text(report.memory.arena_bytes)} bytes")
    if report.deployment and report.deployment.minimum_runtime:
        figures.append(f"runtime {report.deployment.minimum_runtime} or later")
    yield f"{report.source}: {file.format_title(report)}, {report.quantization.verdict}"
    yield ", ".join(figures)
    for title, ports in (("Inputs", report.inputs), ("Outputs", report.outputs)):
        yield from ("", f"{title} ({len(ports)})", *_ports(report, ports))
    yield from _graph_advice(report)
    if len(report.signatures) > 1:
        rows = [
            [signature.key, ", ".join(signature.inputs), ", ".join(signature.outputs)]
            for signature in report.signatures
        ]
        yield from ("", "Signatures", *columns(["key", "inputs", "outputs"], rows))
    yield from ("", f"Ops ({sum(report.op_counts.values()):,})")
    yield from columns(["", ""], [[op, str(count)] for op, count in report.op_counts.items()])
    if report.findings:
        yield from ("", "Findings", *(f"  {finding.severity}: {finding.message}" for finding in report.findings))
    if with_tensors:
        yield from _tensors(report)


def _ports(report: Report, ports: list[Port]) -> Iterator[str]:
    traits = FORMATS[report.format].traits
    rows = [
        [
            str(port.index) if traits.tensors_go_by_index else "",
            port.name,
            port.key or "",
            port.dtype,
            tensors.shape_with_assumption(port, traits),
            tensors.scale_text(port.quantization),
            tensors.zero_point_text(port.quantization),
            "?" if port.bytes is None else str(port.bytes),
        ]
        for port in ports
    ]
    lines = columns(["index", "name", "key", "type", "shape", "scale", "zero point", "bytes"], rows)
    yield next(lines, "  none found")
    for port, line in zip(ports, lines, strict=True):
        yield line
        yield from (f"      {note}" for note in _port_notes(report, port) if note)


def _port_notes(report: Report, port: Port) -> Iterator[str | None]:
    yield port.meaning
    yield port.reason
    yield f"Once allocated: {shape_text(port.allocated_shape)}." if port.allocated_shape else None
    yield port.formula.to_real if port.formula else None
    if port.role != "output" and port.value is not None:
        yield f"Feed {value_text(port.value)} ({port.role})."
    if port.accepts and port.accepts.dimensions:
        setters = [
            f"axis {axis} by {limits.set_by}" for axis, limits in enumerate(port.accepts.dimensions) if limits.set_by
        ]
        yield f"Accepts {accepted_shapes.sizes_text(port.accepts.dimensions)}" + (
            f", set on {', '.join(setters)}." if setters else "."
        )
    if report.interface and port.suggested_shape is not None:
        yield f"Suggested shape: {shape_text(port.suggested_shape)}."
    yield from port.accepts.notes if port.accepts else ()
    if len(report.inputs) > 1 and port.needs:
        yield f"Needs {', '.join(port.needs)}."


def _graph_advice(report: Report) -> Iterator[str]:
    lines = []
    for others in interface.alternatives(report):
        lines.append(f"{others.label}: {others.first_names}")
    if report.interface and (cut := report.interface.cut):
        lines.append(f"Without pre- and post-processing: feed {', '.join(cut.inputs)}; fetch {', '.join(cut.outputs)}")
    if (outputs := interface.outputs_to_freeze(report)) is not None:
        lines.append(f"Freeze with: --output_node_names={outputs}")
    if lines:
        yield from ("", *lines)
    if conversion := report.conversion:
        yield from ("", "Conversion to TFLite", *(f"  {obstacle.message}" for obstacle in conversion.obstacles))
        yield f"  {conversion.command}" if conversion.command else "  tflite_convert cannot do this one."
        yield "  For a Python script, add --convert."


def _tensors(report: Report) -> Iterator[str]:
    headings = ["index", "type", "shape", "bytes", "kind", "allocation", "scale", "zero point", "range", "name"]
    for graph in report.graphs:
        rows = [
            [
                str(tensor.index),
                tensor.dtype,
                shape_text(tensor.shape),
                "?" if tensor.bytes is None else str(tensor.bytes),
                tensor.kind,
                tensor.allocation or "",
                tensors.scale_text(tensor.quantization),
                tensors.zero_point_text(tensor.quantization),
                tensors.range_text(tensor.quantization),
                tensor.name,
            ]
            for tensor in graph.tensors
        ]
        yield from ("", f"Tensors of {graph.name} ({len(rows):,})", *columns(headings, rows))


def diff_lines(diff: Diff) -> Iterator[str]:
    yield changes.headline(diff.models)
    for failure in diff.failed:
        yield f"Could not read {failure.source}: {failure.reason}"
    for model in changes.breaking_first(diff.models):
        yield from ("", *_model_changes(changes.change_facts(model)))


def _model_changes(facts: changes.ChangeFacts) -> Iterator[str]:
    yield f"{facts.source}: {facts.status}"
    for change in facts.changes:
        yield f"  {'BREAKING: ' if change.breaking else ''}{change.message}"
    yield from columns(["", "old", "new", "change"], facts.figures)
    groups = few(facts.groups, _MOST_GROUPS)
    for group in groups.shown:
        yield f"  {plural(len(group.layers), 'layer')} {group.kind}, {group.detail}: {group.examples}"
    if groups.hidden:
        yield f"  and {groups.hidden:,} more kinds of change. --json lists them all."
