"""Which record of an earlier release each later model descends from."""

import hashlib
from collections import Counter
from collections.abc import Collection, Container, Iterable

from reportgen.core.record.changes import Change, ModelDiff
from reportgen.core.release import Release, StoredRecord
from reportgen.formats.table import FORMATS

_FOLDER_NAMES = frozenset(name for row in FORMATS.values() for name in row.folder_names)


class Pairing:
    def __init__(self, old: Release, new_files: Collection[str], new_lone_file: str | None) -> None:
        """`new_files` are the sources of the new files, sound or not. A container's stands for its members."""
        self.old = old
        self._lone = new_lone_file
        self._unreadable = {item.source: item.reason for item in old.skipped}
        self._unreadable |= {_model_source(item.source): item.reason for item in old.failed}
        failures = (StoredRecord(_model_source(item.source), "", b"", item.reason) for item in old.failed)
        known = {record.source: record for record in failures} | old.records
        self._only = next(iter(known.values())) if len(known) == len(new_files) == 1 else None
        present = set(map(_model_source, new_files))
        self._vacated = {source: record for source, record in sorted(known.items()) if _within(source, present) is None}
        self._by_content: dict[tuple[str, str], StoredRecord] = {}
        self._by_ending: dict[str, list[StoredRecord]] = {}
        for source, record in self._vacated.items():
            for ending in _endings(source):
                self._by_content.setdefault((record.sha256, ending), record)
                self._by_ending.setdefault(ending, []).append(record)

    def partner(self, source: str, sha256: str) -> StoredRecord | None:
        """By path, then by content. Two models that the user named are a pair whatever they are called."""
        if found := self._at(source) or self._moved(source, sha256) or self._from_another_top(source):
            return found
        if self.old.lone_file and self._lone and source != self._lone:
            return self._at(self.old.lone_file + source.removeprefix(self._lone)) or self._only
        return self._only if self.old.lone_file or self._lone else None

    def _moved(self, source: str, sha256: str) -> StoredRecord | None:
        """Of several copies, the one whose path ends most alike."""
        return next(filter(None, (self._by_content.get((sha256, ending)) for ending in _endings(source))), None)

    def _from_another_top(self, source: str) -> StoredRecord | None:
        shorter = [self._vacated[ending] for ending in _endings(source)[1:-1] if ending in self._vacated]
        found = [*shorter, *self._by_ending.get(source, ())]
        return found[0] if len(found) == 1 else None

    def _at(self, source: str) -> StoredRecord | None:
        if record := self.old.records.get(source):
            return record
        file = _within(source, self._unreadable)
        return None if file is None else StoredRecord(file or source, "", b"", self._unreadable[file])

    def fingerprint_parts(self) -> object:
        """All that a pairing depends on."""
        records = [
            (source, hashlib.sha256(record.json).digest()) for source, record in sorted(self.old.records.items())
        ]
        return records, self._unreadable, list(self._vacated), self.old.lone_file, self._lone, bool(self._only)

    def removed(self, diffs: Iterable[ModelDiff], unreadable: Collection[str]) -> list[ModelDiff]:
        """A model that cannot be read now is reported as that, not as gone."""
        waiting = {record.source for record in self.without_successor(unreadable)}
        claims = Counter(diff.old_source for diff in diffs)
        # Copies that moved together may all have chosen one partner.
        spare: Counter[str] = Counter()
        for source, record in self._vacated.items():
            spare[record.sha256] += max(claims[source] - 1, 0)
        gone = []
        for source, record in sorted(self.old.records.items()):
            if claims[source] or source in self.old.out_of_scope or source in waiting:
                continue
            spare[record.sha256] -= 1
            if spare[record.sha256] < 0:
                gone.append(
                    ModelDiff(source, source, "removed", [Change("model-removed", True, "The model was removed.")])
                )
        return gone

    def without_successor(self, unreadable: Collection[str]) -> list[StoredRecord]:
        """The records whose successors cannot be read."""
        if self.old.lone_file and unreadable:
            return list(self.old.records.values())
        files = set(map(_model_source, unreadable))
        return [record for source, record in self.old.records.items() if _within(source, files) is not None]


def _model_source(file: str) -> str:
    """A model that is a folder goes by the folder's name, but if its main file is no model, that is what fails."""
    folder, _, name = file.rpartition("/")
    return folder if name.lower() in _FOLDER_NAMES else file


def _within(source: str, files: Container[str]) -> str | None:
    """The file that this source is, or is a member of. The top folder has the empty name."""
    parts = source.split("/")
    prefixes = ("/".join(parts[:length]) for length in range(len(parts), -1, -1))
    return next((prefix for prefix in prefixes if prefix in files), None)


def _endings(source: str) -> list[str]:
    """From the whole path down to the empty one."""
    parts = source.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts) + 1)]
