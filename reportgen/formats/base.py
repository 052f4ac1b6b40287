"""What the rest of reportgen asks of a format.

A format's module is imported by every command, so it imports its reader and libraries only inside its methods.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from reportgen.core.extent import Extent
from reportgen.core.record.report import Report
from reportgen.core.source import Content, ModelSource
from reportgen.errors import UsageError
from reportgen.formats.tools import Tool
from reportgen.formats.traits import Traits
from reportgen.settings import ModelSettings

if TYPE_CHECKING:
    from reportgen.formats.converter import Converter
    from reportgen.formats.runner import Runner


@dataclass(frozen=True)
class Examined:
    report: Report
    consulted: list[Path] = field(default_factory=list)
    """Files that the model names, found or not. The record depends on them."""


class Format(ABC):
    runtime: ClassVar[str]
    """What callers run it with."""
    extensions: ClassVar[frozenset[str]]
    owns_extensions: ClassVar[bool] = True
    """Whether any other file under one of them is a failed download, rather than a file to skip."""
    folder_names: ClassVar[tuple[str, ...]] = ()
    """A file of this name makes its whole folder the model."""
    vague_extensions: ClassVar[frozenset[str]] = frozenset()
    """Those that files of every kind have. One that is no model is passed over without a word."""
    has_magic: ClassVar[bool] = False
    """Whether its first eight bytes tell it for certain."""
    refusals: ClassVar[frozenset[str]] = frozenset()
    """The codes of findings that say that its runtime does not load it, where no target does."""
    loading_details: ClassVar[tuple[str, ...]] = ()
    """The keys of `Report.details` whose comma-separated words a caller must give to load it."""
    called_by_position: ClassVar[bool] = False
    """Whether the order of inputs and outputs matters to callers."""
    takes_stated_ports: ClassVar[bool] = False
    """Whether the settings can choose its inputs and outputs."""
    is_heavy: ClassVar[bool] = False
    """Whether its library takes so long to import that few workers should."""
    fragile_library: ClassVar[str | None] = None
    """One that may crash on a malformed model, and that a `cautious` examination does not hand the model to."""
    tools: ClassVar[Mapping[str, Tool]] = {}
    """By the name of their target."""

    def __init__(self, name: str, traits: Traits) -> None:
        self.name = name
        self.traits = traits

    @abstractmethod
    def recognise(self, head: bytes) -> Content | None:
        """From a file's first bytes. Raises NotAModel for a known look-alike."""

    def check_size(self, content: Content, size: int) -> None:  # noqa: B027
        """Raises ModelError for a file too large to read."""

    def folder_files(self, path: Path) -> list[Path] | None:
        """If this file's whole folder is the model, the model's other files."""
        return None

    def other_files(self, path: Path) -> list[Path]:
        """Those that belong to the model without counting towards its hash and size."""
        return []

    def neighbours(self, file_name: str) -> list[str]:
        """What to unpack with the model for `folder_files` and `other_files` to find. A last * stands for any text."""
        return []

    def named_files(self, extent: Extent) -> list[str]:
        """Files that the model's own bytes name, from its folder. It loads no library, and never fails."""
        return []

    def file_for(self, path: Path) -> Path | None:
        """The model's file, if users also know a model of this format by such a path."""
        return None

    @abstractmethod
    def examine(self, source: ModelSource, stated: ModelSettings, cautious: bool = False) -> Examined:
        """Read and analyse one model."""

    def runner(self, source: ModelSource, stated: ModelSettings, signature: str | None) -> "Runner":
        """For the signature of that key, if the model has one, and else for its main one. Nothing is run yet."""
        raise UsageError(f"{source.source}: reportgen cannot run a {self.traits.title}.")

    def converter(self, source: ModelSource, stated: ModelSettings) -> "Converter":
        """Reads the model and chooses its ends. Nothing is converted yet."""
        raise UsageError(f"It is a {self.traits.title}, and no frozen graph, SavedModel or checkpoint.")
