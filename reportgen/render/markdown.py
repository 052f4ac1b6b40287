"""Markdown for release notes, pull requests and job summaries."""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from reportgen.core.record.changes import Diff, ModelDiff
from reportgen.core.record.index import Entry, HeadlineFigure, Index, Overview, PortLine
from reportgen.core.record.omission import Omission
from reportgen.core.text import printable, shorten
from reportgen.render.facts import changes, figures, ports
from reportgen.render.facts.parts import few

RELEASE_TEXT_LIMIT = 125_000
"""GitHub's, in characters."""
_ROOM_FOR_NOTE = 300
_MOST_ROWS = 30
_FIGURES_OF_EVERY_MODEL = ("bytes", "parameters", "macs")


def _entities(text: str, special: str) -> str:
    return re.sub(special, lambda match: f"&#{ord(match[0])};", printable(text))


def plain(text: str) -> str:
    """Also breaks up what GitHub would turn into a link or a mention."""
    escaped = _entities(text, r"[\\`*\[\]<>|&~$#{}]|(?<![^\W_])_|_(?![^\W_])")
    return re.sub(r"(@|://|\bwww\.)", "<span>\\1</span>", escaped)


def code(text: str) -> str:
    text = shorten(text, 160)
    if re.fullmatch(r"[\w./:;,?@+=()\[\]-]+( [\w./:;,?@+=()\[\]-]+)*", text):
        return f"`{text}`"
    return "<code>" + _entities(text, r"[^\w ./:;,-]|_") + "</code>" if text else ""


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = [headings, ["---"] * len(headings), *rows]
    return [*("| " + " | ".join(line) + " |" for line in lines), ""] if len(lines) > 2 else []


def _fit(essential: Iterable[str], sections: Iterable[Iterable[str]]) -> str:
    """Whole sections while they fit, and a note for what does not."""
    blocks = [*(f"{line}\n" for line in essential), *("\n".join(section) + "\n" for section in sections)]
    size = 0
    for count, block in enumerate(blocks):
        size += len(block.encode())
        if size > RELEASE_TEXT_LIMIT - _ROOM_FOR_NOTE:
            return (
                "".join(blocks[:count])
                + "\nThe rest is left out to fit GitHub's length limit. The HTML report has it all.\n"
            )
    return "".join(blocks).rstrip("\n") + "\n"


def summary(index: Index) -> str:
    essential = [f"## {plain(index.title)}", "", *_failures(index.failed)]
    if diffs := index.diffs:
        essential += [changes.headline(diffs), "", *_breaking(diffs)]
    return _fit([*essential, *_model_table(index.models)], map(_model, index.models))


def _model_table(entries: list[Entry]) -> list[str]:
    labels = [figure.label for entry in entries[:1] for figure in _table_figures(entry)]
    rows = (
        [
            code(entry.source),
            entry.overview.format,
            entry.overview.quantization,
            *map(figures.cell_text, _table_figures(entry)),
            f"`{entry.sha256}`",
        ]
        for entry in entries
    )
    return table(["Model", "Format", "Quantization", *labels, "SHA-256"], rows)


def _table_figures(entry: Entry) -> list[HeadlineFigure]:
    return [figure for figure in entry.overview.figures if figure.key in _FIGURES_OF_EVERY_MODEL]


def _failures(failed: list[Omission]) -> list[str]:
    return (
        [*(f"- **Could not read** {code(failure.source)}: {plain(failure.reason)}" for failure in failed), ""]
        if failed
        else []
    )


def _breaking(diffs: list[ModelDiff]) -> list[str]:
    lines = [
        f"- **Breaking**, {code(diff.source)}: {plain(line.message)}"
        for diff in changes.breaking_first(diffs)
        for line in changes.change_lines(diff.breaking)
    ]
    return [*lines, ""] if lines else []


def _model(entry: Entry) -> Iterator[str]:
    model = entry.overview
    line = plain(figures.in_a_line(model.figures))
    if entry.download:
        line += f", [download]({quote(entry.download, safe=':/%?=&#@+')})"
    yield from (f"### {code(entry.source)}", "", line, "")
    if model.verdicts:
        yield from (*(f"- **{plain(verdict.label)}**: {plain(verdict.text)}" for verdict in model.verdicts), "")
    yield from _ports(model)
    if entry.findings:
        yield from (*(f"- **{finding.severity}**: {plain(finding.message)}" for finding in entry.findings), "")


def _ports(model: Overview) -> Iterator[str]:
    rows = [_port_row("input", line) for line in model.inputs[:_MOST_ROWS]]
    rows += [_port_row("output", line) for line in model.outputs[:_MOST_ROWS]]
    yield from table(["", "Name", "Key", "Type", "Shape", "Bytes", "Scale", "Zero point"], rows)
    if hidden := len(model.inputs) + len(model.outputs) - len(rows):
        yield from (f"And {hidden:,} more inputs and outputs.", "")
    if model.ports_caveat:
        yield from (plain(model.ports_caveat), "")
    if model.ports_advice:
        yield from (*(f"- {plain(line)}" for line in model.ports_advice), "")


def _port_row(side: str, line: PortLine) -> list[str]:
    return [
        f"{side}, {plain(line.role)}" if line.role else side,
        code(line.name),
        code(line.key),
        plain(line.dtype),
        ports.shapes_text(line, code),
        ports.bytes_text(line),
        line.scale,
        line.zero_point,
    ]


def diff_markdown(diff: Diff) -> str:
    essential = [
        "## Model changes",
        "",
        changes.headline(diff.models),
        "",
        *_failures(diff.failed),
        *_breaking(diff.models),
    ]
    return _fit(
        essential,
        (_model_changes(model) for model in changes.breaking_first(diff.models) if model.status != "identical"),
    )


def _model_changes(diff: ModelDiff) -> Iterator[str]:
    facts = changes.change_facts(diff)
    yield from (f"### {code(facts.source)}: {plain(facts.status)}", "")
    if others := [f"- {plain(line.message)}" for line in facts.lines if not line.breaking]:
        yield from (*others, "")
    if facts.not_compared:
        yield from (plain(facts.not_compared), "")
    yield from table(["", "Old", "New", "Change"], ([plain(cell) for cell in row] for row in facts.figures))
    groups = few(facts.groups, _MOST_ROWS)
    rows = ([f"{len(each.layers):,} {each.kind}", plain(each.detail), code(each.examples)] for each in groups.shown)
    yield from table(["Layers", "How", "Which"], rows)
    if groups.hidden:
        yield from (f"And {groups.hidden:,} more kinds of change.", "")
