"""Which record of an earlier release each later model descends from."""

import hashlib
from collections.abc import Collection

from reportgen.core.record.changes import Change, ModelDiff
from reportgen.core.release import Release, StoredRecord


class Pairing:
    def __init__(self, old: Release, new_files: Collection[str], new_lone_file: str | None) -> None:
        """`new_files` are the sources of the new files, sound or not. A bundle's stands for its members."""
        self._old = old
        self._lone = new_lone_file
        self._only = next(iter(old.records.values())) if len(old.records) == len(new_files) == 1 else None
        vacated = (
            record for source, record in sorted(old.records.items(), reverse=True) if not _within(source, new_files)
        )
        self._vacated = {record.sha256: record for record in vacated}

    def partner(self, source: str, sha256: str) -> StoredRecord | None:
        """By path, then by content. Two models that the user named are a pair whatever they are called."""
        if found := self._old.records.get(source) or self._vacated.get(sha256):
            return found
        if self._old.lone_file and self._lone and source != self._lone:
            return self._old.records.get(self._old.lone_file + source.removeprefix(self._lone))
        return self._only if self._old.lone_file or self._lone else None

    def fingerprint_parts(self) -> object:
        """All that a pairing depends on."""
        records = [
            (source, hashlib.sha256(record.json).digest()) for source, record in sorted(self._old.records.items())
        ]
        return records, sorted(self._vacated), self._old.lone_file, self._lone, bool(self._only)

    def removed(self, partners: Collection[str | None], unreadable: Collection[str]) -> list[ModelDiff]:
        """A model that cannot be read now is reported as that, not as gone."""
        if self._old.lone_file and unreadable:
            return []
        return [
            ModelDiff(source, source, "removed", [Change("model-removed", True, "The model was removed.")])
            for source in sorted(self._old.records)
            if source not in partners and not _within(source, unreadable)
        ]


def _within(source: str, files: Collection[str]) -> bool:
    parts = source.split("/")
    return any("/".join(parts[:length]) in files for length in range(1, len(parts) + 1))
