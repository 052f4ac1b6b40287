"""One input file's part of the site: reused from the last build, or else read, rendered and staged."""

from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial

from reportgen.core.record.omission import Omission
from reportgen.core.release import StoredRecord
from reportgen.core.text import path_text
from reportgen.discover.cards import CardFile
from reportgen.discover.file import ModelFile
from reportgen.errors import ModelError
from reportgen.limits import MIB
from reportgen.run import tasks
from reportgen.run.context import Build
from reportgen.run.pool import Task
from reportgen.run.records import time_limit
from reportgen.run.verify_build import Checks
from reportgen.site.cache import Unit, note_consulted, seal_of

_BULKY_RECORD = 16 * MIB


@dataclass(frozen=True)
class Outcome:
    source: str
    unit: Unit
    reused: bool = False

    @property
    def note(self) -> str:
        if self.reused:
            return "unchanged"
        return "failed" if self.unit.failed else ""


def report_on(build: Build, file: ModelFile) -> Outcome:
    card, checks = build.cards.for_model(file), Checks(build, file)
    sha256 = build.reader.sha256(file) if file.source in build.cache else None
    if sha256 and (earlier := build.cache.reusable(file.source, _key(build, file, card, sha256, checks), file.folder)):
        build.verdicts.keep(earlier.verdict_keys)
        return Outcome(file.source, earlier, reused=True)

    build.warm_up(file)
    read = build.reader.read(file)
    unit = Unit(failed=read.failed, verdict_keys=read.verdict_keys)
    note_consulted(unit, file.folder, read.consulted)
    records = checks.attach(sorted(read.records), build.cache.verifications(file.source))
    unit.verifications = checks.done
    is_lasting = bool(read.sha256) and checks.are_lasting

    jobs = [_page_job(build, file, card, record) for record in records]
    build.wait_until_warm()
    for job, rendering in [(job, _render(build, job)) for job in jobs]:
        is_lasting = is_lasting and rendering.exception() is None
        try:
            page = _whole_or_partial(build, job, rendering)
        except ModelError as error:
            unit.failed.append(Omission(job.record.source, str(error)))
            continue
        unit.entries.append(page.entry)
        unit.files |= build.site.stage(page.files) if build.site else {}
        note_consulted(unit, file.folder, page.consulted)

    unit.files = dict(sorted(unit.files.items()))
    if build.site and is_lasting:
        unit.seal = seal_of(unit, _key(build, file, card, read.sha256, checks), file.folder)
    return Outcome(file.source, unit)


def _key(build: Build, file: ModelFile, card: CardFile | None, sha256: str, checks: Checks) -> str:
    others = [(path_text(path.name), path) for path in (*file.other_files, *file.nearby_labels)]
    stated, download = build.settings.for_model(file.location), build.downloads.links.get(file.source)
    place = file.member, build.reader.copies_of(file)
    return build.key(card, file.source, file.content, sha256, others, place, stated, download, checks.key)


def _page_job(build: Build, file: ModelFile, card: CardFile | None, record: StoredRecord) -> tasks.PageJob:
    return tasks.PageJob(
        record=record,
        theme=build.theme if build.site else None,
        card=card,
        download=build.downloads.links.get(file.source),
        compared=build.pairing is not None,
        partner=build.pairing.partner(record.source, record.sha256) if build.pairing else None,
    )


def _render(build: Build, job: tasks.PageJob) -> Future[tasks.Page]:
    size = len(job.record.json)
    timeout = time_limit(build.settings, size, is_text=True)
    call = partial(tasks.render_model, replace(job))
    return build.pool.submit(Task(call, timeout, (1, size), is_bulky=size > _BULKY_RECORD))


def _whole_or_partial(build: Build, job: tasks.PageJob, rendering: Future[tasks.Page]) -> tasks.Page:
    """After a failure, do without the drawing, then without the card, then without both."""
    try:
        return rendering.result()
    except ModelError as error:
        failure = error
    attempts = [replace(job, drawing_failure=str(failure))]
    if job.card:
        attempts += [replace(attempt, card=None, card_failure=str(failure)) for attempt in (job, attempts[0])]
    for attempt in attempts:
        try:
            return _render(build, attempt).result()
        except ModelError as error:
            failure = error
    raise failure
