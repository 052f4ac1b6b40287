"""Whether TFLite Micro runs a model, and in how small an arena. Each try has a process of its own, as some crash."""

import importlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.core.answers import Answer
from reportgen.core.model import Tensor
from reportgen.core.text import size_text
from reportgen.errors import LibraryError
from reportgen.formats.tflite.targets.fixed_size import ask_at_fixed_size
from reportgen.formats.tflite.targets.micro_rules import disagreement, predict
from reportgen.formats.tflite.targets.native import in_child, native_output, publishable, require_package, version_of
from reportgen.formats.tflite.targets.question import Question
from reportgen.limits import GIB

__all__ = ["ask", "predict", "require"]

AMPLE_ARENA = GIB
"""Only the pages that are used become memory."""

_ALIGNMENT = 16
_FIRST_STEP = 1024
_TOTAL = re.compile(r"Arena allocation total (\d+) bytes")
_BASIS = "of arena, for the reference kernels on a 64-bit host"
_NOTES = [
    "The arena is the smallest in which the model loaded and ran.",
    "A 32-bit device needs a little less for bookkeeping, and optimized kernels such as CMSIS-NN may need more.",
    "Flash is for the model alone, without the runtime's code.",
]


@dataclass(frozen=True)
class _Try:
    has_worked: bool
    printed: str


def require() -> None:
    require_package("tflite_micro", "micro", "tflite-micro", " It is built for Linux on x86-64.")


def ask(question: Question) -> Answer:
    return ask_at_fixed_size(question, _ask, f"tflite-micro {version_of('tflite-micro')}")


def _ask(question: Question, path: Path) -> Answer:
    bench = _Bench(question, path)
    loading = bench.attempt(AMPLE_ARENA, fill=None)
    if not loading.has_worked:
        if re.search("Failed to (resize|allocate)|[Aa]rena size is too small", loading.printed):
            return question.answer("unknown", message=f"It needs an arena of over {size_text(AMPLE_ARENA)}.")
        return question.answer("no", message=publishable(loading.printed, path))
    if not (total := _TOTAL.search(loading.printed)):
        raise LibraryError("It did not report its allocations.")
    arena = _smallest(int(total[1]), lambda size: bench.works(size, fill=None))
    # Zeros fail in an integer division, and ones may be no index.
    for fill in (0, 1):
        if not bench.works(arena, fill):
            if not (running := bench.attempt(AMPLE_ARENA, fill)).has_worked:
                continue
            arena = _smallest(arena, lambda size: bench.works(size, fill))  # noqa: B023
        sizes = {"ram_bytes": arena, "ram_basis": _BASIS, "flash_bytes": question.source.bytes}
        return question.answer("runs", message=disagreement(question.model), notes=_NOTES, **sizes)
    return question.answer("no", message=f"It loads, but fails when invoked. {publishable(running.printed, path)}")


def _smallest(least: int, is_enough: Callable[[int], bool]) -> int:
    """Loading takes scratch space that the reported total leaves out."""
    too_small, enough, step = least - _ALIGNMENT, least, _FIRST_STEP
    while enough < AMPLE_ARENA and not is_enough(enough):
        too_small, enough, step = enough, min(enough + step, AMPLE_ARENA), step * 4
    while enough - too_small >= 2 * _ALIGNMENT:
        middle = too_small + (enough - too_small) // (2 * _ALIGNMENT) * _ALIGNMENT
        too_small, enough = (too_small, middle) if is_enough(middle) else (middle, enough)
    return enough


class _Bench:
    def __init__(self, question: Question, path: Path) -> None:
        self._runtime = importlib.import_module("tflite_micro").runtime
        self._content = path.read_bytes()
        self._inputs = [question.model.graphs[0].tensors[index] for index in question.model.graphs[0].inputs]
        self._stated = {index: shape for (graph, index), shape in question.stated.items() if graph == 0}
        self._deadline = time.monotonic() + question.timeout

    def attempt(self, arena: int, fill: int | None) -> _Try:
        """Load the model and, unless `fill` is None, invoke it on inputs of that value."""
        with native_output() as printed:
            has_worked = in_child(lambda: self._run(arena, fill), self._deadline - time.monotonic())
            return _Try(has_worked, printed())

    def works(self, arena: int, fill: int | None) -> bool:
        """An arena that is too small may crash it."""
        try:
            return self.attempt(arena, fill).has_worked
        except LibraryError:
            if time.monotonic() >= self._deadline:
                raise
            return False

    def _run(self, arena: int, fill: int | None) -> bool:
        try:
            interpreter = self._runtime.Interpreter.from_bytes(self._content, arena_size=arena)
            if fill is None:
                interpreter.print_allocations()
                return True
            for position, tensor in enumerate(self._inputs):
                interpreter.set_input(self._filled(tensor, fill), position)
            interpreter.invoke()
        except RuntimeError:
            return False
        return True

    def _filled(self, tensor: Tensor, fill: int) -> Any:
        zero = tensor.quantization.zero_point[0] if tensor.quantization and tensor.quantization.zero_point else 0
        shape = self._stated.get(tensor.index) or [size or 0 for size in tensor.working_shape or ()]
        return np.full(shape, zero + fill).astype(tensor.dtype)
