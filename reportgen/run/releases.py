"""Load the records under a path, from stored reports or by reading models, and compare two such sets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from reportgen.compare.releases import Pairing, Release
from reportgen.core.record.changes import Diff, ModelDiff
from reportgen.core.record.omission import Omission
from reportgen.core.record.report import SCHEMA_VERSION
from reportgen.discover.file import ModelFile
from reportgen.discover.walk import Discovery, discover, no_model_found
from reportgen.errors import ModelError, UsageError
from reportgen.limits import MIB
from reportgen.run import tasks
from reportgen.run.pool import Pool, Task
from reportgen.settings import Settings

_SECONDS_PER_MIB = 0.25
_SECONDS_PER_MIB_OF_TEXT = 2


def time_limit(settings: Settings, size: int, is_text: bool = False) -> float:
    return settings.timeout + size // MIB * (_SECONDS_PER_MIB_OF_TEXT if is_text else _SECONDS_PER_MIB)


def queue_read(
    pool: Pool,
    file: ModelFile,
    sha256: str | None,
    settings: Settings,
    done: Callable[[tasks.Records], None],
    infer_shapes: bool = True,
) -> None:
    def finish(outcome: tasks.Records | ModelError) -> None:
        # A crash or a timeout may not happen again, and a result without a hash is not cached.
        if not isinstance(outcome, ModelError):
            done(outcome if infer_shapes else replace(outcome, sha256=""))
        elif file.format and file.format.has_cautious_reading and infer_shapes:
            # TensorFlow aborts on some malformed nodes. The protos alone still make a page.
            queue_read(pool, file, sha256, settings, done, infer_shapes=False)
        else:
            done(tasks.Records("", [], [Omission(file.source, str(outcome))], [], []))

    call = partial(tasks.read_records, file, sha256, settings.for_model(file.location), not infer_shapes)
    timeout = time_limit(settings, file.bytes, bool(file.content.text_encoding))
    pool.submit(Task(call, finish, timeout, (0, file.bytes), file.is_heavy))


def lone_file(paths: Sequence[Path], found: Discovery) -> str | None:
    """The source of the one model that the user named, if that is what they did."""
    if len(paths) == len(found.files) == 1 and (not paths[0].is_dir() or found.files[0].location == found.root):
        return found.files[0].source
    return None


def _queue_release(found: Discovery, path: Path, settings: Settings, pool: Pool) -> Release:
    """The release fills up as the pool runs."""
    release = Release(failed=list(found.failed), lone_file=lone_file([path], found))

    def collect(result: tasks.Records) -> None:
        release.records |= {record.source: record for record in result.records}
        release.failed += result.failed

    for file in found.files:
        queue_read(pool, file, None, settings, collect)
    return release


def load_releases(paths: Sequence[Path], settings: Settings, pool: Pool) -> list[Release]:
    from reportgen.site.stored import load_stored

    releases = []
    for path in paths:
        if stored := load_stored(path):
            stored.records = {source: record for source, record in stored.records.items() if settings.admits(source)}
            stored.is_stored = True
        releases.append(stored or _queue_release(discover([path], settings), path, settings, pool))
    pool.run()
    for path, release in zip(paths, releases, strict=True):
        if not (release.records or release.failed or release.is_stored):
            raise no_model_found([path], [])
    return releases


def compare_paths(old_path: Path, new_path: Path, settings: Settings, pool: Pool) -> Diff:
    old, new = load_releases([old_path, new_path], settings, pool)
    unreadable = {failure.source for failure in new.failed}
    pairing = Pairing(old, {*new.records, *unreadable}, new.lone_file)
    diffs: list[ModelDiff] = []

    def collect(source: str, outcome: ModelDiff | ModelError) -> None:
        if isinstance(outcome, ModelError):
            raise UsageError(f"The records of {source} cannot be compared. One may be damaged. {outcome}")
        diffs.append(outcome)

    for source, record in new.records.items():
        call = partial(tasks.compare_records, pairing.partner(source, record.sha256), record)
        pool.submit(
            Task(call, partial(collect, source), time_limit(settings, len(record.json), True), (0, len(record.json)))
        )
    pool.run()
    diffs += pairing.removed({diff.old_source for diff in diffs}, unreadable)
    # What failed when an old report was built was reported then.
    failed = sorted([*([] if old.is_stored else old.failed), *new.failed], key=lambda failure: failure.source)
    return Diff(
        SCHEMA_VERSION, any(diff.breaking for diff in diffs), sorted(diffs, key=lambda diff: diff.source), failed
    )
