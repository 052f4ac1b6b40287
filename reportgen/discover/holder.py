"""A container on disk, and its members as files of the build."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event, Lock

from reportgen import limits
from reportgen.containers.base import Container, Trouble
from reportgen.discover.file import ModelFile
from reportgen.discover.listing import Listing, Member, Memory, Stored, Unpacked, Wants
from reportgen.discover.scratch import NoRoom
from reportgen.discover.sniff import OWN_EXTENSIONS, suffix_of
from reportgen.errors import ModelError, UsageError, nearest
from reportgen.settings import Settings

_LEAST_EFFORT_TO_REMEMBER = 4 * limits.MIB


@dataclass
class Holder:
    path: Path
    source: str
    container: Container
    folder: Path | None
    """The given folder that it was found in. None if the user named it."""
    named_members: list[str]
    """Empty for all."""
    settings: Settings
    listing: Listing = field(default_factory=Listing)
    _stored: dict[str, Stored] | None = None
    _lock: Lock = field(default_factory=Lock)

    @property
    def is_strict(self) -> bool:
        """Whether its troubles are failures."""
        return self.folder is None or suffix_of(self.path.name) in OWN_EXTENSIONS

    def open(self, memory: Memory, stop: Event) -> None:
        try:
            if self.named_members:
                self.listing = self._unpack(stop).listing
            elif earlier := memory.recall(self.path, self.source):
                self.listing = earlier
            else:
                unpacked = self._unpack(stop)
                self.listing = unpacked.listing
                # Knowing it again takes a digest of the whole file.
                if unpacked.effort > self.path.stat().st_size + _LEAST_EFFORT_TO_REMEMBER:
                    memory.remember(self.path, self.source, self.listing)
        except NoRoom as error:
            self.listing = Listing(troubles=[Trouble("", str(error), "always")])
        except OSError as error:
            self.listing = Listing(troubles=[Trouble("", f"Cannot read the file: {error.strerror}.")])
        if self.named_members:
            self.listing = self._as_named()

    def _unpack(self, stop: Event | None = None) -> Unpacked:
        unpacked = _unpack(self.path, self.container, self._wants, stop)
        self._stored = unpacked.stored
        return unpacked

    def _wants(self, name: str, is_container: bool) -> bool:
        if self.named_members and not any(_may_be_meant(name, named) for named in self.named_members):
            return False
        source = f"{self.source}/{name}"
        return not self.settings.excludes(source) if is_container else self.settings.admits(source)

    def _as_named(self) -> Listing:
        members: dict[str, Member] = {}
        troubles: set[Trouble] = set()
        for named in self.named_members:
            meant = _meant(named, self.listing.members)
            related = [
                each for each in self.listing.troubles if _is_within(named, each.name) or _is_within(each.name, named)
            ]
            if not meant and not related and self.settings.admits(f"{self.source}/{named}"):
                raise self._no_such_member(named)
            members |= {member.name: member for member in meant}
            troubles.update(each._replace(fails="always") if _is_within(named, each.name) else each for each in related)
        return Listing([members[name] for name in sorted(members)], sorted(troubles))

    def _no_such_member(self, named: str) -> UsageError:
        everything = _unpack(self.path, self.container, lambda *_: True).listing.members
        hint = nearest(f"{self.source}/{named}", (f"{self.source}/{member.name}" for member in everything))
        return UsageError(f"There is no {self.source}/{named}.{hint or ' ' + self.container.when_empty}")

    def files(self) -> Iterator[ModelFile]:
        for member in self.listing.members:
            yield ModelFile(
                source=f"{self.source}/{member.name}",
                path=self.path,
                content=member.content,
                folder=self.folder or self.path.parent,
                location=Path(f"{self.path}/{member.name}"),
                companions=(),
                bytes=member.bytes,
                is_named=self.folder is None,
                member=member,
                stored=self._stored[member.name] if self._stored else None,
            )

    def unpacked(self, file: ModelFile) -> ModelFile:
        """For a member that is known from a remembered listing, and must be read after all."""
        assert file.member
        with self._lock:
            try:
                if self._stored is None and self._unpack().listing != self.listing:
                    self._stored = {}
            except OSError as error:
                raise ModelError(f"Cannot read the file: {error.strerror}.") from error
        if not self._stored:
            raise ModelError("Its container changed during the build.")
        return replace(file, stored=self._stored[file.member.name])


def _unpack(path: Path, container: Container, wants: Wants, stop: Event | None = None) -> Unpacked:
    from reportgen.discover.unpacking import unpack  # most folders hold no container

    return unpack(path, container, wants, stop)


def _is_within(name: str, folder: str) -> bool:
    return not folder or f"{name}/".lower().startswith(f"{folder}/".lower())


def _may_be_meant(name: str, named: str) -> bool:
    """Loosely, since any of a model's files may stand for it."""
    folder, file_name = posixpath.split(named.lower())
    return _is_within(named, name) or name.lower().startswith(posixpath.join(folder, file_name.partition(".")[0]))


def _meant(named: str, members: list[Member]) -> list[Member]:
    """A model by any of its names, or else all in a folder, or else the same in any letter case."""
    return (
        [member for member in members if named == member.name]
        or [member for member in members if named in member.aliases]
        or [member for member in members if member.name.startswith(f"{named}/")]
        or [member for member in members if _is_within(member.name, named)]
    )
