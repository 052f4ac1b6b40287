"""One container on the way down to a model, and the Python that goes the same way."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from msgspec.structs import replace

from reportgen.containers.base import Container, Entry
from reportgen.core.model import PackedFile
from reportgen.core.record.container import ContainerInfo
from reportgen.core.source import Packing
from reportgen.core.text import path_text

_TEMPORARY = "temporary = tempfile.TemporaryDirectory()\nunpacked = Path(temporary.name)"
_IMPORTS = ("import tempfile", "from pathlib import Path")


@dataclass
class Level:
    container: Container
    file_name: str
    info: ContainerInfo
    outer: "Level | None" = None
    entry: Entry | None = None
    """What it is in the outer one."""
    prefix: str = ""
    """What the names of its members start with."""
    product_prefix: str = ""
    """The same, from the outermost container that is one product."""
    shared_files: tuple[PackedFile, ...] = ()
    """Those that belong to each of its models."""

    @property
    def chain(self) -> list["Level"]:
        """From the outermost to this one."""
        return [*self.outer.chain, self] if self.outer else [self]

    def packing(self, name: str, files: Mapping[str, Entry]) -> Packing:
        """`files` go by the names that they are unpacked under, and start with the model's own."""
        outermost = self.chain[0].file_name
        path = f"{path_text(outermost)}/{self.prefix}{name}"
        file_name, entry = next(iter(files.items()))
        if entry.code is None:
            imports = [*_IMPORTS, "import reportgen"]
            content = f"reportgen.model_bytes({f'{outermost}/{self.prefix}{name}'!r})"
            lines = f"(unpacked / {file_name!r}).write_bytes({content})"
        else:
            imports = [*sorted({*self._imports(), _IMPORTS[0]}), _IMPORTS[1]]
            lines = f'with open({outermost!r}, "rb") as file:\n' + textwrap.indent(self._reading(files), "    ")
        unpacking = f"# Unpack the model from its {self.chain[0].container.title}.\n{_TEMPORARY}\n{lines}\n"
        return Packing(replace(self.info, member=name), path, imports, unpacking, list(entry.findings))

    def _imports(self) -> list[str]:
        lines = [line for level in self.chain for line in level.container.imports]
        return [*lines, "import io"] if self.outer else lines

    def _reading(self, files: Mapping[str, Entry]) -> str:
        lines = []
        for level in self.chain:
            if level.entry:
                lines.append(f"file = io.BytesIO({level.entry.code})")
            if level.container.setup:
                lines.append(level.container.setup)
        folders = sorted({str(PurePosixPath(name).parent) for name in files} - {"."})
        lines += [f"(unpacked / {folder!r}).mkdir(parents=True)" for folder in folders]
        lines += [f"(unpacked / {name!r}).write_bytes({entry.code})" for name, entry in files.items()]
        return "\n".join(lines)
