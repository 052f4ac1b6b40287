"""Models with the same bytes are read once. Each still gets a record of its own, which names the others."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from threading import Lock
from typing import Generic, TypeVar

from msgspec import structs

from reportgen.core import pasted
from reportgen.core.extent import whole_file
from reportgen.core.record.container import Copies
from reportgen.core.record.omission import Omission
from reportgen.core.release import StoredRecord
from reportgen.core.serial import to_json
from reportgen.discover.file import ModelFile
from reportgen.discover.walk import Discovery
from reportgen.errors import ModelError
from reportgen.run import tasks
from reportgen.run.pool import Pool, Task
from reportgen.run.reading import Records
from reportgen.run.records import read_records, time_limit
from reportgen.settings import Settings
from reportgen.site.verdicts import Verdicts

Value = TypeVar("Value")

_MOST_NAMED = 20


class _Once(Generic[Value]):
    """The first thread to ask for a key works out its value, and the others wait."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, Lock] = {}
        self._values: dict[Hashable, Value] = {}

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, Lock()):
            if key not in self._values:
                self._values[key] = make()
            return self._values[key]

    def forget(self, key: Hashable) -> None:
        self._values.pop(key, None)


@dataclass
class _Group:
    """Copies of one model."""

    files: list[ModelFile] = field(default_factory=list)
    sharers: dict[str, list[ModelFile]] = field(default_factory=dict)
    """By the terms on which they are read."""
    unread: dict[str, set[str]] = field(default_factory=dict)


class Reader:
    def __init__(self, found: Discovery, settings: Settings, pool: Pool, verdicts: Verdicts) -> None:
        self._found, self._settings, self._pool, self._verdicts = found, settings, pool, verdicts
        self._by_size: dict[int, list[ModelFile]] = defaultdict(list)
        for file in sorted(found.files, key=lambda file: file.source):
            self._by_size[file.bytes].append(file)
        self._digests = _Once[str | None]()
        self._groups = _Once[dict[str, _Group]]()
        self._readings = _Once[Records]()

    def sha256(self, file: ModelFile) -> str | None:
        """None if the file cannot be opened. Reading it will say why."""
        return self._digests.get(file.source, file.sha256_if_readable)

    def copies_of(self, file: ModelFile) -> Copies | None:
        if (group := self._group(file)) is None:
            return None
        others = (other.source for other in group.files if other.source != file.source)
        return Copies(len(group.files) - 1, list(islice(others, _MOST_NAMED)))

    def read(self, file: ModelFile) -> Records:
        try:
            if group := self._group(file):
                return self._read_copy(file, group)
            return self._read(file, self.sha256(file))  # here, while the worker is still starting
        except ModelError as error:
            return Records("", failed=[Omission(file.source, str(error))])

    def _read(self, file: ModelFile, sha256: str | None) -> Records:
        records = read_records(self._pool, self._found.unpacked(file), self._settings, sha256, self._verdicts)
        # What a member consults is temporary, and its `Member` has the digests.
        return replace(records, consulted=[]) if file.member else records

    def _read_copy(self, file: ModelFile, group: _Group) -> Records:
        terms = self._terms(file)
        first = group.sharers[terms][0]
        is_stand_in = len(group.sharers[terms]) > 1
        read_first = partial(self._read, replace(first, is_stand_in=is_stand_in), self.sha256(file))
        read = self._readings.get(first.source, read_first)
        group.unread[terms].discard(file.source)
        if not group.unread[terms]:
            self._readings.forget(first.source)
        failed = [Omission(file.source, failure.reason.replace(first.source, file.source)) for failure in read.failed]
        records = []
        for record in read.records:
            call = partial(_record_of_copy, record, file, is_stand_in, self.copies_of(file))
            timeout = time_limit(self._settings, len(record.json), is_text=True) + time_limit(
                self._settings, file.bytes
            )
            records.append(self._pool.call(Task(call, timeout, (1, len(record.json)))))
        return replace(read, records=records, failed=failed)

    def _group(self, file: ModelFile) -> _Group | None:
        peers = self._by_size[file.bytes]
        # Each thread hashes its own file first, so that they do it side by side.
        if len(peers) == 1 or not self.sha256(file):
            return None
        return self._groups.get(file.bytes, partial(self._sort_into_groups, peers)).get(file.source)

    def _sort_into_groups(self, peers: list[ModelFile]) -> dict[str, _Group]:
        """By source, for those that have a copy."""
        by_digest = defaultdict(list)
        for file in peers:
            by_digest[self.sha256(file)].append(file)
        groups: dict[Hashable, _Group] = defaultdict(_Group)
        for sha256, files in by_digest.items():
            for file in files if sha256 and len(files) > 1 else ():
                group, terms = groups[sha256, _beyond_the_hash(file)], self._terms(file)
                group.files.append(file)
                group.sharers.setdefault(terms, []).append(file)
                group.unread.setdefault(terms, set()).add(file.source)
        return {file.source: group for group in groups.values() if len(group.files) > 1 for file in group.files}

    def _terms(self, file: ModelFile) -> str:
        """All that a reading depends on, apart from the model."""
        if not pasted.can_take_the_place_of_stand_in(file.file_name):
            return file.source
        return repr((self._settings.for_model(file.location), self._settings.budgets_for(file.source)))


def _beyond_the_hash(file: ModelFile) -> Hashable:
    """Two checkpoints of one graph are no copies, and nor are two models whose weights lie elsewhere."""
    if file.member:
        return file.source if file.member.names_files else tuple(file.member.own_digests)
    try:
        with file.path.open("rb") as opened:
            if file.format.named_files(whole_file(opened)):
                return file.source
        return tuple(other.digest for other in file.describe_other_files())
    except OSError:
        return file.source


def _record_of_copy(record: StoredRecord, file: ModelFile, is_stand_in: bool, copies: Copies | None) -> StoredRecord:
    """In a worker."""
    from reportgen.analyse.report import packed

    report = structs.replace(tasks.decode(record), copies=copies)
    if is_stand_in:
        report = structs.replace(
            pasted.renamed(report, file.file_name),
            source=file.source,
            other_files=file.describe_other_files(),
            nearby_labels=file.describe_labels(),
        )
        if file.member:
            report = packed(report, file.file_name, file.member.packing)
    return StoredRecord(report.source, report.sha256, to_json(report))
