"""Whether TFLite Micro runs a model, and in how small an arena. Each try has a process of its own, as some crash."""

import importlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from reportgen.core.answers import Answer
from reportgen.core.model import Tensor
from reportgen.core.text import size_text
from reportgen.errors import LibraryError
from reportgen.formats.tflite.targets.fixed_size import ask_at_fixed_size
from reportgen.formats.tflite.targets.micro_rules import VARYING_SHAPES, disagreement, has_varying_shapes
from reportgen.formats.tflite.targets.native import (
    Overrun,
    Result,
    in_child,
    native_output,
    publishable,
    require_package,
    version_of,
)
from reportgen.formats.tflite.targets.question import Question
from reportgen.limits import GIB

AMPLE_ARENA = GIB
"""Only the pages that are used become memory."""

LOOP_SECONDS = 3
"""Of processor time, for one run of a model with a loop. A microcontroller would take minutes."""

_ENDLESS = f"It loads, but its loop did not end within {LOOP_SECONDS} seconds on inputs of zeros or ones."
_TOLERANCE = 0.05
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
    arena = _smallest(int(total[1]), partial(bench.works, fill=None))
    failures = []
    for fill in bench.fills:
        try:
            if bench.works(arena, fill):
                return _ran(question, bench, arena, fill)
            if (running := bench.attempt(AMPLE_ARENA, fill)).has_worked:
                return _ran(question, bench, _smallest(arena, partial(bench.works, fill=fill)), fill)
            failures.append(publishable(running.printed, path))
        except Overrun:
            continue
    if len(failures) < len(bench.fills):
        doubt = f" {VARYING_SHAPES}" if has_varying_shapes(question.model) else ""
        return question.answer("unknown", message=_ENDLESS + doubt)
    return question.answer("no", message=f"It loads, but fails when invoked. {failures[-1]}")


def _ran(question: Question, bench: "_Bench", arena: int, fill: int) -> Answer:
    if has_varying_shapes(question.model):
        is_right = bench.agrees_with_litert(arena, fill)
        if is_right is None:
            return question.answer("unknown", message=f"{VARYING_SHAPES} LiteRT gave no results to check its own by.")
        if not is_right:
            return question.answer("no", message=f"It gives wrong results, without an error. {VARYING_SHAPES}")
    notes = [*_NOTES, "It runs only the first signature."] if len(question.model.entries) > 1 else _NOTES
    flash = question.source.bytes
    sizes = {"ram_bytes": arena, "whole_ram_bytes": arena, "flash_bytes": flash, "whole_flash_bytes": flash}
    return question.answer("runs", message=disagreement(question.model), notes=notes, ram_basis=_BASIS, **sizes)


def _smallest(least: int, is_enough: Callable[[int], bool]) -> int:
    """Loading takes scratch space that the reported total leaves out."""
    too_small, enough, step = least - _ALIGNMENT, least, _FIRST_STEP
    while enough < AMPLE_ARENA and not is_enough(enough):
        too_small, enough, step = enough, min(enough + step, AMPLE_ARENA), step * 4
    while enough - too_small >= 2 * _ALIGNMENT:
        middle = too_small + (enough - too_small) // (2 * _ALIGNMENT) * _ALIGNMENT
        too_small, enough = (too_small, middle) if is_enough(middle) else (middle, enough)
    return enough


def _is_close(expected: Any, actual: Any) -> bool:
    """Loosely, since the two runtimes round in their own ways."""
    wanted, got = (np.ravel(values).astype(float) for values in (expected, actual))
    margin = _TOLERANCE * np.abs(wanted).max(initial=0, where=np.isfinite(wanted))
    return wanted.size == got.size and np.allclose(got, wanted, rtol=0, atol=margin, equal_nan=True)


class _Bench:
    def __init__(self, question: Question, path: Path) -> None:
        self._runtime = importlib.import_module("tflite_micro").runtime
        self._content = path.read_bytes()
        self._inputs = [question.model.graphs[0].tensors[index] for index in question.model.graphs[0].inputs]
        self._stated = {index: shape for (graph, index), shape in question.stated.items() if graph == 0}
        self._deadline = time.monotonic() + question.timeout
        has_loop = any(node.op == "WHILE" for _, _, node in question.model.all_nodes())
        self._cpu_seconds = LOOP_SECONDS if has_loop else 0
        # Ones may be no index. Zeros fail in an integer division, end few loops, and hide wrong results.
        self.fills = (1, 0) if has_loop or has_varying_shapes(question.model) else (0, 1)

    def _in_child(self, call: Callable[[], Result]) -> Result:
        return in_child(call, self._deadline - time.monotonic(), self._cpu_seconds)

    def attempt(self, arena: int, fill: int | None) -> _Try:
        """Load the model and, unless `fill` is None, invoke it on inputs of that value."""
        with native_output() as printed:
            has_worked = self._in_child(lambda: self._run(arena, fill))
            return _Try(has_worked, printed())

    def works(self, arena: int, fill: int | None) -> bool:
        """An arena that is too small may crash it."""
        try:
            return self.attempt(arena, fill).has_worked
        except LibraryError as error:
            if isinstance(error, Overrun) or time.monotonic() >= self._deadline:
                raise
            return False

    def agrees_with_litert(self, arena: int, fill: int) -> bool | None:
        with native_output():
            expected = self._in_child(lambda: self._litert_results(fill))
            if expected is None:
                return None
            actual = self._in_child(lambda: [*map(self._invoked(arena, fill).get_output, range(len(expected)))])
        return all(map(_is_close, expected, actual))

    def _run(self, arena: int, fill: int | None) -> bool:
        try:
            if fill is None:
                self._loaded(arena).print_allocations()
            else:
                self._invoked(arena, fill)
        except RuntimeError:
            return False
        return True

    def _loaded(self, arena: int) -> Any:
        return self._runtime.Interpreter.from_bytes(self._content, arena_size=arena)

    def _invoked(self, arena: int, fill: int) -> Any:
        interpreter = self._loaded(arena)
        for position, tensor in enumerate(self._inputs):
            interpreter.set_input(self._filled(tensor, fill), position)
        interpreter.invoke()
        return interpreter

    def _litert_results(self, fill: int) -> list[Any] | None:
        try:
            resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
            interpreter = Interpreter(model_content=self._content, experimental_op_resolver_type=resolver)
            interpreter.allocate_tensors()
            for tensor in self._inputs:
                interpreter.set_tensor(tensor.index, self._filled(tensor, fill))
            interpreter.invoke()
            return [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]
        except (RuntimeError, ValueError):
            return None

    def _filled(self, tensor: Tensor, fill: int) -> Any:
        zero = tensor.quantization.zero_point[0] if tensor.quantization and tensor.quantization.zero_point else 0
        shape = self._stated.get(tensor.index) or [size or 0 for size in tensor.working_shape or ()]
        return np.full(shape, zero + fill).astype(tensor.dtype)
