"""The checks that the settings ask of one file's models, within a build."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from reportgen.core.model import Finding
from reportgen.core.record.report import Report
from reportgen.core.record.verification import Verification
from reportgen.core.release import StoredRecord
from reportgen.core.serial import to_json
from reportgen.discover.file import ModelFile
from reportgen.errors import ReportgenError
from reportgen.formats.refusal import Refusal
from reportgen.render.facts.verification import UNCHECKED, disagreement
from reportgen.run.context import Build
from reportgen.run.verify import Check, plan_check, run_check
from reportgen.settings import ModelSettings
from reportgen.site.cache import fingerprint, program_fingerprint


class Checks:
    def __init__(self, build: Build, file: ModelFile) -> None:
        self._build, self._file = build, file
        self.done: dict[str, Verification] = {}
        """For the cache. Each key is a digest of the result and of all that it came from."""
        self.are_lasting = True

    @cached_property
    def key(self) -> list[str | None]:
        """Changes with any reference, sample or threshold of the model."""
        stated = self._build.settings.for_model(self._file.location)
        return [self._key_of(stated.reference, stated)] if stated.reference else []

    def _key_of(self, reference: Path, stated: ModelSettings) -> str | None:
        try:
            check = plan_check(reference, self._file.location, stated, self._build.settings)
        except ReportgenError:
            return None  # the check will say why
        return fingerprint(program_fingerprint(), reference.name, stated, check.of_reference, check.inputs)

    def attach(self, records: Sequence[StoredRecord], earlier: Mapping[str, Verification]) -> list[StoredRecord]:
        """The records, each with its verification or with a finding that says why it has none."""
        model = self._file.location
        stated = self._build.settings.for_model(model)
        if stated.reference is None:
            return list(records)
        return [self._checked(record, stated.reference, model, stated, earlier) for record in records]

    def _checked(
        self,
        record: StoredRecord,
        reference: Path,
        model: Path,
        stated: ModelSettings,
        earlier: Mapping[str, Verification],
    ) -> StoredRecord:
        report = msgspec.json.decode(record.json, type=Report)
        try:
            check = plan_check(reference, model, stated, self._build.settings)
            report.verification = self._result(check, record.source, earlier)
            report.findings[:0] = disagreement(report.verification)
        except ReportgenError as error:
            self.are_lasting = False
            cause = _public(error, [reference, model, *filter(None, (stated.data, stated.labels))])
            report.findings.insert(
                0, Finding(UNCHECKED, "warning", f"It could not be checked against its reference. {cause}")
            )
        return record._replace(json=to_json(report))

    def _result(self, check: Check, source: str, earlier: Mapping[str, Verification]) -> Verification:
        build, key = self._build, [self.key, source]
        result = next((found for seal, found in earlier.items() if seal == fingerprint(key, found)), None)
        if result is None:
            result = run_check(build.pool, check, build.settings, lambda note: build.progress.say(f"{source}: {note}"))
        self.done[fingerprint(key, result)] = result
        return result


def _public(error: ReportgenError, paths: Sequence[Path]) -> str:
    """Without folders, and without a runtime's own words, which may quote samples."""
    message = str(error)
    if isinstance(error, Refusal) and error.detail:
        message = f"{error.model}: {error.reason}. 'reportgen verify' says more."
    folders = {folder for path in paths for form in (path, Path(os.path.abspath(path))) for folder in form.parents}
    for folder in sorted((str(folder) for folder in folders if folder.name), key=len, reverse=True):
        message = message.replace(folder + os.sep, "")
    return message
