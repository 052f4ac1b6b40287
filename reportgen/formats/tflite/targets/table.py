"""Every target of TFLite models. Every command imports this, so a target's module is loaded only when it is asked.

The module has `ask(question)`, and `require()` unless it is always asked.
"""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType

from msgspec.structs import replace

from reportgen.core.answers import Answer
from reportgen.core.model import Finding
from reportgen.core.record.device import Target
from reportgen.core.source import ModelSource
from reportgen.core.text import size_text
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.sizes import Shapes, stated_shapes
from reportgen.formats.tools import Tool
from reportgen.limits import MIB
from reportgen.settings import ModelSettings, Settings


def _load(name: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{name}")


@dataclass(frozen=True)
class TfliteTool(Tool):
    module_name: str
    most_bytes: int
    """A larger model is not tried."""
    rules_module_name: str | None = None
    """Its `predict(title, model, flaws)` gives a verdict when the tool is not asked."""

    @property
    def module(self) -> ModuleType:
        return _load(self.module_name)

    def predict(self, model: TfliteModel, flaws: Sequence[Finding]) -> Target | None:
        return _load(self.rules_module_name).predict(self.title, model, flaws) if self.rules_module_name else None

    def require(self) -> None:
        self.module.require()

    def ask(self, source: ModelSource, stated: ModelSettings, timeout: float) -> Answer:
        from reportgen.formats.tflite.read.reader import read_tflite

        if refusal := self._too_large(source):
            return refusal
        model = read_tflite(source.extent, source.path.parent if source.path else None)
        return self.ask_about(model, source, stated_shapes(model, stated), timeout)

    def ask_about(self, model: TfliteModel, source: ModelSource, stated: Shapes, timeout: float) -> Answer:
        from reportgen.formats.tflite.targets.question import Question

        question = Question(self.name, self.title, source, model, stated, timeout)
        if model.external_bytes:
            return question.not_tried("Its weights are in another file, which the tool cannot be given.")
        answer: Answer = self._too_large(source) or self.module.ask(question)
        return answer

    def _too_large(self, source: ModelSource) -> Answer | None:
        if source.bytes <= self.most_bytes:
            return None
        message = f"Not tried. The file is over {size_text(self.most_bytes)}."
        return Answer(Target(title=self.title, verdict="unknown", basis="rules", message=message))


_ETHOS_U = "u55-32 u55-64 u55-128 u55-256 u65-256 u65-512 u85-128 u85-256 u85-512 u85-1024 u85-2048"
_ROWS = (
    TfliteTool("cpu", "LiteRT CPU", "cpu", 512 * MIB, is_always_asked=True),
    TfliteTool("micro", "TFLite Micro", "micro", 64 * MIB, rules_module_name="micro_rules"),
    TfliteTool("gpu", "LiteRT GPU", "gpu", 256 * MIB),
    *(TfliteTool(f"ethos-{npu}", f"Ethos-{npu.upper()}", "vela", 256 * MIB) for npu in _ETHOS_U.split()),
)
TOOLS = {row.name: row for row in _ROWS}


def all_answers(model: TfliteModel, source: ModelSource, stated: Shapes) -> dict[str, Answer]:
    """Those that the source has, and those of the tools that are always asked."""
    due = (tool for tool in _ROWS if tool.is_always_asked and tool.name not in source.answers)
    return {**source.answers, **{tool.name: tool.ask_about(model, source, stated, Settings().timeout) for tool in due}}


def verdicts(model: TfliteModel, answers: Mapping[str, Answer], flaws: Sequence[Finding]) -> dict[str, Target]:
    """`flaws` are the model's findings so far, which may put a prediction in doubt."""
    targets = {}
    for tool in _ROWS:
        told = answers[tool.name].target if tool.name in answers else None
        predicted = tool.predict(model, flaws)
        if target := _combined(told, predicted) if told and predicted else told or predicted:
            targets[tool.name] = target
    return targets


def _combined(told: Target, predicted: Target) -> Target:
    """A tool stops at the first op that it refuses, and may crash or misname the cause. The rules know them all."""
    if told.verdict == "runs" or predicted.verdict != "no":
        return told
    if told.verdict == "unknown":
        return replace(predicted, notes=[told.message, *predicted.notes])
    listed = {(op.graph, op.node): op for op in (*predicted.fallback, *told.fallback)}
    message = f"{predicted.message} In its own words: {told.message}"
    return replace(told, message=message, fallback=[listed[address] for address in sorted(listed)])
