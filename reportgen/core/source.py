"""One model's bytes, wherever they were found: a file, a folder or a member of a container."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from reportgen.core.answers import Answer
from reportgen.core.extent import Extent
from reportgen.core.model import Finding, PackedFile
from reportgen.core.record.container import ContainerInfo

HEAD_BYTES = 1 << 16
"""How much of a file tells what it is. A MetaGraph lists every op that it uses before its first node."""


class Content(NamedTuple):
    """What a file's first bytes say."""

    kind: str
    """The name of a format or of a container."""
    text_encoding: str | None = None


class Packing(Struct):
    """What a model's record owes to the container that it lies in."""

    container: ContainerInfo
    path: str
    """What commands take, from the folder that holds the outermost container."""
    imports: list[str]
    unpacking: str
    """Python that leaves the model's files in the folder `unpacked`."""
    findings: list[Finding] = []


@dataclass(frozen=True)
class ModelSource:
    source: str
    content: Content
    extent: Extent
    sha256: str
    bytes: int
    """Like `sha256`, this covers the companions."""
    file_name: str
    path: Path | None = None
    """In a container, a temporary file for a model that needs files of its own, and otherwise None."""
    companions: tuple[Path, ...] = ()
    """Further files of the model, such as a SavedModel's variables."""
    other_files: tuple[PackedFile, ...] = ()
    """Those that belong to it but are outside its `sha256`: assets, a checkpoint, the rest of a bundle."""
    nearby_labels: tuple[PackedFile, ...] = ()
    """Files beside it that are named like its labels or vocabulary."""
    answers: Mapping[str, Answer] = field(default_factory=dict)
    """What targets' tools have said of it in other processes."""
    packing: Packing | None = None
