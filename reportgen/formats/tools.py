"""What the rest of reportgen asks of the tool that knows whether a model runs on a target."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from reportgen.core.answers import Answer
from reportgen.core.record.device import Target
from reportgen.core.source import ModelSource
from reportgen.settings import ModelSettings


@dataclass(frozen=True)
class Tool(ABC):
    """Its methods load native code that may crash or hang, so they are for workers."""

    name: str
    title: str
    is_always_asked: bool = field(default=False, kw_only=True)
    """If so, examining a model asks it too, unless the model's source already has its answer."""

    @abstractmethod
    def require(self) -> None:
        """Raises UsageError, with the line that installs it, if the tool is missing."""

    @abstractmethod
    def ask(self, source: ModelSource, stated: ModelSettings, timeout: float) -> Answer:
        """Processes that it starts end within `timeout`."""

    def failure(self, reason: str) -> Answer:
        target = Target(title=self.title, verdict="unknown", basis="tool", message=f"Its tool gave no answer. {reason}")
        return Answer(target, is_lasting=False)
