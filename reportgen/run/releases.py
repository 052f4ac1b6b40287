"""Load the records under a path, from stored reports or by reading models, and compare two such sets."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from reportgen.compare.releases import Pairing
from reportgen.core.record.changes import Diff, ModelDiff
from reportgen.core.record.report import SCHEMA_VERSION
from reportgen.core.release import Release, StoredRecord
from reportgen.discover.walk import Discovery, discover, no_model_found, search
from reportgen.errors import ModelError, UsageError
from reportgen.run import tasks
from reportgen.run.copies import Reader
from reportgen.run.pool import Pool, Task
from reportgen.run.records import time_limit
from reportgen.run.targets import require_tools
from reportgen.settings import Settings
from reportgen.site.stored import load_stored
from reportgen.site.verdicts import Verdicts


def begin_release(
    path: Path, settings: Settings, pool: Pool, verdicts: Verdicts, is_baseline: bool
) -> Callable[[], Release]:
    """Starts reading. The result waits for it."""
    stored = load_stored(path, settings)
    if stored is None:
        return _begin_reading(discover([path], settings), path, settings, pool, verdicts)
    # A site may have been built into the folder that holds its models, which may have changed since.
    found = search([path], settings) if path.is_dir() else None
    if found and (found.files or found.failed) and not (is_baseline and _describes(stored.release, found)):
        return _begin_reading(found, path, settings, pool, verdicts)
    if is_baseline:
        return lambda: stored.baseline
    records = stored.release.records.items()
    in_scope = {source: record for source, record in records if source not in stored.release.out_of_scope}
    return lambda: replace(stored.release, records=in_scope)


def _describes(release: Release, found: Discovery) -> bool:
    known = {record.sha256 for record in release.records.values()}
    return not found.failed and all(file.sha256() in known for file in found.files)


def _begin_reading(
    found: Discovery, path: Path, settings: Settings, pool: Pool, verdicts: Verdicts
) -> Callable[[], Release]:
    read = Reader(found, settings, pool, verdicts).read
    readings = [pool.start(partial(read, file), file.is_heavy) for file in found.files]

    def finish() -> Release:
        release = Release(failed=list(found.failed), skipped=found.skipped, lone_file=found.lone_file)
        for reading in readings:
            release.records |= {record.source: record for record in reading.result().records}
            release.failed += reading.result().failed
        if not (release.records or release.failed):
            raise no_model_found([path], [])
        return release

    return finish


def compare_paths(old_path: Path, new_path: Path, settings: Settings, pool: Pool) -> Diff:
    require_tools(pool, settings)
    begin = partial(begin_release, settings=settings, pool=pool, verdicts=Verdicts())
    pending = [begin(old_path, is_baseline=True), begin(new_path, is_baseline=False)]
    old, new = (finish() for finish in pending)
    unreadable = {failure.source for failure in new.failed}
    pairing = Pairing(old, {*new.records, *unreadable}, new.lone_file)
    comparisons = {}
    for source, record in new.records.items():
        call, size = partial(_compare, pairing.partner(source, record.sha256), record), len(record.json)
        comparisons[source] = pool.submit(Task(call, time_limit(settings, size, is_text=True), (0, size)))
    diffs = [_outcome(source, comparison) for source, comparison in comparisons.items()]
    diffs += pairing.removed(diffs, unreadable)
    # What failed when an old report was built shows as a change of its successor.
    failed = sorted([*([] if old.is_stored else old.failed), *new.failed], key=lambda failure: failure.source)
    return Diff(
        SCHEMA_VERSION, any(diff.breaking for diff in diffs), sorted(diffs, key=lambda diff: diff.source), failed
    )


def _compare(old: StoredRecord | None, new: StoredRecord) -> ModelDiff:
    """In a worker."""
    from reportgen.compare.models import compare_with

    return compare_with(old, tasks.decode(new))


def _outcome(source: str, comparison: Future[ModelDiff]) -> ModelDiff:
    try:
        return comparison.result()
    except ModelError as error:
        raise UsageError(f"The records of {source} cannot be compared. One may be damaged. {error}") from error
