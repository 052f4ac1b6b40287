"""What the rest of reportgen asks of a file that holds models."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from reportgen.core.extent import Extent
from reportgen.core.model import PackedFile
from reportgen.core.source import Content


class Member(NamedTuple):
    name: str
    """Its path inside the container. Never used as a path on disk."""
    content: Content
    extent: Extent
    other_files: tuple[PackedFile, ...] = ()
    """The container's files that this model needs."""
    opening: tuple[str, ...] = ()
    """Lines of Python, for pasting, that turn the container's bytes in `content` into this model's. Imports too."""


class Container(ABC):
    name: ClassVar[str]
    extensions: ClassVar[frozenset[str]]
    owns_extensions: ClassVar[bool] = True
    """Whether a file under one of them that holds no model fails, rather than being skipped."""
    when_empty: ClassVar[str]
    """What is said of one without models."""

    @abstractmethod
    def recognise(self, head: bytes, suffix: str) -> bool:
        """From a file's first bytes and its extension, in lower case."""

    @abstractmethod
    def members(self, extent: Extent) -> Iterator[Member]:
        """The models inside. Each one's extent is valid until the next is taken."""
