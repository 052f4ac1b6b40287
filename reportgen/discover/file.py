"""A file that holds a model or several, and how to get at them."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from reportgen.containers.base import Container
from reportgen.containers.table import CONTAINERS
from reportgen.core.extent import whole_file
from reportgen.core.files import digest_files
from reportgen.core.source import Content, ModelSource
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
                digest = sha256 or self.sha256()
                yield ModelSource(
                    self.source, self.content, whole, digest, self.bytes, self.path.name, self.path, self.companions
                )
                return
            for name, content, extent in self.container.members(whole):
                file_name = name.rpartition("/")[2]
                yield ModelSource(f"{self.source}/{name}", content, extent, extent.sha256(), extent.size, file_name)
