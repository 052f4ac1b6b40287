"""What the rest of reportgen asks of a file that holds models."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from reportgen.core.extent import Extent
from reportgen.core.source import Content


class Member(NamedTuple):
    name: str
    """Its path inside the container. Never used as a path on disk."""
    content: Content
    extent: Extent


class Container(ABC):
    name: ClassVar[str]
    extensions: ClassVar[frozenset[str]]
    when_empty: ClassVar[str]
    """Why one without models is skipped."""

    @abstractmethod
    def recognise(self, head: bytes, suffix: str) -> bool:
        """From a file's first bytes and its extension, in lower case."""

    @abstractmethod
    def members(self, extent: Extent) -> Iterator[Member]:
        """The models inside. Each one's extent is valid until the next is taken."""
