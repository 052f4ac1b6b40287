"""Ask targets' tools about a model. Each question is a task of its own, so a crash or a stall costs one verdict."""

from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from reportgen.core.answers import Answer
from reportgen.discover.file import ModelFile
from reportgen.errors import ModelError, UsageError, nearest
from reportgen.formats.table import FORMATS
from reportgen.formats.tools import Tool
from reportgen.run.pool import Pool, Task
from reportgen.run.reading import named_targets
from reportgen.settings import ModelSettings, Settings
from reportgen.site.verdicts import Verdicts

_TOOLS = {name: tool for row in FORMATS.values() for name, tool in row.tools.items()}
_GRACE_SECONDS = 3
"""A tool stops its own processes at the time limit. Its worker is stopped this much later."""


def require_tools(pool: Pool, settings: Settings) -> None:
    """Raises UsageError for a target that does not exist, or whose tool is missing."""
    names = named_targets(settings)
    for name in names:
        if name not in _TOOLS:
            raise UsageError(f"There is no target '{name}'.{nearest(name, _TOOLS)} There are {', '.join(_TOOLS)}.")
    for tool in (_TOOLS[name] for name in names if not _TOOLS[name].is_always_asked):
        try:
            pool.call(Task(tool.require, settings.timeout))
        except ModelError:
            continue  # It is there but broken, and each model's verdict will say so.
        except UsageError as error:
            raise UsageError(f"The target '{tool.name}' was asked for, but {error}") from error


@dataclass
class Asked:
    sha256: str | None
    """The model's, if it is known by now."""
    answers: dict[str, Answer] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    """Under which the answers are remembered."""

    @property
    def is_lasting(self) -> bool:
        return all(answer.is_lasting for answer in self.answers.values())


@dataclass(frozen=True)
class Inquiry:
    pool: Pool
    file: ModelFile
    settings: Settings
    timeout: float

    @property
    def usual_tools(self) -> list[Tool]:
        """Those that reading the model asks in its own process, unless it is given their answers."""
        return [tool for tool in self.file.format.tools.values() if tool.is_always_asked]

    @property
    def costly_tools(self) -> list[Tool]:
        named = named_targets(self.settings, self.file.source)
        return [tool for name, tool in self.file.format.tools.items() if name in named and not tool.is_always_asked]

    def ask(self, tools: Iterable[Tool], sha256: str) -> dict[str, Answer]:
        stated = self.settings.for_model(self.file.location)
        calls = {tool: partial(_ask_tool, tool, self.file, sha256, stated, self.timeout) for tool in tools}
        timeout, priority = self.timeout + _GRACE_SECONDS, (0, self.file.bytes)
        pending = {tool: self.pool.submit(Task(call, timeout, priority)) for tool, call in calls.items()}
        return {tool.name: _outcome(tool, future) for tool, future in pending.items()}

    def recall_or_ask(self, verdicts: Verdicts, sha256: str | None) -> Asked:
        """The costly tools. A file that cannot be opened is left for the reading to report."""
        tools = self.costly_tools
        if not tools or not (sha256 := sha256 or self.file.sha256_if_readable()):
            return Asked(sha256)
        shapes = self.settings.for_model(self.file.location).inputs
        keys = {tool.name: verdicts.key(sha256, tool.name, shapes) for tool in tools}
        answers = {name: Answer(target) for name, key in keys.items() if (target := verdicts.recall(key))}
        answers |= self.ask([tool for tool in tools if tool.name not in answers], sha256)
        lasting = {key: answers[name].target for name, key in keys.items() if answers[name].is_lasting}
        for key, target in lasting.items():
            verdicts.remember(key, target)
        return Asked(sha256, answers, list(lasting))


def _outcome(tool: Tool, pending: Future[Answer]) -> Answer:
    try:
        return pending.result()
    except ModelError as error:
        return tool.failure(str(error))


def _ask_tool(tool: Tool, file: ModelFile, sha256: str, stated: ModelSettings, timeout: float) -> Answer:
    """In a worker."""
    with closing(file.models(sha256)) as sources:
        return tool.ask(next(sources), stated, timeout)
