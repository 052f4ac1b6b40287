"""A file's records, read in a worker."""

from dataclasses import replace
from functools import partial

from reportgen.core.record.omission import Omission
from reportgen.discover.file import ModelFile
from reportgen.errors import LibraryError, ModelError
from reportgen.limits import MIB
from reportgen.run import tasks
from reportgen.run.pool import Pool, Task
from reportgen.settings import Settings

_SECONDS_PER_MIB = 0.25
_SECONDS_PER_MIB_OF_TEXT = 2


def time_limit(settings: Settings, size: int, is_text: bool = False) -> float:
    return settings.timeout + size // MIB * (_SECONDS_PER_MIB_OF_TEXT if is_text else _SECONDS_PER_MIB)


def read_records(pool: Pool, file: ModelFile, settings: Settings, sha256: str | None = None) -> tasks.Records:
    """A failure that is not the model's may not happen again. Its result has no `sha256`, so it is never cached."""
    timeout = time_limit(settings, file.bytes, bool(file.content.text_encoding))

    def read(cautious: bool) -> tasks.Records:
        call = partial(tasks.read_records, file, sha256, settings.for_model(file.location), cautious)
        return pool.call(Task(call, timeout, (0, file.bytes), file.is_heavy))

    try:
        try:
            return read(cautious=False)
        except LibraryError as error:
            fragile = file.format and file.format.fragile_library
            if not fragile or error.library not in (None, fragile):
                raise
            return replace(read(cautious=True), sha256="")
    except ModelError as error:
        return tasks.Records("", [], [Omission(file.source, str(error))], [], [])
