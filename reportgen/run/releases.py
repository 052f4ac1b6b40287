"""Load the records under a path, from stored reports or by reading models, and compare two such sets."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from reportgen.compare.releases import Pairing
from reportgen.core.record.changes import Diff, ModelDiff
from reportgen.core.record.report import SCHEMA_VERSION
from reportgen.core.release import Release
from reportgen.discover.walk import Discovery, discover, no_model_found
from reportgen.errors import ModelError, UsageError
from reportgen.run import tasks
from reportgen.run.pool import Pool, Task
from reportgen.run.records import read_records, time_limit
from reportgen.settings import Settings
from reportgen.site.stored import load_stored


def lone_file(paths: Sequence[Path], found: Discovery) -> str | None:
    """The source of the one model that the user named, if that is what they did."""
    if len(paths) == len(found.files) == 1 and (not paths[0].is_dir() or found.files[0].location == found.top):
        return found.files[0].source
    return None


def load_release(path: Path, settings: Settings, pool: Pool) -> Release:
    if stored := load_stored(path):
        stored.records = {source: record for source, record in stored.records.items() if settings.admits(source)}
        stored.is_stored = True
        return stored
    found = discover([path], settings)
    readings = [pool.start(partial(read_records, pool, file, settings), file.is_heavy) for file in found.files]
    release = Release(failed=list(found.failed), lone_file=lone_file([path], found))
    for reading in readings:
        release.records |= {record.source: record for record in reading.result().records}
        release.failed += reading.result().failed
    if not (release.records or release.failed):
        raise no_model_found([path], [])
    return release


def compare_paths(old_path: Path, new_path: Path, settings: Settings, pool: Pool) -> Diff:
    old, new = load_release(old_path, settings, pool), load_release(new_path, settings, pool)
    unreadable = {failure.source for failure in new.failed}
    pairing = Pairing(old, {*new.records, *unreadable}, new.lone_file)
    comparisons = {}
    for source, record in new.records.items():
        call, size = partial(tasks.compare_records, pairing.partner(source, record.sha256), record), len(record.json)
        comparisons[source] = pool.submit(Task(call, time_limit(settings, size, is_text=True), (0, size)))
    diffs = [_outcome(source, comparison) for source, comparison in comparisons.items()]
    diffs += pairing.removed({diff.old_source for diff in diffs}, unreadable)
    # What failed when an old report was built was reported then.
    failed = sorted([*([] if old.is_stored else old.failed), *new.failed], key=lambda failure: failure.source)
    return Diff(
        SCHEMA_VERSION, any(diff.breaking for diff in diffs), sorted(diffs, key=lambda diff: diff.source), failed
    )


def _outcome(source: str, comparison: Future[ModelDiff]) -> ModelDiff:
    try:
        return comparison.result()
    except ModelError as error:
        raise UsageError(f"The records of {source} cannot be compared. One may be damaged. {error}") from error
