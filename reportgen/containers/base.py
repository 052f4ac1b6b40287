"""What the rest of reportgen asks of a file that holds models."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import IO, ClassVar, Literal, NamedTuple

from reportgen.containers.allowance import Allowance
from reportgen.core.extent import Extent
from reportgen.core.model import FileRole, Finding
from reportgen.core.record.container import ContainerInfo
from reportgen.core.source import Content
from reportgen.formats.table import FORMATS

MAGIC_BYTES = 8
_WITH_MAGIC = [row for row in FORMATS.values() if row.has_magic]


class Entry(NamedTuple):
    """One file in a container, which may or may not be a model."""

    name: str
    """From `plain_name`."""
    size: int | None
    """None where only unpacking tells."""
    head: bytes
    """Its first `MAGIC_BYTES`, or none if they are not to be had cheaply."""
    open: Callable[[], IO[bytes]]
    code: str | None
    """Python for its bytes, to follow the container's `setup`. None where that would take a program."""
    extent: Extent | None = None
    """Where its bytes lie, if they are stored as they are."""
    role: FileRole | None = None
    findings: Sequence[Finding] = ()
    repeats: str | None = None
    """The name of an earlier entry that has the very same bytes."""


class Trouble(NamedTuple):
    """Something that should have been a model, and cannot be had."""

    name: str
    reason: str
    fails: Literal["always", "if promised", "if named"] = "if promised"
    """Otherwise it is skipped. A container promises models by its extension, or when the user names it."""


class Container(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    extensions: ClassVar[frozenset[str]]
    owns_extensions: ClassVar[bool] = False
    """Whether they promise models, so that a damaged file fails rather than being skipped."""
    is_one_product: ClassVar[bool] = False
    """Whether all its other files belong to each of its models. Otherwise it is like a folder."""
    when_empty: ClassVar[str]
    """What is said of one without models."""
    fails_when_empty: ClassVar[bool] = False
    imports: ClassVar[Sequence[str]] = ()
    setup: ClassVar[str] = ""
    """Python that prepares to read entries from the open `file`."""

    @abstractmethod
    def recognise(self, head: bytes, suffix: str) -> bool:
        """From a file's first bytes and its extension, in lower case."""

    def may_hold_models(self, whole: Extent) -> bool:
        """For a kind of which there are thousands without any: a look that is quicker than `entries`."""
        return True

    @abstractmethod
    def entries(self, whole: Extent, file_name: str, allowance: Allowance) -> Iterator[Entry | Trouble]:
        """They stay valid to the end, but are quickest to open in this order."""

    def described(self, info: ContainerInfo, whole: Extent, entries: Sequence[Entry]) -> ContainerInfo:
        """With its sections and metadata. Only one that `is_one_product` is asked."""
        return info

    def beside(self, model: str, file_name: str) -> str:
        """The name of the entry that a model knows by this file name."""
        return posixpath.join(posixpath.dirname(model), file_name)


def by_magic(head: bytes) -> Content | None:
    for row in _WITH_MAGIC:
        if content := row.recognise(head):
            return content
    return None
