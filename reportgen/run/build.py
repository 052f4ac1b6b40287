"""`reportgen build`: discover, then read, analyse, draw and render in workers, then write."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from reportgen.core.record.budgets import EXCEEDED, UNKNOWABLE
from reportgen.core.record.index import Index
from reportgen.core.text import size_text
from reportgen.discover.cards import CardFinder
from reportgen.discover.walk import Discovery, discover, no_model_found
from reportgen.errors import UsageError, nearest
from reportgen.render.html.variant_links import variant_links
from reportgen.run.context import Build
from reportgen.run.copies import Reader
from reportgen.run.downloads import Downloads
from reportgen.run.gate import Gate
from reportgen.run.index import gather_index, index_unit
from reportgen.run.listings import Listings
from reportgen.run.pages import report_on
from reportgen.run.pool import Pool
from reportgen.run.progress import Progress
from reportgen.run.targets import require_tools
from reportgen.settings import Settings
from reportgen.site.attachments import Attachment, write_zip
from reportgen.site.cache import INDEX_UNIT, Cache, Unit, manifest
from reportgen.site.folder import open_site
from reportgen.site.theme import load_theme
from reportgen.site.verdicts import Verdicts

ATTACHMENTS = (".html", ".htm", ".zip", ".md")
PAGES_SITE_BYTES = 1_000_000_000
GIT_FILE_BYTES = 100 << 20
_NEAR = 0.8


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
    paths: Sequence[Path], output: Path, settings: Settings, jobs: int | None, gate: Gate | None, progress: Progress
) -> BuildResult:
    form = _attachment_form(output)
    attachment = Attachment(output, "summary" if form == ".md" else "report", paths)
    if form:
        attachment.check()
    elif output.is_dir() and any(path.is_dir() and path.samefile(output) for path in paths):
        raise UsageError(f"{output} is an input folder. Build into a folder of its own, such as {output / 'site'}.")
    listings = Listings(output, settings)
    found = discover(paths, settings, output, None if form else listings)
    theme, downloads = load_theme(settings), Downloads(settings.download_url, found.files)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())) if form else output
        site = None if form == ".md" else stack.enter_context(open_site(folder, progress.say))
        pool = stack.enter_context(Pool(jobs))
        stack.callback(progress.close)
        require_tools(pool, settings)
        cache = Cache(site)
        verdicts = Verdicts(cache.verdicts)
        pairing = gate.pair(found, settings, pool, verdicts) if gate else None
        reader = Reader(found, settings, pool, verdicts)
        build = Build(
            settings,
            theme,
            pairing,
            site,
            cache,
            verdicts,
            pool,
            reader,
            CardFinder(found, settings),
            downloads,
            progress,
        )

        progress.start(len(found.files))
        slowest_first = sorted(found.files, key=lambda file: (not file.is_heavy, -file.bytes))
        reports = [pool.start(partial(report_on, build, file), file.is_heavy) for file in slowest_first]
        units, reused = {}, 0
        for outcome in map(Future.result, as_completed(reports)):
            units[outcome.source] = outcome.unit
            reused += len(outcome.unit.entries) if outcome.reused else 0
            progress.advance(outcome.source, outcome.note)

        index = gather_index(build, found, units.values())
        if not index.models and not index.failed:
            raise no_model_found(paths, index.skipped)
        if site and gate and pairing:
            index = replace(index, files=sorted([*index.files, *site.stage(gate.files_to_hold(pairing, index))]))
        if site:
            for page, links in variant_links(index.models):
                site.fill_slot(page, links)
            units[INDEX_UNIT] = index_unit(build, index, build.cards.for_index(), progress.say)
            index = replace(index, files=sorted({*index.files, *units[INDEX_UNIT].files}))
            site.commit(index.files, manifest(index.files, units, verdicts.used(), listings.used()))
        if form:
            _write_attachment(form, index, attachment, folder)
    warnings = [
        *downloads.warnings,
        *_unused_settings(settings, found, index),
        *([] if form else size_warnings(folder, index.files)),
    ]
    return BuildResult(
        index, output if form else output / "index.html", reused, warnings, _cards(build, found, units) if site else []
    )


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


def _unused_settings(settings: Settings, found: Discovery, index: Index) -> Iterator[str]:
    used = {settings.key_for(file.location) for file in found.files}
    used |= {settings.key_for(Path(entry.source)) for entry in index.models}
    for key in settings.models:
        if key not in used:
            yield f"The settings for '{key}' match no model here.{nearest(key, (file.source for file in found.files))}"
    held = {pattern for entry in index.models for pattern in settings.budgets_for(entry.source)}
    for pattern in settings.budgets:
        if pattern not in held:
            yield f"The budget for '{pattern}' matches no model here."


def size_warnings(site: Path, files: Sequence[str]) -> Iterator[str]:
    sizes = {name: (site / name).stat().st_size for name in files}
    if (total := sum(sizes.values())) > _NEAR * PAGES_SITE_BYTES:
        yield f"The site is {size_text(total)}, and GitHub Pages takes 1 GB at most. Use --exclude."
    for name, size in sizes.items():
        if size > GIT_FILE_BYTES // 2:
            yield f"{name} is {size_text(size)}. A branch takes no file over 100 MiB, so deploy as an artifact."
