"""What a caller must know to run the chosen outputs, besides the values of the inputs."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.core.ports import feed_shape
from reportgen.core.record.graphs import BuiltInBatch, CallerNeeds, CarriedState, Feature
from reportgen.core.record.ports import Port
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.state import carried_state
from reportgen.formats.graphdef.interface.tables import tables_to_fill

_LOCAL_CPU = re.compile(r"(/job:localhost)?(/replica:0)?(/task:0)?(/(device:)?cpu(:(0|\*))?)?", re.IGNORECASE)


def caller_needs(flow: Flow, needed: set[int], inputs: list[Port], outputs: list[Port]) -> CallerNeeds:
    annotations = flow.model.annotations
    tables, initializers = tables_to_fill(flow, needed)
    pinned = {device for index, device in annotations.devices.items() if index in needed}
    pinned.update(*(annotations.function_devices.get(graph.name, ()) for graph in flow.functions_run_by(needed)))
    return CallerNeeds(
        features=list(_features(flow, needed, inputs)),
        tables=tables,
        table_initializers=initializers,
        devices=sorted(device for device in pinned if not _LOCAL_CPU.fullmatch(device)),
        batch=_built_in_batch(inputs),
        state=list(_state(flow, inputs, outputs)),
    )


def _features(flow: Flow, needed: set[int], inputs: list[Port]) -> Iterator[Feature]:
    parsed = flow.model.annotations.features
    for index in sorted(needed) if parsed else ():
        names = {graph.name for graph in flow.functions_run_by([index])}
        parsers = [key for key in parsed if key[0] in names] if names else [(None, index)]
        if features := [feature for key in parsers for feature in parsed.get(key, ())]:
            read = {tensor for node in flow.upstream([index]) for tensor in flow.nodes[node].inputs}
            port = next((port.name for port in inputs if port.index in read and port.dtype == "string"), None)
            yield from (replace(feature, input=port) for feature in features if port)


def _built_in_batch(inputs: list[Port]) -> BuiltInBatch | None:
    """A first axis of one size that all the data shares. One that is declared as 1 surprises no one."""
    data = [port for port in inputs if port.role == "data" and feed_shape(port)]
    for port in data:
        limits = port.accepts.dimensions[0] if port.accepts and port.accepts.dimensions else None
        if limits and limits.min == limits.max and limits.set_by and not _is_one_example(port):
            return BuiltInBatch(limits.min, port.name, limits.set_by)
    declared = {port.shape[0] if port.shape else None for port in data}
    if len(declared) == 1 and (size := declared.pop()) and size > 1 and not all(map(_is_one_example, data)):
        return BuiltInBatch(size, data[0].name, None)
    return None


def _is_one_example(port: Port) -> bool:
    """A vector of numbers, a picture of [height, width, channels] or a sound of [samples, 1] has no batch axis."""
    shape = feed_shape(port) or []
    has_steps = any(limits.max is None for limits in (port.accepts and port.accepts.dimensions) or ())
    is_picture = len(shape) == 3 and shape[2] in (1, 3) and not has_steps
    return (len(shape) == 1 and port.dtype != "string") or is_picture or shape[1:] == [1]


def _state(flow: Flow, inputs: list[Port], outputs: list[Port]) -> Iterator[CarriedState]:
    fetched = {port.index: port.name for port in outputs}
    pairs = carried_state(flow, [port.index for port in inputs], fetched) if inputs[1:] and outputs[1:] else {}
    for port in inputs:
        yield from (
            CarriedState(port.name, fetched[tensor]) for tensor in pairs.get(port.index, ()) if tensor in fetched
        )
