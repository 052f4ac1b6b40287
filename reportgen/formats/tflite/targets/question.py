"""What a target's module is asked about."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from reportgen.core.answers import Answer
from reportgen.core.record.device import Target
from reportgen.core.source import ModelSource
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.sizes import Shapes


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    source: ModelSource
    model: TfliteModel
    stated: Shapes
    timeout: float

    @contextmanager
    def file(self) -> Iterator[Path]:
        """The model as a file of its own, which a tool can map into memory."""
        if self.source.path:
            yield self.source.path
            return
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "model.tflite")
            with path.open("wb") as file:
                file.writelines(self.source.extent.chunks())
            yield path

    def answer(self, verdict: Literal["runs", "partly", "no", "unknown"], **fields: Any) -> Answer:
        return Answer(Target(title=self.title, verdict=verdict, **{"basis": "tool", **fields}))

    def not_tried(self, reason: str) -> Answer:
        return self.answer("unknown", basis="rules", message=f"Not tried. {reason}")
