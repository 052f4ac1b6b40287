"""Settle a shape for every input, and record what the other shapes are under that assumption."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from reportgen.core.amend import with_tensors
from reportgen.core.model import Finding, Graph, Shape, byte_size, is_open
from reportgen.core.record.ports import Port
from reportgen.core.text import shape_text, some_of
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.shapes.search import ShapeSearch
from reportgen.formats.graphdef.shapes.trials import Trials


@dataclass(frozen=True)
class Suggestion:
    inputs: list[Port]
    """With `suggested_shape` and `accepts` on open inputs, and `value` on sizes."""
    graphs: list[Graph]
    """With `assumed_shape` on their tensors."""
    findings: list[Finding]


def suggest_shapes(
    flow: Flow, inputs: list[Port], outputs: list[int], needed: set[int], stated: Mapping[int, list[int]]
) -> Suggestion:
    if flow.model.shape_inference is None or not (
        stated or any(is_open(port.shape) or port.role == "size" for port in inputs)
    ):
        return Suggestion(inputs, flow.model.graphs, [])
    inputs = [replace(port) for port in inputs]
    feeds: dict[int, Shape] = {port.index: port.shape for port in inputs}
    feeds |= {port.index: [] for port in inputs if port.role != "data" and port.shape is None}
    feeds |= {tensor: list(shape) for tensor, shape in stated.items() if tensor in feeds}
    trials = Trials(flow, flow.model.shape_inference, feeds, outputs, needed)
    sizes = [port for port in inputs if port.role == "size"]
    earlier: list[str] = []
    for port in inputs:
        if port.role == "data" and (is_open(port.shape) or port.index in stated):
            search = ShapeSearch(trials, port.index, [size.index for size in sizes])
            accepted = search.run()
            if earlier and any(limits.set_by for limits in accepted.dimensions or ()):
                accepted.notes.append(f"These limits hold with the shapes suggested for {some_of(earlier)}.")
            if search.shape:
                earlier.append(port.name)
            port.accepts = None if port.index in stated else accepted
            feeds[port.index] = search.shape
            trials.values |= search.size_values
    # What no input's shape explains is a batch size, as of a recurrent network's first state.
    ones = {port.index: 1 for port in sizes if port.index not in trials.values}
    if ones and not trials.settled({}, ones).objector:
        trials.values |= ones
    for port in sizes:
        port.value = trials.values.get(port.index)

    outcome = trials.settled({}, {})
    for port in inputs:
        found = not outcome.objector and is_open(port.shape) and not is_open(feeds[port.index])
        if found or port.index in stated:
            port.suggested_shape = feeds[port.index]
    if outcome.objector:
        shapes = some_of(f"{port.name} as {shape_text(feeds[port.index])}" for port in inputs)
        message = f"With {shapes}, TensorFlow objects at {outcome.objector}: {outcome.objection}."
        return Suggestion(inputs, flow.model.graphs, [Finding("input-shape-refused", "warning", message)])
    graphs = [_assuming(graph, outcome.shapes.get(index, {})) for index, graph in enumerate(flow.model.graphs)]
    return Suggestion(inputs, graphs, [])


def _assuming(graph: Graph, shapes: Mapping[int, Shape]) -> Graph:
    assumed = {}
    for tensor in graph.tensors:
        if tensor.storage is None and (shape := shapes.get(tensor.index)) is not None:
            if tensor.shape is not None and len(tensor.shape) == len(shape):
                shape = [old if new is None else new for old, new in zip(tensor.shape, shape, strict=True)]
            if shape != tensor.shape:
                assumed[tensor.index] = shape
    sizes = {index: byte_size(graph.tensors[index].dtype, shape) for index, shape in assumed.items()}
    return with_tensors(graph, assumed_shape=assumed, bytes=sizes)
