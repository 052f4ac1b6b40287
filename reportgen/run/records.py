"""A file's records, read so that no library's crash or stall reaches the caller."""

import atexit
import os
from dataclasses import replace
from functools import cache, partial

from reportgen.core.record.omission import Omission
from reportgen.discover.file import ModelFile
from reportgen.errors import LibraryError, ModelError
from reportgen.limits import MIB
from reportgen.run.pool import Pool, Task
from reportgen.run.reading import Reading, Records, examine_file, records_of
from reportgen.run.targets import Asked, Inquiry, require_tools
from reportgen.settings import Settings
from reportgen.site.verdicts import Verdicts

_SECONDS_PER_MIB = 0.25
_SECONDS_PER_MIB_OF_TEXT = 2


def time_limit(settings: Settings, size: int, is_text: bool = False) -> float:
    return settings.timeout + size // MIB * (_SECONDS_PER_MIB_OF_TEXT if is_text else _SECONDS_PER_MIB)


def _inquiry(pool: Pool, file: ModelFile, settings: Settings) -> Inquiry:
    return Inquiry(pool, file, settings, time_limit(settings, file.bytes, bool(file.content.text_encoding)))


def read_records(
    pool: Pool, file: ModelFile, settings: Settings, sha256: str | None = None, verdicts: Verdicts | None = None
) -> Records:
    """Call `require_tools` first. `verdicts` are those that need not be asked again, and it gains the new ones."""
    inquiry = _inquiry(pool, file, settings)
    asked = inquiry.recall_or_ask(verdicts or Verdicts(), sha256)
    try:
        try:
            records = _read(inquiry, asked)
        except LibraryError as error:
            records = replace(_read_again(inquiry, asked, error), sha256="")
    except ModelError as error:
        return Records("", failed=[Omission(file.source, str(error))])
    return replace(records, sha256=records.sha256 if asked.is_lasting else "", verdict_keys=asked.keys)


def _read(inquiry: Inquiry, asked: Asked, cautious: bool = False) -> Records:
    call = partial(records_of, inquiry.file, asked.sha256, inquiry.settings, asked.answers, cautious)
    return inquiry.pool.call(Task(call, inquiry.timeout, (0, inquiry.file.bytes), inquiry.file.is_heavy))


def _read_again(inquiry: Inquiry, asked: Asked, error: LibraryError) -> Records:
    """Without the library that may have been at fault."""
    if failures := {tool.name: tool.failure(str(error)) for tool in inquiry.usual_tools}:
        return _read(inquiry, replace(asked, answers=asked.answers | failures))
    row = inquiry.file.format
    if not row.fragile_library or error.library not in (None, row.fragile_library):
        raise error
    return _read(inquiry, asked, cautious=True)


def read_here(file: ModelFile, settings: Settings) -> Reading:
    """In this process, except that targets' tools are asked in a worker which later calls share."""
    inquiry = _inquiry(_shared_pool(os.getpid()), file, settings)
    require_tools(inquiry.pool, settings)
    sha256 = file.sha256_if_readable()
    answers = inquiry.ask([*inquiry.usual_tools, *inquiry.costly_tools], sha256) if sha256 else {}
    return examine_file(file, sha256, settings, answers)


@cache
def _shared_pool(process: int) -> Pool:
    """By process, since a fork must not write to its parent's worker."""
    pool = Pool(1)
    atexit.register(pool.__exit__)
    return pool
