"""Settle a shape for every input, and record what the other shapes are under that assumption."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from reportgen.core.amend import with_tensors
from reportgen.core.model import Finding, Graph, Shape, byte_size, is_open
from reportgen.core.ports import feed_shape
from reportgen.core.record.ports import AcceptedShape, Dimension, Port
from reportgen.core.text import shape_text, some_of
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.shapes.search import Found, search_shape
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
    infer = flow.model.shape_inference
    if infer is None or not (stated or any(is_open(port.shape) or port.role == "size" for port in inputs)):
        return Suggestion(inputs, flow.model.graphs, [])
    trials = Trials(flow, infer, {port.index: _first_shape(port, stated) for port in inputs}, outputs, needed)
    sizes = [port.index for port in inputs if port.role == "size"]
    found = {}
    for port in inputs:
        if port.role == "data" and (is_open(port.shape) or port.index in stated):
            found[port.index] = search_shape(trials, port.index, sizes)
            trials.settle({port.index: found[port.index].shape}, found[port.index].size_values)
    accepted = _with_batch_limits(trials, found)
    # What no input's shape explains is a batch size, as of a recurrent network's first state.
    ones = {tensor: 1 for tensor in sizes if tensor not in trials.values}
    if ones and not trials.outcome({}, ones).objector:
        trials.settle({}, ones)

    outcome = trials.outcome({}, {})
    ports = []
    for port in inputs:
        shape, is_stated = trials.feeds[port.index], port.index in stated
        is_found = not outcome.objector and is_open(port.shape) and not is_open(shape)
        ports.append(
            replace(
                port,
                suggested_shape=shape if is_found or is_stated else None,
                accepts=None if is_stated else accepted.get(port.index),
                value=trials.values.get(port.index, port.value),
            )
        )
    if outcome.objector:
        shapes = some_of(f"{port.name} as {shape_text(trials.feeds[port.index])}" for port in inputs)
        message = f"With {shapes}, TensorFlow objects at {outcome.objector}: {outcome.objection}."
        return Suggestion(ports, flow.model.graphs, [Finding("input-shape-refused", "warning", message)])
    graphs = [_assuming(graph, outcome.shapes.get(index, {})) for index, graph in enumerate(flow.model.graphs)]
    return Suggestion(ports, graphs, [])


def _first_shape(port: Port, stated: Mapping[int, list[int]]) -> Shape:
    return list(stated[port.index]) if port.index in stated else feed_shape(port)


def _with_batch_limits(trials: Trials, found: dict[int, Found]) -> dict[int, AcceptedShape]:
    """Inputs share their batch, so it has to grow on all of them at once to show whether it can."""
    pairs: dict[int, Shape] = {
        tensor: [2, *one.shape[1:]]
        for tensor, one in found.items()
        if one.has_batch and one.shape and not is_open(one.shape)
    }
    is_fixed = bool(pairs) and trials.outcome(pairs, {}).objector is not None
    accepted, earlier = {}, list[str]()
    for tensor, one in found.items():
        dimensions, notes = one.accepted.dimensions, one.accepted.notes
        if earlier and any(limits.set_by for limits in dimensions or ()):
            notes = [*notes, f"These limits hold with the shapes suggested for {some_of(earlier)}."]
        if (
            is_fixed
            and dimensions
            and tensor in pairs
            and (node := trials.outcome({tensor: pairs[tensor]}, {}).objector)
        ):
            dimensions = [Dimension(1, 1, set_by=node), *dimensions[1:]]
        accepted[tensor] = replace(one.accepted, dimensions=dimensions, notes=notes)
        if one.shape:
            earlier.append(trials.flow.tensors[tensor].name)
    return accepted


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
