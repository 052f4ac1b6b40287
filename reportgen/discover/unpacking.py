"""Go through a container, and those nested in it, for their models."""

import posixpath
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import BinaryIO, cast

from reportgen import limits
from reportgen.containers import litertlm
from reportgen.containers.allowance import Allowance, Bomb
from reportgen.containers.base import Container, Entry, Trouble, by_magic
from reportgen.containers.bundle import Bundle
from reportgen.containers.names import without_home
from reportgen.containers.table import CONTAINERS
from reportgen.core.extent import Extent, whole_file
from reportgen.core.model import PackedFile
from reportgen.core.packed import describe_file
from reportgen.core.record.container import ContainerInfo
from reportgen.core.source import HEAD_BYTES, Content
from reportgen.core.zips import ZIP_ERRORS, is_zip
from reportgen.discover.held import Held, copy_out
from reportgen.discover.levels import Level
from reportgen.discover.listing import Listing, Member, Stored, Unpacked, Wants
from reportgen.discover.scratch import NoRoom, Scratch
from reportgen.discover.sniff import (
    EXTENSIONS,
    MODEL_EXTENSIONS,
    OWN_EXTENSIONS,
    Unopened,
    identify,
    is_passed_over,
    suffix_of,
)
from reportgen.errors import ModelError, NotAModel, damaged

_DAMAGE = (*ZIP_ERRORS, tarfile.TarError, OverflowError)
_NESTED_IN_MEMORY = 16 * limits.MIB


@dataclass
class _Haul:
    models: list[tuple[Member, Stored]] = field(default_factory=list)
    troubles: list[Trouble] = field(default_factory=list)
    held: Held | None = None
    was_opened: bool = False
    """False if the filters left it out."""


def unpack(path: Path, container: Container, wants: Wants, stop: Event | None = None) -> Unpacked:
    """Raises only what may not happen again: NoRoom, and OSError if the file cannot be opened."""
    with path.open("rb") as file:
        whole = whole_file(file)
        allowance = Allowance(whole.size, stop)
        try:
            with _damage_explained():
                level = Level(container, path.name, _brief_info(container, whole))
                haul = _Unpacker(path, whole, wants, allowance).open(level, whole)
        except NoRoom:
            raise
        except ModelError as error:
            haul = _Haul(troubles=[Trouble("", str(error))])
    by_name = dict(sorted({member.name: (member, stored) for member, stored in haul.models}.items()))
    listing = Listing([member for member, _ in by_name.values()], sorted(haul.troubles))
    return Unpacked(listing, {name: stored for name, (_, stored) in by_name.items()}, allowance.effort)


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise damaged("its directory or a member cannot be read") from error


class _Unpacker:
    def __init__(self, path: Path, whole: Extent, wants: Wants, allowance: Allowance) -> None:
        self._path, self._file, self._wants, self._allowance = path, whole.file, wants, allowance
        self._scratch = Scratch()

    def open(self, level: Level, whole: Extent) -> _Haul:
        limits.check(len(level.chain), limits.BUNDLE_DEPTH, "containers nested in one another")
        items = _visible(level.container.entries(whole, level.file_name, self._allowance), level.container)
        if level.container.is_one_product:
            items = sorted({item.name: item for item in items}.values(), key=lambda item: item.name)
            self._share_files(level, whole, [item for item in items if isinstance(item, Entry)])
        # As when it is unpacked, the last of a name counts.
        entries: dict[str, Entry] = {}
        hauls: dict[str, _Haul] = {}
        for item in items:
            hauls.pop(item.name, None)
            if isinstance(item, Trouble):
                hauls[item.name] = _Haul(troubles=[item._replace(name=level.prefix + item.name)])
                continue
            entries[item.name] = item
            # Going back in a packed archive is slow, and pointless for what was found to be no model.
            if not _may_matter(level, item) or hauls.get(item.repeats or "") == _Haul(was_opened=True):
                continue
            hauls[item.name] = haul = _Haul()
            with self._troubles_noted(level, item, haul):
                self._take(level, item, haul)
        if level.container.fails_when_empty and not hauls and level.outer is None:
            raise ModelError(f"It is named like a model, but it is none. {level.container.when_empty}")
        self._complete(level, entries, {name: haul for name, haul in sorted(hauls.items()) if haul.held})
        return _Haul(
            [model for haul in hauls.values() for model in haul.models],
            [trouble for haul in hauls.values() for trouble in haul.troubles],
        )

    @contextmanager
    def _troubles_noted(self, level: Level, entry: Entry, haul: _Haul) -> Iterator[None]:
        """In an archive, one member's trouble costs the others nothing."""
        try:
            with _damage_explained():
                yield
        except (ModelError, Unopened) as error:
            if isinstance(error, Bomb | NoRoom) or level.container.is_one_product:
                raise
            is_model = haul.held or suffix_of(entry.name) in MODEL_EXTENSIONS
            haul.held = None
            haul.troubles.append(
                Trouble(level.prefix + entry.name, str(error), "if promised" if is_model else "if named")
            )

    def _share_files(self, level: Level, whole: Extent, entries: list[Entry]) -> None:
        level.info = level.container.described(level.info, whole, entries)
        level.shared_files += tuple(self._described(level, entry) for entry in entries if not _may_matter(level, entry))

    def _described(self, level: Level, entry: Entry) -> PackedFile:
        self._allowance.read(entry.size or 0)
        with entry.open() as content:
            return describe_file(level.product_prefix + entry.name, entry.size or 0, content, entry.role)

    def _take(self, level: Level, entry: Entry, haul: _Haul) -> None:
        name = level.prefix + entry.name
        haul.was_opened = self._wants(name, True)
        if not haul.was_opened or not (content := _content_of(level, entry)):
            return
        if container := CONTAINERS.get(content.kind):
            inner = self._open_nested(level, entry, container)
            haul.models, haul.troubles = inner.models, inner.troubles
        elif self._wants(name, False):
            haul.held = Held(level, entry, content, self._scratch, self._allowance)
            haul.held.take(entry.extent if entry.extent and entry.extent.file is self._file else None)
        else:
            haul.was_opened = False

    def _open_nested(self, outer: Level, entry: Entry, container: Container) -> _Haul:
        with self._as_extent(entry) as whole:
            level = Level(container, posixpath.basename(entry.name), _brief_info(container, whole), outer, entry)
            level.prefix = f"{outer.prefix}{entry.name}/"
            if outer.container.is_one_product:
                level.product_prefix = f"{outer.product_prefix}{entry.name}/"
                level.shared_files = outer.shared_files
            return self.open(level, whole)

    @contextmanager
    def _as_extent(self, entry: Entry) -> Iterator[Extent]:
        if entry.extent:
            self._allowance.read(entry.extent.size)
            yield entry.extent
            return
        with tempfile.SpooledTemporaryFile(_NESTED_IN_MEMORY) as copy:
            copy_out(entry, copy, self._allowance)
            size = copy.tell()
            yield Extent(cast(BinaryIO, copy), 0, size)
        self._allowance.release(size)

    def _complete(self, level: Level, entries: dict[str, Entry], hauls: dict[str, _Haul]) -> None:
        """Give each model the files that belong to it, in one more pass over the container."""
        if not hauls:
            return
        names, order = sorted(entries), {name: position for position, name in enumerate(entries)}
        wanted = [
            (order[entry.name], name, entry, haul)
            for haul in hauls.values()
            if haul.held
            for name, entry in haul.held.wanted(entries, names)
        ]
        for _, name, entry, haul in sorted(wanted, key=lambda item: item[0]):
            if held := haul.held:
                with self._troubles_noted(level, held.entry, haul):
                    held.add(name, entry)
        taken: set[str] = set()
        for haul in hauls.values():
            if held := haul.held:
                with self._troubles_noted(level, held.entry, haul):
                    haul.models.append(held.finish(self._path, taken))


def _brief_info(container: Container, whole: Extent) -> ContainerInfo:
    return ContainerInfo(container.name, container.title, whole.size)


def _visible(items: Iterable[Entry | Trouble], container: Container) -> Iterable[Entry | Trouble]:
    for item in items:
        if not any(map(is_passed_over, item.name.split("/"))):
            name = item.name if container.is_one_product else without_home(item.name)
            yield item if name == item.name else item._replace(name=name)


def _may_matter(level: Level, entry: Entry) -> bool:
    """Apps give their models any name, so a mark counts under all. Other kinds go by their extension."""
    if by_magic(entry.head):
        return True
    if level.container.is_one_product:
        return is_zip(entry.head)
    return suffix_of(entry.name) in EXTENSIONS or entry.head.startswith(litertlm.MAGIC)


def _content_of(level: Level, entry: Entry) -> Content | None:
    if content := by_magic(entry.head):
        return content
    if level.container.is_one_product:
        return Content(Bundle.name)
    with entry.open() as member:
        head = member.read(HEAD_BYTES)
    try:
        return identify(head, posixpath.basename(entry.name))
    except Unopened:
        raise
    except NotAModel:
        return None
    except ModelError:
        # Apps are full of empty and odd .pb files.
        if suffix_of(entry.name) in OWN_EXTENSIONS:
            raise
        return None
