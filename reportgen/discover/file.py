"""A file that holds a model or several, and how to get at them."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from reportgen.containers.base import Container
from reportgen.containers.table import CONTAINERS
from reportgen.core.extent import whole_file
from reportgen.core.files import digest_files
from reportgen.core.model import FileRole, PackedFile
from reportgen.core.packed import describe_file
from reportgen.core.source import Content, ModelSource
from reportgen.core.text import path_text
from reportgen.errors import ModelError
from reportgen.formats.base import Format
from reportgen.formats.table import FORMATS


@dataclass(frozen=True)
class ModelFile:
    source: str
    path: Path
    content: Content
    folder: Path
    """The input folder that it was found in. Nothing that a model or its card names is read from outside."""
    location: Path
    """The file, or its folder where that is the model."""
    companions: tuple[Path, ...]
    bytes: int
    other_files: tuple[Path, ...] = ()
    nearby_labels: tuple[Path, ...] = ()
    is_named: bool = False
    """Whether the user named this file, rather than a folder that holds it."""

    @property
    def format(self) -> Format | None:
        return FORMATS.get(self.content.kind)

    @property
    def container(self) -> Container | None:
        return CONTAINERS.get(self.content.kind)

    @property
    def is_heavy(self) -> bool:
        return self.format is not None and self.format.is_heavy

    @property
    def takes_stated_ports(self) -> bool:
        return self.format is not None and self.format.takes_stated_ports

    def sha256(self) -> str:
        return digest_files([self.path, *self.companions])

    def models(self, sha256: str | None = None) -> Generator[ModelSource, None, None]:
        """Each is open until the next is taken. `sha256` is the file's, if it is known."""
        with self.path.open("rb") as opened:
            whole = whole_file(opened)
            if self.container is None:
                yield ModelSource(
                    source=self.source,
                    content=self.content,
                    extent=whole,
                    sha256=sha256 or self.sha256(),
                    bytes=self.bytes,
                    file_name=self.path.name,
                    path=self.path,
                    companions=self.companions,
                    other_files=tuple(map(self._describe, self.other_files)),
                    nearby_labels=tuple(map(self._describe, self.nearby_labels)),
                )
                return
            member = None
            reading = ("from pathlib import Path", f"content = Path({self.path.name!r}).read_bytes()")
            for member in self.container.members(whole):
                yield ModelSource(
                    source=f"{self.source}/{member.name}",
                    content=member.content,
                    extent=member.extent,
                    sha256=member.extent.sha256(),
                    bytes=member.extent.size,
                    file_name=member.name.rpartition("/")[2],
                    other_files=member.other_files,
                    opening=member.opening and reading + member.opening,
                )
            is_promised = self.container.owns_extensions and self.path.suffix.lower() in self.container.extensions
            if member is None and is_promised:
                raise ModelError(f"It is named like a model, but it is none. {self.container.when_empty}")

    def _describe(self, path: Path) -> PackedFile:
        name = path_text(path.relative_to(self.path.parent).as_posix())
        # An old checkpoint is one file, under any name.
        role: FileRole | None = "variables" if self.path.name.startswith(f"{path.name}.") else None
        with path.open("rb") as file:
            return describe_file(name, path.stat().st_size, file, role)
