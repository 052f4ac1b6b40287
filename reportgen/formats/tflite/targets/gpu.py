"""What LiteRT's GPU accelerator takes of a model, what falls back to the CPU, and why.

The accelerator names the kinds of op that it refuses and counts those that it takes. Which ops those are is worked out
by asking about them one at a time, and is shown only if it adds up to that count.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import ai_edge_litert

from reportgen.core.answers import Answer
from reportgen.core.model import OMITTED, Graph, Node, is_open
from reportgen.core.record.device import Fallback
from reportgen.core.text import plural
from reportgen.core.topology import Wiring, reach
from reportgen.errors import LibraryError, UsageError
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.targets.fixed_size import ask_at_fixed_size
from reportgen.formats.tflite.targets.gpu_accelerator import Accelerator, Compilation
from reportgen.formats.tflite.targets.native import publishable
from reportgen.formats.tflite.targets.partitions import largest_partition
from reportgen.formats.tflite.targets.question import Question
from reportgen.formats.tflite.targets.rewriting import excerpt, smallest_model, unpacked

_NO_DRIVER = (
    "LiteRT found no GPU driver. Install your GPU's Vulkan driver or, on Debian, a software one: "
    "sudo apt-get install chromium-common"
)
_ANY_USE = "Operation is not supported."
_OUTSIDE = "It lies outside the one run of supported ops that the GPU takes."
_PREPARES_WEIGHTS = "It only prepares weights, and stays on the CPU unless the GPU takes the whole graph."
_OPEN_SHAPES = "The likely cause is its dynamic shapes. Converting at a fixed size and batch may help."
_NO_CAUSE = "Failed to create compiled model"
_MOST_SINGLE_OPS = 64


def require() -> None:
    if Accelerator().compile(smallest_model()).lacks_driver:
        raise UsageError(_NO_DRIVER)


def ask(question: Question) -> Answer:
    return ask_at_fixed_size(question, _ask, f"LiteRT {ai_edge_litert.__version__}")


def _ask(question: Question, path: Path) -> Answer:
    accelerator, content = Accelerator(), path.read_bytes()
    whole = accelerator.compile(content)
    if whole.lacks_driver:
        raise LibraryError(_NO_DRIVER)
    if whole.error is not None:
        message = publishable(whole.complaints, path)
        if message.startswith(_NO_CAUSE) and _has_open_results(question.model):
            message = f"{_OPEN_SHAPES} {message}"
        return question.answer("no", message=message)
    notes = [f"Compiled, but not run, on {whole.adapter or 'this machine'}. A phone's GPU backend may differ."]
    if whole.is_whole:
        return question.answer("runs", accelerator="GPU", notes=notes)
    graphs, inspector = question.model.graphs, _Inspector(accelerator, content, whole, path)
    refused = [inspector.refused_in(at, graph) for at, graph in enumerate(graphs)]
    left = [op for at, graph in enumerate(graphs) for op in _left_out(at, graph, refused[at], whole)]
    if not whole.delegated:
        message = " ".join(["No op goes to the GPU.", *(op.reason for op in left[:1])])
        return question.answer("no", message=message, accelerator="GPU", fallback=left, notes=notes)
    if sum(len(graph.nodes) for graph in graphs) - len(left) == whole.delegated:
        return question.answer("partly", accelerator="GPU", fallback=left, notes=notes)
    notes.append(f"The GPU takes {plural(whole.delegated, 'op')}. More than those listed may be left to the CPU.")
    listed = [Fallback(at, index, reason) for at, each in enumerate(refused) for index, reason in each.items()]
    return question.answer("partly", fallback=listed, notes=notes)


def _has_open_results(model: TfliteModel) -> bool:
    return any(is_open(graph.tensors[index].shape) for _, graph, node in model.all_nodes() for index in node.outputs)


def _left_out(at: int, graph: Graph, refused: dict[int, str], whole: Compilation) -> list[Fallback]:
    if not refused and whole.delegated:
        return []
    wiring = Wiring(graph)
    preparing = {index: _PREPARES_WEIGHTS for index in range(len(graph.nodes)) if _widens_weights(wiring, index)}
    reasons = preparing | refused
    taken = largest_partition(graph, reasons) if whole.delegated else set()
    return [
        Fallback(at, index, reasons.get(index, _OUTSIDE)) for index in range(len(graph.nodes)) if index not in taken
    ]


def _widens_weights(wiring: Wiring, index: int) -> bool:
    node = wiring.nodes[index]
    if node.op != "DEQUANTIZE" or not node.inputs or wiring.tensors[node.inputs[0]].dtype != "float16":
        return False
    return all(wiring.nodes[parent].op == "DENSIFY" for parent in wiring.parents[index]) and (
        node.inputs[0] not in wiring.graph.inputs
    )


class _Inspector:
    """Tells the ops that the accelerator refused from others of their kind."""

    def __init__(self, accelerator: Accelerator, content: bytes, whole: Compilation, path: Path) -> None:
        self._accelerator, self._content, self._path = accelerator, content, path
        self._refusals = whole.refusals
        self._known: dict[str, list[str]] = {}

    @cached_property
    def _objects(self) -> Any:
        return unpacked(self._content)

    def refused_in(self, at: int, graph: Graph) -> dict[int, str]:
        wiring, refused = Wiring(graph), {}
        for index, node in enumerate(graph.nodes):
            if node.op in self._refusals and not _widens_weights(wiring, index):  # noqa: SIM102
                if reasons := self._reasons(at, wiring, index):
                    told = "\n".join(reason for reason in reasons if reason != node.op)
                    refused[index] = publishable(told, self._path) or _ANY_USE
        return refused

    def _reasons(self, at: int, wiring: Wiring, index: int) -> list[str]:
        node = wiring.nodes[index]
        of_its_kind, key = self._refusals[node.op], _likeness(wiring.graph, node)
        if key not in self._known:
            if of_its_kind == [_ANY_USE] or node.calls or len(self._known) >= _MOST_SINGLE_OPS:
                return of_its_kind
            kept = reach([index], lambda child: [up for up in wiring.parents[child] if _widens_weights(wiring, up)])
            alone = self._accelerator.compile(excerpt(self._objects, at, sorted(kept)))
            self._known[key] = of_its_kind if alone.error is not None else alone.refusals.get(node.op, [])
        return self._known[key]


def _likeness(graph: Graph, node: Node) -> str:
    """Equal for ops that the accelerator cannot tell apart."""
    operands = (graph.tensors[index] for index in (*node.inputs, *node.outputs) if index != OMITTED)
    return repr((node.op, node.options, node.activation, [(each.dtype, each.shape, each.storage) for each in operands]))
