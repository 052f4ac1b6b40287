"""Plain text for `show` and `diff`. Names are never cut or wrapped, so they can be copied and searched."""

from collections.abc import Iterator, Sequence

from reportgen.core.record.changes import Diff
from reportgen.core.record.index import PortLine
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.text import UNKNOWN, plural, printable
from reportgen.formats.table import FORMATS
from reportgen.render.facts import changes, figures, interface, ports, tensors
from reportgen.render.facts.container import container_facts
from reportgen.render.facts.conversion import conversion_facts
from reportgen.render.facts.overview import overview
from reportgen.render.facts.parts import few
from reportgen.render.facts.usage import signature_facts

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
    model = overview(report)
    yield f"{report.source}: {model.format}, {report.quantization.label}"
    yield figures.in_a_line(model.figures)
    yield from (f"{verdict.label}: {verdict.text}" for verdict in model.verdicts)
    yield from ("", f"Inputs ({len(model.inputs)})", *_ports(report, report.inputs, model.inputs))
    yield from ("", f"Outputs ({len(model.outputs)})", *_ports(report, report.outputs, model.outputs))
    yield from _graph_advice(report, model.ports_caveat, model.ports_advice)
    yield from _conversion(report)
    yield from _signatures(report)
    yield from _container(report)
    yield from ("", f"Ops ({sum(report.op_counts.values()):,})")
    yield from columns(["", ""], [[op, str(count)] for op, count in report.op_counts.items()])
    if report.findings:
        yield from ("", "Findings", *(f"  {finding.severity}: {finding.message}" for finding in report.findings))
    if with_tensors:
        yield from _tensors(report)


def _ports(report: Report, side: list[Port], lines: list[PortLine]) -> Iterator[str]:
    has_indices = FORMATS[report.format].traits.tensors_go_by_index
    rows = [
        [
            str(port.index) if has_indices else "",
            line.name,
            line.key,
            line.dtype,
            ports.shapes_text(line),
            line.scale,
            line.zero_point,
            ports.bytes_text(line, str),
            line.role,
        ]
        for port, line in zip(side, lines, strict=True)
    ]
    table = columns(["index", "name", "key", "type", "shape", "scale", "zero point", "bytes", "role"], rows)
    yield next(table, "  none found")
    for port, row in zip(side, table, strict=True):
        yield row
        yield from (f"      {note}" for note in ports.port_notes(report, port))


def _graph_advice(report: Report, caveat: str, advice: list[str]) -> Iterator[str]:
    lines = [line for line in (caveat, *advice) if line]
    for others in interface.alternatives(report):
        lines.append(f"{others.label}: {others.first_names}")
    if report.interface and not report.interface.alternatives and (cut := report.interface.cut):
        lines.append(f"Without pre- and post-processing: feed {', '.join(cut.inputs)}; fetch {', '.join(cut.outputs)}")
    if (outputs := interface.outputs_to_freeze(report)) is not None:
        lines.append(f"Freeze with: --output_node_names={outputs}")
    if lines:
        yield from ("", *lines)


def _conversion(report: Report) -> Iterator[str]:
    if facts := conversion_facts(report):
        yield from ("", "Conversion to TFLite", *(f"  {obstacle.message}" for obstacle in facts.obstacles))
        yield from (f"  {line}" for line in (facts.convert_command, facts.cut_command) if line)
        yield f"  {facts.command or facts.why_no_command}"
        yield "  For a Python script, add --convert."


def _signatures(report: Report) -> Iterator[str]:
    rows = [
        [each.key, ", ".join(link.text for link in each.inputs), ", ".join(link.text for link in each.outputs)]
        for each in signature_facts(report)
    ]
    if rows:
        yield from ("", "Signatures", *columns(["key", "inputs", "outputs"], rows))


def _container(report: Report) -> Iterator[str]:
    if not (facts := container_facts(report)):
        return
    yield from ("", "Container", *columns(["", ""], facts.details))
    if facts.language_model:
        yield from ("", "Language model", *columns(["", ""], facts.language_model))
    if rows := [[row.name, row.kind, str(row.bytes), row.share, row.details] for row in facts.sections]:
        yield from ("", "Sections", *columns(["name", "kind", "bytes", "share", "details"], rows))


def _tensors(report: Report) -> Iterator[str]:
    traits = FORMATS[report.format].traits
    headings = ["index", "type", "shape", "bytes", "kind", "allocation", "scale", "zero point", "range", "name"]
    for graph in report.graphs:
        rows = [
            [
                str(tensor.index),
                tensor.dtype,
                tensors.shape_with_assumption(tensor, traits),
                UNKNOWN if tensor.bytes is None else str(tensor.bytes),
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
    for line in facts.lines:
        yield f"  {'BREAKING: ' if line.breaking else ''}{line.message}"
    if facts.not_compared:
        yield f"  {facts.not_compared}"
    yield from columns(["", "old", "new", "change"], facts.figures)
    groups = few(facts.groups, _MOST_GROUPS)
    for group in groups.shown:
        yield f"  {plural(len(group.layers), 'layer')} {group.kind}, {group.detail}: {group.examples}"
    if groups.hidden:
        yield f"  and {groups.hidden:,} more kinds of change. --json lists them all."
