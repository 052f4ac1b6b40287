"""The calls that workers perform. Each imports its libraries itself, so the parent process loads none of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from reportgen.core.memory import share_equal_values
from reportgen.core.model import Finding
from reportgen.core.record.changes import Diff
from reportgen.core.record.index import Entry, Index
from reportgen.core.record.report import Report
from reportgen.core.release import StoredRecord
from reportgen.core.serial import read_stored
from reportgen.discover.cards import CardFile
from reportgen.site.addresses import PAGE_TO_TOP
from reportgen.site.theme import Theme

if TYPE_CHECKING:
    from reportgen.render.html.cards import Card


@dataclass
class PageJob:
    record: StoredRecord
    """The task empties its own copy once it has decoded it."""
    theme: Theme | None
    """None when only the index entry is wanted."""
    card: CardFile | None
    download: str | None
    compared: bool
    partner: StoredRecord | None
    drawing_failure: str | None = None
    """Why an earlier try failed, if this one is to do without the drawing."""
    card_failure: str | None = None


@dataclass
class Rendered:
    files: dict[str, bytes]
    consulted: list[Path]


@dataclass
class Page(Rendered):
    entry: Entry


def decode(record: StoredRecord) -> Report:
    return read_stored(record.json, Report, f"The record of {record.source}")


def warm_up(theme: Theme) -> None:
    """Get ready to render while another worker reads."""
    import reportgen.render.entries
    import reportgen.render.html.index_page
    import reportgen.render.html.model_page  # noqa: F401
    from reportgen.render.html.environment import precompile

    precompile(theme)


def _card(file: CardFile | None, root: str) -> "Card | None":
    from reportgen.render.html.cards import render_card

    return render_card(file, root) if file else None


def render_model(job: PageJob) -> Page:
    from reportgen.render.entries import make_entry

    report = _as_published(job)
    if job.theme is None:
        return Page({}, [], make_entry(report, job.download))
    from reportgen.draw.drawing import draw_model
    from reportgen.render.html.model_page import model_files

    card = _card(job.card, PAGE_TO_TOP)
    entry = make_entry(report, job.download, card.brief if card else None)
    files = model_files(report, [] if job.drawing_failure else draw_model(report), job.theme, card, job.download)
    return Page(files, card.consulted if card else [], entry)


def _as_published(job: PageJob) -> Report:
    """The record, with what only this build knows of it."""
    report = msgspec.json.decode(job.record.json, type=Report)
    job.record = job.record._replace(json=b"")
    share_equal_values(report.graphs)
    changes, findings = None, list(report.findings)
    if job.compared:
        from reportgen.compare.models import breaking_findings, compare_with

        changes = compare_with(job.partner, report)
        findings[:0] = breaking_findings(changes)
    if job.drawing_failure:
        message = f"The graph could not be drawn, though the tables list all of it. {job.drawing_failure}"
        findings.append(Finding("drawing-failed", "warning", message))
    if job.card_failure:
        message = f"The page could not be made with its model card. {job.card_failure}"
        findings.append(Finding("card-failed", "warning", message))
    return msgspec.structs.replace(report, changes=changes, findings=findings)


def render_index(index: Index, theme: Theme, card_file: CardFile | None) -> Rendered:
    from reportgen.render.html.index_page import index_files

    card = _card(card_file, "")
    return Rendered(index_files(index, theme, card), card.consulted if card else [])


def render_diff_page(diff: Diff, theme: Theme) -> bytes:
    from reportgen.render.html.diff_page import diff_page

    return diff_page(diff, theme)


def probe(path: Path, **options: Any) -> list[str]:
    from reportgen.run.probe import run_probe

    return run_probe(path, **options)
