"""What a container was found to hold."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from reportgen.containers.base import Trouble
from reportgen.core.model import PackedFile
from reportgen.core.source import Content, Packing
from reportgen.discover.scratch import Scratch

Wants = Callable[[str, bool], bool]
"""Whether to take the member with this name. The flag is set for a container, which may hold wanted members."""


class Member(Struct):
    """A model in a container. Nothing here depends on where the container lies."""

    name: str
    """Its path from the outermost container."""
    content: Content
    sha256: str
    bytes: int
    file_name: str
    """Once it is unpacked."""
    aliases: list[str]
    """The other paths that users know it by."""
    other_files: list[PackedFile]
    nearby_labels: list[PackedFile]
    own_digests: list[str]
    """Of the files that reading it opens, beyond those that `sha256` covers."""
    names_files: bool
    packing: Packing


class Listing(Struct):
    members: list[Member] = []
    troubles: list[Trouble] = []
    """One without a name is of the whole container."""


@dataclass(frozen=True)
class Stored:
    """Where a member's bytes are now."""

    path: Path
    start: int
    size: int
    scratch: Scratch
    """Keeps the files."""
    has_folder: bool = False
    """Whether it is a whole file, with all that it needs beside it."""
    companions: tuple[Path, ...] = ()


@dataclass
class Unpacked:
    listing: Listing
    stored: dict[str, Stored] = field(default_factory=dict)
    effort: int = 0


class Memory:
    """Of listings that were slow to make. This one keeps none."""

    def recall(self, path: Path, source: str) -> Listing | None:
        return None

    def remember(self, path: Path, source: str, listing: Listing) -> None:
        pass
