"""A model found in a container, from its first bytes to a `Member` with all of its files."""

import hashlib
import posixpath
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO

from reportgen import limits
from reportgen.containers.allowance import Allowance
from reportgen.containers.base import Entry
from reportgen.containers.names import plain_name
from reportgen.core.extent import CHUNK_BYTES, Extent, whole_file
from reportgen.core.files import digest_files
from reportgen.core.model import PackedFile
from reportgen.core.packed import describe_file, describe_neighbour, label_names
from reportgen.core.source import Content
from reportgen.discover.levels import Level
from reportgen.discover.listing import Member, Stored
from reportgen.discover.scratch import Scratch, safe_name, writing
from reportgen.errors import damaged
from reportgen.formats.table import FORMATS


def chunks_of(entry: Entry, allowance: Allowance) -> Iterator[bytes]:
    # What it claims is refused at once, before any of it is unpacked.
    allowance.read(entry.size or 0)
    size = 0
    with entry.open() as member:
        while chunk := member.read(CHUNK_BYTES):
            allowance.read(0)  # a moment at which to stop
            size += len(chunk)
            yield chunk
    if entry.size not in (None, size):
        raise damaged(f"a member has {size:,} of its {entry.size:,} bytes")


def copy_out(entry: Entry, target: IO[bytes], allowance: Allowance) -> None:
    allowance.write(entry.size or 0)
    for chunk in chunks_of(entry, allowance):
        if entry.size is None:
            allowance.write(len(chunk))
        with writing():
            target.write(chunk)
            target.flush()


class Held:
    def __init__(self, level: Level, entry: Entry, content: Content, scratch: Scratch, allowance: Allowance) -> None:
        self.entry = entry
        self._level, self._content, self._scratch, self._allowance = level, content, scratch, allowance
        self._row = FORMATS[content.kind]
        self._file_name = safe_name(posixpath.basename(entry.name))
        self._files = {self._file_name: entry}
        self._folder: Path | None = None
        self._label_names = label_names(PurePosixPath(entry.name).stem)
        self._named: list[str] = []
        self._labels: dict[str, PackedFile] = {}

    def take(self, in_place: Extent | None) -> None:
        """`in_place` is where it lies in the outermost file, if it is stored as it is."""
        allowance, row = self._allowance, self._row
        allowance.count_model()
        limits.check(self.entry.size or 0, limits.MODEL_BYTES, "bytes")
        row.check_size(self._content, self.entry.size or 0)
        if in_place and not row.is_heavy and not row.named_files(in_place):
            return
        self._folder = self._scratch.new_folder()
        with self._write(self._file_name, self.entry).open("rb") as file:
            whole = whole_file(file)
            row.check_size(self._content, whole.size)
            self._named = row.named_files(whole)

    def wanted(self, entries: Mapping[str, Entry], names: Sequence[str]) -> Iterator[tuple[str, Entry]]:
        """The entries that may belong to it, by their names from its folder. `names` are all, in order."""
        name, container = self.entry.name, self._level.container
        folder, file_name = name.removesuffix(posixpath.basename(name)), posixpath.basename(name)
        found = {file: container.beside(name, file) for file in self._named if file == plain_name(file)}
        if not container.is_one_product:
            found |= {label: folder + label for label in self._label_names}
        for pattern in self._row.neighbours(file_name):
            found |= {other.removeprefix(folder): other for other in _matching(folder + pattern, names)}
        return ((file, entries[other]) for file, other in found.items() if other in entries and other != name)

    def add(self, name: str, entry: Entry) -> None:
        """One of those that it wanted."""
        if name in self._label_names and name not in self._named:
            self._allowance.read(entry.size or 0)
            with entry.open() as labels:
                self._labels[name] = describe_file(name, entry.size or 0, labels)
        else:
            self._write(safe_name(name), entry)
            self._files[safe_name(name)] = entry

    def _write(self, name: str, entry: Entry) -> Path:
        assert self._folder
        path = self._folder / name
        with writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            target = path.open("xb")
        with target:
            copy_out(entry, target, self._allowance)
        return path

    def finish(self, outermost: Path, taken: set[str]) -> tuple[Member, Stored]:
        """`taken` has the names of the level's earlier models."""
        name, row, level = self.entry.name, self._row, self._level
        own_files: list[PackedFile] = []
        companions = None
        if self._folder is None:
            assert self.entry.extent
            stored = Stored(outermost, self.entry.extent.start, self.entry.extent.size, self._scratch)
            digest = hashlib.sha256()
            for chunk in chunks_of(self.entry, self._allowance):
                digest.update(chunk)
            sha256 = digest.hexdigest()
        else:
            path = self._folder / self._file_name
            folder = posixpath.dirname(name)
            companions = row.folder_files(path) if folder not in taken else None
            name = folder if folder and companions is not None else name
            has_folder = row.is_heavy or bool(self._named)
            stored = Stored(path, 0, path.stat().st_size, self._scratch, has_folder, tuple(companions or ()))
            sha256 = digest_files([path, *stored.companions])
            own_files = [describe_neighbour(path, other) for other in row.other_files(path)]
        taken.add(name)
        member = Member(
            name=level.prefix + name,
            content=self._content,
            sha256=sha256,
            bytes=stored.size + sum(path.stat().st_size for path in stored.companions),
            file_name=self._file_name,
            aliases=[level.prefix + alias for alias in self._aliases()],
            other_files=[*level.shared_files, *own_files],
            nearby_labels=[self._labels[label] for label in self._label_names if label in self._labels],
            own_digests=[*(file.digest for file in own_files), *self._named_digests()],
            names_files=bool(self._named),
            packing=level.packing(name, self._files),
        )
        return member, stored

    def _aliases(self) -> list[str]:
        """Any of its files, and a checkpoint's prefix."""
        names = [entry.name for entry in self._files.values()]
        prefix = posixpath.splitext(self.entry.name)[0]
        return [*names, prefix] if any(name.startswith(prefix) for name in names[1:]) else names

    def _named_digests(self) -> list[str]:
        files = (name for name in map(safe_name, self._named) if name in self._files)
        return [digest_files([self._folder / name]) for name in files] if self._folder else []


def _matching(pattern: str, names: Sequence[str]) -> Iterator[str]:
    if not pattern.endswith("*"):
        return iter([pattern])
    start = pattern.removesuffix("*")
    following = (names[index] for index in range(bisect_left(names, start), len(names)))
    return takewhile(lambda name: name.startswith(start), following)
