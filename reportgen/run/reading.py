"""The first half of the flow for one file: read its model and analyse it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from reportgen.core.answers import Answer
from reportgen.core.record.omission import Omission
from reportgen.core.record.report import Report
from reportgen.core.release import StoredRecord
from reportgen.core.serial import record_json
from reportgen.core.source import ModelSource
from reportgen.discover.file import ModelFile
from reportgen.errors import MissingLibrary, ModelError
from reportgen.formats.table import FORMATS
from reportgen.settings import Settings


@dataclass
class Reading:
    sha256: str = ""
    reports: list[Report] = field(default_factory=list)
    failed: list[Omission] = field(default_factory=list)
    consulted: list[Path] = field(default_factory=list)


@dataclass
class Records:
    sha256: str
    """Empty after a failure that is not the model's and may not happen again, so that the result is never cached."""
    records: list[StoredRecord] = field(default_factory=list)
    failed: list[Omission] = field(default_factory=list)
    consulted: list[Path] = field(default_factory=list)
    verdict_keys: list[str] = field(default_factory=list)


def named_targets(settings: Settings, source: str | None = None) -> list[str]:
    """For one model, or for any. A budget on a target asks for it."""
    budgets = settings.budgets if source is None else settings.budgets_for(source)
    return sorted({*settings.targets, *(name for budget in budgets.values() for name in budget.targets)})


def examine_file(
    file: ModelFile, sha256: str | None, settings: Settings, answers: Mapping[str, Answer], cautious: bool = False
) -> Reading:
    """The file's own faults are listed. A missing library is raised, so that it is not cached."""
    reading = Reading()
    try:
        reading.sha256 = sha256 or file.sha256()
        for source in file.models(reading.sha256):
            _examine(replace(source, answers=answers), file, settings, cautious, reading)
    except MissingLibrary:
        raise
    except ModelError as error:
        reading.failed.append(Omission(file.source, str(error)))
    except OSError as error:
        reading.sha256 = ""
        reading.failed.append(Omission(file.source, f"Cannot read the file: {error.strerror}."))
    return reading


def records_of(
    file: ModelFile, sha256: str | None, settings: Settings, answers: Mapping[str, Answer], cautious: bool
) -> Records:
    """In a worker, which so need not import what the parent alone uses."""
    reading = examine_file(file, sha256, settings, answers, cautious)
    records = [StoredRecord(report.source, report.sha256, record_json(report)) for report in reading.reports]
    return Records(reading.sha256, records, reading.failed, reading.consulted)


def _examine(source: ModelSource, file: ModelFile, settings: Settings, cautious: bool, reading: Reading) -> None:
    try:
        examined = FORMATS[source.content.kind].examine(source, settings.for_model(file.location), cautious)
    except MissingLibrary:
        raise
    except ModelError as error:
        reading.failed.append(Omission(source.source, str(error)))
    else:
        reading.reports.append(_as_asked(examined.report, settings))
        reading.consulted += examined.consulted


def _as_asked(report: Report, settings: Settings) -> Report:
    from reportgen.analyse.budgets import held_to_budgets  # the parent process imports no analysis

    named = named_targets(settings, report.source)
    targets = {name: structs.replace(target, asked=name in named) for name, target in report.targets.items()}
    return held_to_budgets(structs.replace(report, targets=targets), settings.budgets_for(report.source))
