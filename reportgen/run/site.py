"""Read and render every model that the site does not already hold, then its index."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from operator import attrgetter
from pathlib import Path

from reportgen.compare.releases import Pairing
from reportgen.core.record.index import Index
from reportgen.core.record.omission import Omission
from reportgen.core.record.report import SCHEMA_VERSION
from reportgen.discover.cards import CardFile, CardFinder
from reportgen.discover.file import ModelFile
from reportgen.discover.walk import Discovery
from reportgen.errors import ModelError
from reportgen.render.entries import download_link
from reportgen.run import tasks
from reportgen.run.pool import Pool, Task
from reportgen.run.progress import Progress
from reportgen.run.releases import queue_read, time_limit
from reportgen.settings import Settings
from reportgen.site.cache import (
    INDEX_UNIT,
    Cache,
    Unit,
    digest_if_readable,
    fingerprint,
    manifest,
    note_consulted,
    program_fingerprint,
    seal_of,
)
from reportgen.site.folder import SiteFolder
from reportgen.site.theme import Theme


@dataclass
class _Job:
    file: ModelFile
    card: CardFile | None
    unit: Unit
    sha256: str = ""
    pages_left: int = 0
    reusable: bool = True


class SiteBuilder:
    """Without a `site`, nothing is rendered and only the index's data is made."""

    def __init__(
        self,
        settings: Settings,
        theme: Theme,
        pairing: Pairing | None,
        site: SiteFolder | None,
        pool: Pool,
        progress: Progress,
    ) -> None:
        self._settings = settings
        self._theme = theme
        self._pairing = pairing
        self._site = site
        self._pool = pool
        self._progress = progress
        self._cache = Cache(site)
        self._cards = CardFinder()
        self._units: dict[str, Unit] = {}
        self.reused = 0

    def build(self, found: Discovery, card_folder: Path | None) -> Index:
        self._progress.start(len(found.files))
        jobs = [_Job(file, self._cards.for_model(file), Unit()) for file in found.files]
        jobs.sort(key=lambda job: -job.file.bytes)
        known = [job for job in jobs if job.file.source in self._cache]
        with ThreadPoolExecutor(self._pool.size) as threads:  # hashing releases the interpreter's lock
            for job, unit in zip(known, threads.map(self._earlier_result, known), strict=True):
                if unit:
                    self._units[job.file.source] = unit
                    self.reused += len(unit.entries)
                    self._progress.advance(job.file.source, "unchanged")
        self._begin([job for job in jobs if job.file.source not in self._units])
        self._pool.run()
        index = self._index(found)
        if self._site and (index.models or index.failed):
            self._finish_site(
                self._site, index, self._cards.for_index(card_folder) if card_folder else None, found.root
            )
        return index

    @cached_property
    def _shared_key(self) -> str:
        baseline = self._pairing.fingerprint_parts() if self._pairing else None
        theme = self._theme.title, self._theme.files()
        return fingerprint(program_fingerprint(), theme, self._settings.download_url, baseline)

    def _key(self, card: CardFile | None, *inputs: object) -> str:
        card_key = card and (digest_if_readable(card.path, card.folder), len(card.path.relative_to(card.folder).parts))
        return fingerprint(self._shared_key, card_key, *inputs)

    def _model_key(self, job: _Job) -> str:
        file = job.file
        return self._key(job.card, file.source, file.content, job.sha256, self._settings.for_model(file.location))

    def _earlier_result(self, job: _Job) -> Unit | None:
        try:
            job.sha256 = job.file.sha256()
        except OSError:
            return None  # the worker will say why
        return self._cache.reusable(job.file.source, self._model_key(job), job.file.folder)

    def _begin(self, jobs: list[_Job]) -> None:
        for job in jobs:
            queue_read(self._pool, job.file, job.sha256 or None, self._settings, partial(self._was_read, job))
        if jobs and self._site and self._pool.size > 1:
            # Right behind the first reading, so that a second worker is ready to render its result.
            warm_up = partial(tasks.warm_up, self._theme)
            self._pool.submit(Task(warm_up, lambda _: None, self._settings.timeout, (0, jobs[0].file.bytes)))

    def _was_read(self, job: _Job, result: tasks.Records) -> None:
        job.sha256, job.pages_left = result.sha256, len(result.records)
        job.unit.failed, job.unit.skipped = result.failed, result.skipped
        # Unpacking a bundle can fail for want of temporary space.
        job.reusable = not (result.failed and job.file.container)
        note_consulted(job.unit, job.file.folder, result.consulted)
        # A SavedModel is a folder, which no link can download.
        base = self._settings.download_url if job.file.location == job.file.path else None
        download, theme = download_link(base, job.file.source), self._theme if self._site else None
        for record in result.records:
            partner = self._pairing.partner(record.source, record.sha256) if self._pairing else None
            self._render(job, tasks.PageJob(record, theme, job.card, download, bool(self._pairing), partner))
        self._finish_if_done(job)

    def _render(self, job: _Job, page: tasks.PageJob) -> None:
        size = len(page.record.json)
        done = partial(self._was_rendered, job, page)
        self._pool.submit(
            Task(partial(tasks.render_model, page), done, time_limit(self._settings, size, True), (1, size))
        )

    def _was_rendered(self, job: _Job, page: tasks.PageJob, outcome: tasks.Rendered | ModelError) -> None:
        if isinstance(outcome, ModelError):
            job.reusable = False
            if lesser := _with_less(page):
                self._render(job, lesser)
                return
            job.unit.failed.append(Omission(page.record.source, str(outcome)))
        else:
            assert outcome.entry
            job.unit.entries.append(outcome.entry)
            job.unit.files |= self._site.stage(outcome.files) if self._site else {}
            note_consulted(job.unit, job.file.folder, outcome.consulted)
        job.pages_left -= 1
        self._finish_if_done(job)

    def _finish_if_done(self, job: _Job) -> None:
        if job.pages_left:
            return
        unit = self._units[job.file.source] = job.unit
        unit.entries.sort(key=lambda entry: entry.source)
        unit.files = dict(sorted(unit.files.items()))
        if self._site and job.reusable and job.sha256:
            unit.seal = seal_of(unit, self._model_key(job), job.file.folder)
        self._progress.advance(job.file.source, "failed" if unit.failed else "skipped" if unit.skipped else "")

    def _index(self, found: Discovery) -> Index:
        units = self._units.values()
        by_source = attrgetter("source")
        models = sorted((entry for unit in units for entry in unit.entries), key=by_source)
        failed = sorted(chain(found.failed, *(unit.failed for unit in units)), key=by_source)
        skipped = sorted(chain(found.skipped, *(unit.skipped for unit in units)), key=by_source)
        partners = {entry.changes.old_source for entry in models if entry.changes}
        removed = self._pairing.removed(partners, {item.source for item in failed}) if self._pairing else []
        return Index(
            schema_version=SCHEMA_VERSION,
            title=self._settings.title,
            models=models,
            failed=failed,
            skipped=skipped,
            removed=removed,
            files=sorted({name for unit in units for name in unit.files}),
        )

    def _finish_site(self, site: SiteFolder, index: Index, card: CardFile | None, root: Path) -> None:
        key = self._key(card, index)
        unit = self._cache.reusable(INDEX_UNIT, key, root)
        if unit is None:
            try:
                rendered = self._pool.call(
                    partial(tasks.render_index, index, self._theme, card), self._settings.timeout
                )
            except ModelError:
                if card is None:
                    raise
                self._progress.say(f"warning: {card.path} could not be rendered, so the index has no card.")
                return self._finish_site(site, index, None, root)
            unit = Unit(files=site.stage(rendered.files))
            note_consulted(unit, root, rendered.consulted)
            unit.seal = seal_of(unit, key, root)
        index.files = sorted({*index.files, *unit.files})
        return site.commit(index.files, manifest(index.files, self._units | {INDEX_UNIT: unit}))


def _with_less(page: tasks.PageJob) -> tasks.PageJob | None:
    """What to try after a failure: no drawing, then no card, then neither."""
    if page.draw:
        return replace(page, draw=False)
    return replace(page, draw=True, card=None, card_failed=True) if page.card else None
