"""Load a model into LiteRT and prepare its ops. Nothing is invoked."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from reportgen.core.model import OMITTED, Graph, Node, Tensor, elements, is_open
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.sizes import Shapes, has_open_size
from reportgen.formats.tflite.targets.native import publishable
from reportgen.formats.tflite.targets.plan import Plan, read_plans

_EXAMPLE_SIZES = (224, 256, 128, 64, 32, 512, 16, 8, 299, 1024, 16000, 1)
_EXAMPLE_CHANNELS = (3, 1)
_MOST_EXAMPLE_ELEMENTS = 1 << 22
_IMAGE_RANK = 4


class Refused(Exception):
    """With LiteRT's own words."""


class Unreadable(Refused):
    """It was refused before any op was prepared, so no other input size would help."""


@dataclass(frozen=True)
class Prepared:
    plans: list[Plan]
    shapes: Shapes
    """Of the tensors in entry graphs whose ops were prepared. XNNPACK leaves its inner ones as they are stored."""


def prepare(path: Path, model: TfliteModel, inputs: Shapes, xnnpack: bool) -> Prepared:
    resolver = OpResolverType.AUTO if xnnpack else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    try:
        interpreter = Interpreter(os.fsencode(path), experimental_op_resolver_type=resolver)
    except (ValueError, RuntimeError) as error:
        raise Unreadable(publishable(str(error), path)) from error
    native = interpreter._interpreter  # the public calls reach subgraph 0 alone
    try:
        for (graph, tensor), shape in inputs.items():
            native.ResizeInputTensor(tensor, np.array(shape, np.int32), False, graph)
        for graph in model.entries:
            native.AllocateTensors(graph or -1)
        plans = read_plans(interpreter)
    except (ValueError, RuntimeError) as error:
        raise Refused(publishable(str(error), path)) from error
    return Prepared(plans, _shapes(native, model, plans))


def _shapes(native: Any, model: TfliteModel, plans: list[Plan]) -> Shapes:
    return {
        (at, tensor): native.TensorSize(tensor, at).tolist()
        for at in model.entries
        for tensor in _settled_tensors(model.graphs[at], plans[at])
    }


def _settled_tensors(graph: Graph, plan: Plan) -> Iterator[int]:
    """LiteRT prepares no further than the first op with a dynamic result."""
    yield from graph.inputs
    for node in graph.nodes:
        # RESHAPE keeps its stored shape until it runs, without saying that it is dynamic.
        waits = node.op == "RESHAPE" and not plan.known_tensors.issuperset(set(node.inputs[1:]) - {OMITTED})
        if not plan.dynamic_tensors.isdisjoint(node.outputs) or (waits and _has_open_result(graph, node)):
            return
        yield from node.outputs


def _has_open_result(graph: Graph, node: Node) -> bool:
    return any(is_open(graph.tensors[index].shape) for index in node.outputs)


def find_example(path: Path, model: TfliteModel, stated: Shapes, graphs: set[int]) -> tuple[Shapes, Prepared] | None:
    """Input shapes for those graphs with which every op prepares and no result is empty."""
    for inputs in example_inputs(model, stated, graphs):
        try:
            prepared = prepare(path, model, inputs, xnnpack=False)
        except Unreadable:
            raise
        except Refused:
            continue
        if not has_empty_result(model, prepared):
            return inputs, prepared
    return None


def has_empty_result(model: TfliteModel, prepared: Prepared) -> bool:
    return any(
        min(shape, default=1) < 1 and 0 not in (model.graphs[at].tensors[index].shape or ())
        for (at, index), shape in prepared.shapes.items()
    )


def example_inputs(model: TfliteModel, stated: Shapes, graphs: set[int]) -> list[Shapes]:
    """Likely sizes first, after the stored ones if those are more than placeholders."""
    tensors = {(at, index): model.graphs[at].tensors[index] for at in graphs for index in model.graphs[at].inputs}
    tensors = {key: tensor for key, tensor in tensors.items() if None in (tensor.shape or ()) and key not in stated}
    guesses = [
        {key: _example(tensor, size, channels) for key, tensor in tensors.items()}
        for size in _EXAMPLE_SIZES
        for channels in _EXAMPLE_CHANNELS
    ]
    stored = {key: [size or 1 for size in tensor.working_shape or ()] for key, tensor in tensors.items()}
    examples = [] if stored == guesses[-1] else [stated | stored]
    for guess in guesses:
        is_small = all((elements(shape) or 0) <= _MOST_EXAMPLE_ELEMENTS for shape in guess.values())
        if (is_small or guess is guesses[-1]) and stated | guess not in examples:
            examples.append(stated | guess)
    return examples


def _example(tensor: Tensor, size: int, channels: int) -> list[int]:
    shape = tensor.shape or []
    guesses = [size] * len(shape)
    if len(shape) > 1 or not has_open_size(tensor):
        guesses[0] = 1
    if len(shape) >= _IMAGE_RANK:
        guesses[-1] = channels
    return [guess if fixed is None else fixed for fixed, guess in zip(shape, guesses, strict=True)]
