"""One model on disk or in a container, and how to get at it."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from reportgen.core.extent import Extent, whole_file
from reportgen.core.files import digest_files
from reportgen.core.model import PackedFile
from reportgen.core.packed import describe_neighbour
from reportgen.core.pasted import stand_in_name
from reportgen.core.source import Content, ModelSource
from reportgen.discover.listing import Member, Stored
from reportgen.formats.base import Format
from reportgen.formats.table import FORMATS


@dataclass(frozen=True)
class ModelFile:
    source: str
    path: Path
    """Of a member, that of the outermost container."""
    content: Content
    folder: Path
    """The input folder that it was found in. Nothing that a model or its card names is read from outside."""
    location: Path
    """The path that names it: the file, its folder where that is the model, or `container/member`."""
    companions: tuple[Path, ...]
    bytes: int
    other_files: tuple[Path, ...] = ()
    nearby_labels: tuple[Path, ...] = ()
    is_named: bool = False
    """Whether the user named this file, rather than a folder that holds it."""
    member: Member | None = None
    stored: Stored | None = None
    """A member lacks this until `Discovery.unpacked`, if its container's listing was remembered."""
    is_stand_in: bool = False
    """Whether it is read for all of its copies, and so under no name of its own."""

    @property
    def format(self) -> Format:
        return FORMATS[self.content.kind]

    @property
    def is_heavy(self) -> bool:
        return self.format.is_heavy

    @property
    def takes_stated_ports(self) -> bool:
        return self.format.takes_stated_ports

    @property
    def file_name(self) -> str:
        return self.member.file_name if self.member else self.path.name

    @property
    def outer_source(self) -> str:
        """Its own, or that of the outermost container."""
        return self.source.removesuffix(f"/{self.member.name}") if self.member else self.source

    def sha256(self) -> str:
        return self.member.sha256 if self.member else digest_files([self.path, *self.companions])

    def sha256_if_readable(self) -> str | None:
        try:
            return self.sha256()
        except OSError:
            return None

    def describe_other_files(self) -> list[PackedFile]:
        if self.member:
            return self.member.other_files
        return [describe_neighbour(self.path, path) for path in self.other_files]

    def describe_labels(self) -> list[PackedFile]:
        if self.member:
            return self.member.nearby_labels
        return [describe_neighbour(self.path, path) for path in self.nearby_labels]

    def models(self, sha256: str | None = None) -> Generator[ModelSource, None, None]:
        """The one model, which is open until the generator ends. `sha256` is its own, if that is known."""
        stored, sha256 = self.stored, sha256 or self.sha256()
        assert stored or not self.member, "it was never unpacked"
        path = stored.path if stored else self.path
        with path.open("rb") as opened:
            yield ModelSource(
                source=self.source,
                content=self.content,
                extent=Extent(opened, stored.start, stored.size) if stored else whole_file(opened),
                sha256=sha256,
                bytes=self.bytes,
                file_name=stand_in_name(sha256) if self.is_stand_in else self.file_name,
                path=None if stored and not stored.has_folder else path,
                companions=stored.companions if stored else self.companions,
                other_files=tuple(self.describe_other_files()),
                nearby_labels=tuple(self.describe_labels()),
                packing=self.member.packing if self.member and not self.is_stand_in else None,
            )
