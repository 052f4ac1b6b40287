"""The sizes of a model's inputs: those that the file leaves open, and those that the settings state."""

from reportgen.core.model import Graph, Tensor, is_float, is_open
from reportgen.core.text import shape_text
from reportgen.errors import ModelError, nearest
from reportgen.formats.tflite.model import TfliteModel
from reportgen.settings import ModelSettings

Shapes = dict[tuple[int, int], list[int]]
"""By graph and tensor."""

GIVE_A_SIZE = "Give one with --input-shape."
FOR_STATED_SHAPES = "This is for a copy that stores the stated shapes. Converting at that size may remove ops too."


def has_open_size(tensor: Tensor) -> bool:
    """Whether more than a batch size is open. A lone open axis of real numbers is a signal's length."""
    shape = tensor.shape or []
    return None in shape[1:] or (shape == [None] and is_float(tensor.dtype))


def has_open_input(graph: Graph) -> bool:
    return any(is_open(graph.tensors[index].shape) for index in graph.inputs)


def unsized_graphs(model: TfliteModel, stated: Shapes) -> set[int]:
    return {
        at
        for at in model.entries
        for index in model.graphs[at].inputs
        if has_open_size(model.graphs[at].tensors[index]) and (at, index) not in stated
    }


def resized_graphs(model: TfliteModel, stated: Shapes) -> set[int]:
    return {at for (at, index), shape in stated.items() if shape != model.graphs[at].tensors[index].working_shape}


def stated_shapes(model: TfliteModel, stated: ModelSettings) -> Shapes:
    """An input goes by its tensor's name or its signature's key."""
    known = _inputs_by_name(model) if stated.inputs else {}
    shapes: Shapes = {}
    for name, shape in stated.inputs.items():
        if name not in known:
            hint = nearest(name, known)
            raise ModelError(f"The settings name the input '{name}', which the model does not have.{hint}")
        for at, index in known[name]:
            _check_fit(name, shape, model.graphs[at].tensors[index])
            shapes[at, index] = shape
    return shapes


def _inputs_by_name(model: TfliteModel) -> dict[str, list[tuple[int, int]]]:
    known: dict[str, list[tuple[int, int]]] = {}
    for at in model.entries:
        for index in model.graphs[at].inputs:
            name = model.graphs[at].tensors[index].name
            for spelling in (name, name.removesuffix(":0")):
                known.setdefault(spelling, []).append((at, index))
    for signature in model.signatures:
        for key, index in signature.inputs.items():
            known.setdefault(key, []).append((signature.graph, index))
    return known


def _check_fit(name: str, shape: list[int], tensor: Tensor) -> None:
    stored = tensor.shape
    if stored is not None and (
        len(stored) != len(shape) or any(fixed not in (None, size) for fixed, size in zip(stored, shape, strict=True))
    ):
        raise ModelError(
            f"The settings give '{name}' the shape {shape_text(shape)}, but the model's is {shape_text(stored)}. "
            "Only a dimension shown as ? can be chosen."
        )
