"""`reportgen build`: discover, then read, analyse, draw and render in workers, then write."""

import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from reportgen.core.record.budgets import EXCEEDED, UNKNOWABLE
from reportgen.core.record.index import Index
from reportgen.discover.file import ModelFile
from reportgen.discover.walk import Discovery, discover, no_model_found
from reportgen.errors import UsageError
from reportgen.render.html.variant_links import variant_links
from reportgen.run.context import Build
from reportgen.run.gate import Gate
from reportgen.run.index import gather_index, index_unit
from reportgen.run.listings import Listings
from reportgen.run.pages import Outcome, report_on
from reportgen.run.pool import Pool
from reportgen.run.progress import Progress
from reportgen.run.targets import require_tools
from reportgen.run.warnings import size_warnings, unused_settings
from reportgen.settings import Settings
from reportgen.site.attachments import Attachment, write_zip
from reportgen.site.cache import INDEX_UNIT, Unit, manifest
from reportgen.site.folder import open_site

ATTACHMENTS = (".html", ".htm", ".zip", ".md")


@dataclass(frozen=True)
class BuildResult:
    index: Index
    open_this: Path
    reused: int
    """How many models were unchanged since the last build."""
    warnings: list[str]
    """About the build as a whole. Those about one model are among its findings."""
    cards: list[str]
    """The Markdown files that the report shows."""

    @property
    def over_budget(self) -> list[str]:
        """The models that exceed a budget, or cannot be checked against one."""
        failing = (EXCEEDED, UNKNOWABLE)
        return [entry.source for entry in self.index.models if any(found.code in failing for found in entry.findings)]


def run_build(
    paths: Sequence[Path],
    output: Path,
    settings: Settings,
    pool: Pool,
    gate: Gate | None,
    progress: Progress,
) -> BuildResult:
    """It closes the pool, since nothing may be staged once the site is let go."""
    form = _attachment_form(output)
    attachment = Attachment(output, "summary" if form == ".md" else "report", paths)
    if form:
        attachment.check()
    elif output.is_dir() and any(path.is_dir() and path.samefile(output) for path in paths):
        raise UsageError(f"{output} is an input folder. Build into a folder of its own, such as {output / 'site'}.")
    listings = Listings(output, settings)
    found = discover(paths, settings, output, None if form else listings)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())) if form else output
        site = None if form == ".md" else stack.enter_context(open_site(folder, progress.say))
        stack.enter_context(pool)
        stack.callback(progress.close)
        require_tools(pool, settings)
        build = Build(found, settings, site, gate, pool, progress)

        outcomes = _report_on_all(build, found.files)
        units = {outcome.source: outcome.unit for outcome in outcomes}
        index = gather_index(build, found, units.values())
        if not index.models and not index.failed:
            raise no_model_found(paths, index.skipped)
        if site:
            held = gate.files_to_hold(build.pairing, index) if gate and build.pairing else {}
            index = replace(index, files=sorted([*index.files, *site.stage(held)]))
            for page, links in variant_links(index.models):
                site.fill_slot(page, links)
            units[INDEX_UNIT] = index_unit(build, index, build.cards.for_index(), progress.say)
            index = replace(index, files=sorted({*index.files, *units[INDEX_UNIT].files}))
            site.commit(index.files, manifest(index.files, units, build.verdicts.used(), listings.used()))
        if form:
            _write_attachment(form, index, attachment, folder)

    warnings = [*build.downloads.warnings, *unused_settings(settings, found, index)]
    return BuildResult(
        index=index,
        open_this=output if form else output / "index.html",
        reused=sum(len(outcome.unit.entries) for outcome in outcomes if outcome.reused),
        warnings=warnings if form else [*warnings, *size_warnings(folder, index.files)],
        cards=_cards(build, found, units) if site else [],
    )


def _report_on_all(build: Build, files: Sequence[ModelFile]) -> list[Outcome]:
    build.progress.start(len(files))
    slowest_first = sorted(files, key=lambda file: (not file.is_heavy, -file.bytes))
    reports = [build.pool.start(partial(report_on, build, file), file.is_heavy) for file in slowest_first]
    if build.site:
        build.prepare_keys()
    for outcome in map(Future.result, as_completed(reports)):
        build.progress.advance(outcome.source, outcome.note)
    return [report.result() for report in reports]


def _attachment_form(output: Path) -> str | None:
    """None for a site."""
    return output.suffix.lower() if output.suffix.lower() in ATTACHMENTS and not output.is_dir() else None


def _cards(build: Build, found: Discovery, units: Mapping[str, Unit]) -> list[str]:
    cards = [build.cards.for_model(file) for file in found.files if units[file.source].entries]
    return sorted({card.source for card in (*cards, build.cards.for_index()) if card})


def _write_attachment(form: str, index: Index, attachment: Attachment, site: Path) -> None:
    from reportgen.render.markdown import summary
    from reportgen.site.single_file import single_file

    if form == ".zip":
        write_zip(site, index, attachment)
    else:
        attachment.write_text([summary(index)] if form == ".md" else single_file(site, index))
