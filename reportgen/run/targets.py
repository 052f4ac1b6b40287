"""Ask targets' tools about a file's models. Each question is a task of its own, so a crash costs one verdict."""

import tempfile
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from reportgen.core.answers import Answer, Answers
from reportgen.core.extent import whole_file
from reportgen.core.source import Content, ModelSource
from reportgen.discover.file import ModelFile
from reportgen.errors import LibraryError, ModelError, UsageError, nearest
from reportgen.formats.table import FORMATS
from reportgen.formats.tools import Tool
from reportgen.run.pool import Pool, Task
from reportgen.run.reading import named_targets
from reportgen.settings import ModelSettings, Settings
from reportgen.site.verdicts import Verdicts

_TOOLS = {name: tool for row in FORMATS.values() for name, tool in row.tools.items()}
_GRACE_SECONDS = 3
"""A tool stops its own processes at the time limit. Its worker is stopped this much later."""


@dataclass(frozen=True)
class _Subject:
    """A model as a file of its own, which any worker can open."""

    source: str
    content: Content
    sha256: str
    path: Path
    is_member: bool


@dataclass
class Asked:
    sha256: str | None = None
    """The file's, if it was worked out on the way."""
    answers: Answers = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    """Under which the answers are remembered."""

    @property
    def is_lasting(self) -> bool:
        return all(answer.is_lasting for answers in self.answers.values() for answer in answers.values())

    def joined(self, other: "Asked") -> "Asked":
        sources = self.answers.keys() | other.answers.keys()
        answers = {source: self.answers.get(source, {}) | other.answers.get(source, {}) for source in sources}
        return Asked(self.sha256 or other.sha256, answers, self.keys + other.keys)


def require_tools(pool: Pool, settings: Settings) -> None:
    """Raises UsageError for a target that does not exist, or whose tool is missing."""
    names = named_targets(settings)
    for name in names:
        if name not in _TOOLS:
            raise UsageError(f"There is no target '{name}'.{nearest(name, _TOOLS)} There are {', '.join(_TOOLS)}.")
    for name in names:
        try:
            pool.call(Task(_TOOLS[name].require, settings.timeout))
        except LibraryError:
            continue  # It is there but broken, and each model's verdict will say so.
        except UsageError as error:
            raise UsageError(f"The target '{name}' was asked for, but {error}") from error


@dataclass(frozen=True)
class Inquiry:
    pool: Pool
    file: ModelFile
    settings: Settings
    timeout: float
    verdicts: Verdicts

    def ask_named(self, sha256: str | None) -> Asked:
        """The tools that the settings ask for, except those that reading asks anyway."""
        if all(_TOOLS[name].is_always_asked for name in named_targets(self.settings)):
            return Asked(sha256)
        return self._ask(sha256, always_asked=False)

    def ask_usual(self, sha256: str | None) -> Asked:
        """The tools that reading would otherwise ask in its own process."""
        return self._ask(sha256, always_asked=True)

    def _ask(self, sha256: str | None, always_asked: bool) -> Asked:
        if self.file.format and not self.file.format.tools:
            return Asked(sha256)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            sha256, subjects = self.pool.call(Task(partial(_lay_out, self.file, sha256, Path(folder)), self.timeout))
            questions = [(subject, tool) for subject in subjects for tool in self._tools(subject, always_asked)]
            asked = Asked(sha256)
            for (subject, tool), pending in [(question, self._submit(*question)) for question in questions]:
                answer = _outcome(tool, pending)
                asked.answers.setdefault(subject.source, {})[tool.name] = answer
                if answer.is_lasting and not always_asked:
                    asked.keys.append(self._key(subject, tool))
                    self.verdicts.remember(asked.keys[-1], answer.target)
        return asked

    def _tools(self, subject: _Subject, always_asked: bool) -> list[Tool]:
        named = named_targets(self.settings, subject.source)
        tools = (tool for tool in FORMATS[subject.content.kind].tools.values() if tool.is_always_asked == always_asked)
        return [tool for tool in tools if always_asked or tool.name in named]

    def _key(self, subject: _Subject, tool: Tool) -> str:
        return self.verdicts.key(subject.sha256, tool.name, self.settings.for_model(self.file.location).inputs)

    def _submit(self, subject: _Subject, tool: Tool) -> Future[Answer]:
        if not tool.is_always_asked and (target := self.verdicts.recall(self._key(subject, tool))):
            known: Future[Answer] = Future()
            known.set_result(Answer(target))
            return known
        call = partial(_ask_tool, tool, subject, self.settings.for_model(self.file.location), self.timeout)
        return self.pool.submit(Task(call, self.timeout + _GRACE_SECONDS, (0, self.file.bytes)))


def _outcome(tool: Tool, pending: Future[Answer]) -> Answer:
    try:
        return pending.result()
    except ModelError as error:
        return tool.failure(str(error))


def _lay_out(file: ModelFile, sha256: str | None, folder: Path) -> tuple[str | None, list[_Subject]]:
    """In a worker. A fault of the file is left for the reading to report."""
    subjects: list[_Subject] = []
    with suppress(ModelError, OSError):
        sha256 = sha256 or file.sha256()
        for source in file.models(sha256):
            if FORMATS[source.content.kind].tools:
                path = source.path or _copied(source, folder / str(len(subjects)))
                subjects.append(_Subject(source.source, source.content, source.sha256, path, source.path is None))
    return sha256, subjects


def _copied(source: ModelSource, path: Path) -> Path:
    with path.open("wb") as copy:
        copy.writelines(source.extent.chunks())
    return path


def _ask_tool(tool: Tool, subject: _Subject, stated: ModelSettings, timeout: float) -> Answer:
    with subject.path.open("rb") as opened:
        extent = whole_file(opened)
        path = None if subject.is_member else subject.path
        source = ModelSource(subject.source, subject.content, extent, subject.sha256, extent.size, "", path)
        return tool.ask(source, stated, timeout)
