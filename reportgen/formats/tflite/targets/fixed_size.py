"""The model at the stated input shapes, for tools that go by the stored ones."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from reportgen.core.answers import Answer
from reportgen.core.model import is_open
from reportgen.core.topology import graphs_behind
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.sizes import FOR_STATED_SHAPES, GIVE_A_SIZE, Shapes, resized_graphs, unsized_graphs
from reportgen.formats.tflite.targets.litert import Refused, prepare
from reportgen.formats.tflite.targets.question import Question
from reportgen.formats.tflite.targets.rewriting import as_file, store_shapes, unpacked
from reportgen.formats.tflite.targets.shape_arithmetic import with_computed_shapes


def ask_at_fixed_size(question: Question, ask: Callable[[Question, Path], Answer], tool: str) -> Answer:
    if unsized_graphs(question.model, question.stated):
        return question.not_tried(f"An input has no size. {GIVE_A_SIZE}")
    with question.file() as path:
        answer = _ask_about_a_copy(question, ask, path) if question.stated else ask(question, path)
    return replace(answer, target=replace(answer.target, tool=tool)) if answer.target.basis == "tool" else answer


def _ask_about_a_copy(question: Question, ask: Callable[[Question, Path], Answer], path: Path) -> Answer:
    try:
        shapes = with_computed_shapes(question, prepare(path, question.model, question.stated, xnnpack=False).shapes)
    except Refused as refusal:
        return question.not_tried(f"LiteRT cannot work out its shapes from the stated ones. {refusal}")
    if _leaves_shapes_open(question.model, question.stated, shapes):
        return question.not_tried("Some of its shapes do not follow from the stated ones. Convert it at that size.")
    model = unpacked(question.source.extent.read())
    store_shapes(model, shapes)
    with as_file(model) as copy:
        answer = ask(question, copy)
    return replace(answer, target=replace(answer.target, notes=[*answer.target.notes, FOR_STATED_SHAPES]))


def _leaves_shapes_open(model: TfliteModel, stated: Shapes, shapes: Shapes) -> bool:
    return any(
        is_open(tensor.shape) and tensor.dtype != "resource" and (at, tensor.index) not in shapes
        for at in graphs_behind(model.graphs, resized_graphs(model, stated))
        for tensor in model.graphs[at].tensors
    )
