"""Which record of an earlier release each later model descends from."""

import hashlib
from collections import Counter
from collections.abc import Collection, Container, Iterable
from itertools import takewhile

from reportgen.core.record.changes import Change, ModelDiff
from reportgen.core.release import Release, StoredRecord


class Pairing:
    def __init__(self, old: Release, new_files: Collection[str], new_lone_file: str | None) -> None:
        """`new_files` are the sources of the new files, sound or not. A container's stands for its members."""
        self.old = old
        self._lone = new_lone_file
        self._unreadable = {item.source: item.reason for item in (*old.skipped, *old.failed)}
        failures = (StoredRecord(item.source, "", b"", item.reason) for item in old.failed)
        known = {record.source: record for record in failures} | old.records
        self._only = next(iter(known.values())) if len(known) == len(new_files) == 1 else None
        self._vacated = {source: record for source, record in sorted(known.items()) if not _within(source, new_files)}
        self._by_content: dict[str, list[StoredRecord]] = {}
        self._by_name: dict[str, list[StoredRecord]] = {}
        for source, record in self._vacated.items():
            self._by_content.setdefault(record.sha256, []).append(record)
            self._by_name.setdefault(source.rpartition("/")[2], []).append(record)

    def partner(self, source: str, sha256: str) -> StoredRecord | None:
        """By path, then by content. Two models that the user named are a pair whatever they are called."""
        if found := self._at(source):
            return found
        if copies := self._by_content.get(sha256):
            return max(copies, key=lambda copy: _shared_ending(copy.source, source))
        # The same file, seen from another top folder.
        namesakes = self._by_name.get(source.rpartition("/")[2], ())
        if len(rerooted := [record for record in namesakes if _one_ends_the_other(record.source, source)]) == 1:
            return rerooted[0]
        if self.old.lone_file and self._lone and source != self._lone:
            return self._at(self.old.lone_file + source.removeprefix(self._lone)) or self._only
        return self._only if self.old.lone_file or self._lone else None

    def _at(self, source: str) -> StoredRecord | None:
        if record := self.old.records.get(source):
            return record
        file = _within(source, self._unreadable)
        return StoredRecord(file, "", b"", self._unreadable[file]) if file else None

    def fingerprint_parts(self) -> object:
        """All that a pairing depends on."""
        records = [
            (source, hashlib.sha256(record.json).digest()) for source, record in sorted(self.old.records.items())
        ]
        return records, self._unreadable, list(self._vacated), self.old.lone_file, self._lone, bool(self._only)

    def removed(self, diffs: Iterable[ModelDiff], unreadable: Collection[str]) -> list[ModelDiff]:
        """A model that cannot be read now is reported as that, not as gone."""
        if self.old.lone_file and unreadable:
            return []
        claims = Counter(diff.old_source for diff in diffs)
        # Copies that moved together may all have chosen one partner.
        spare: Counter[str] = Counter()
        for source, record in self._vacated.items():
            spare[record.sha256] += max(claims[source] - 1, 0)
        gone = []
        for source, record in sorted(self.old.records.items()):
            if claims[source] or source in self.old.out_of_scope or _within(source, unreadable):
                continue
            spare[record.sha256] -= 1
            if spare[record.sha256] < 0:
                gone.append(
                    ModelDiff(source, source, "removed", [Change("model-removed", True, "The model was removed.")])
                )
        return gone

    def without_successor(self, unreadable: Collection[str]) -> list[StoredRecord]:
        """The records whose successors cannot be read."""
        is_lone = bool(self.old.lone_file and unreadable)
        return [record for source, record in self.old.records.items() if is_lone or _within(source, unreadable)]


def _within(source: str, files: Container[str]) -> str | None:
    """The file that this source is, or is a member of."""
    parts = source.split("/")
    prefixes = ("/".join(parts[:length]) for length in range(1, len(parts) + 1))
    return next((prefix for prefix in prefixes if prefix in files), None)


def _shared_ending(first: str, second: str) -> int:
    """How many names two paths have in common at their end."""
    pairs = zip(reversed(first.split("/")), reversed(second.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _one_ends_the_other(first: str, second: str) -> bool:
    return first.endswith(f"/{second}") or second.endswith(f"/{first}")
