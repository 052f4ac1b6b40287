"""The first half of the flow for one file: read it and analyse each model in it."""

from dataclasses import dataclass, field
from pathlib import Path

from reportgen.core.record.omission import Omission
from reportgen.core.record.report import Report
from reportgen.core.source import ModelSource
from reportgen.discover.file import ModelFile
from reportgen.errors import MissingLibrary, ModelError
from reportgen.formats.table import FORMATS
from reportgen.settings import ModelSettings


@dataclass
class Reading:
    sha256: str = ""
    reports: list[Report] = field(default_factory=list)
    failed: list[Omission] = field(default_factory=list)
    skipped: list[Omission] = field(default_factory=list)
    consulted: list[Path] = field(default_factory=list)


def read_file(file: ModelFile, sha256: str | None, stated: ModelSettings, cautious: bool = False) -> Reading:
    """The file's own faults are listed. A missing library is raised, so that it is not cached."""
    reading = Reading()
    try:
        reading.sha256 = sha256 or file.sha256()
        for source in file.models(reading.sha256):
            _examine(source, stated, cautious, reading)
    except MissingLibrary:
        raise
    except ModelError as error:
        reading.failed.append(Omission(file.source, str(error)))
    except OSError as error:
        reading.sha256 = ""
        reading.failed.append(Omission(file.source, f"Cannot read the file: {error.strerror}."))
    if file.container and not reading.reports and not reading.failed:
        reading.skipped.append(Omission(file.source, file.container.when_empty))
    return reading


def _examine(source: ModelSource, stated: ModelSettings, cautious: bool, reading: Reading) -> None:
    try:
        examined = FORMATS[source.content.kind].examine(source, stated, cautious)
    except MissingLibrary:
        raise
    except ModelError as error:
        reading.failed.append(Omission(source.source, str(error)))
    else:
        reading.reports.append(examined.report)
        reading.consulted += examined.consulted
