"""Where data may enter a graph, and which of those places given outputs need."""

from collections.abc import Container, Iterable

from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.roles import describe_feed


def feed_points(flow: Flow) -> set[int]:
    """Every tensor at which data may enter. For a queue or an iterator, that is the last plain copy of its output."""
    points = set()
    # A placeholder in the middle of a network, as for cached features, takes its default from the layers before it.
    for source in flow.sources - flow.learned:
        for tensor in flow.nodes[source].outputs:
            passed = {tensor}
            while not flow.nodes[source].op.startswith(("Placeholder", "_Arg", "Const")):
                consumers = [flow.nodes[index] for index in flow.consumers[tensor] if index not in flow.machinery]
                if len(consumers) != 1 or consumers[0].op != "Identity" or not passed.isdisjoint(consumers[0].outputs):
                    break
                tensor = consumers[0].outputs[0]
                passed.add(tensor)
            points.add(tensor)
    return points


def resting_switches(flow: Flow, points: Iterable[int]) -> set[int]:
    """Those whose default is already their value for inference, so that no caller feeds them."""
    defaults = {
        node.outputs[0]: flow.scalar(node.inputs[0])
        for node in (flow.nodes[index] for index in flow.producers_of(points))
        if node.op == "PlaceholderWithDefault" and node.inputs
    }
    feeds = {tensor: describe_feed(flow, tensor) for tensor, default in defaults.items() if default is not None}
    return {tensor for tensor, feed in feeds.items() if feed.role == "switch" and feed.value == defaults[tensor]}


def inputs_read(flow: Flow, needed: Iterable[int], outputs: Iterable[int], points: Container[int]) -> list[int]:
    read = {tensor for index in needed for tensor in flow.nodes[index].inputs}
    return sorted(tensor for tensor in read.union(outputs) if tensor in points)


def is_placeholder(flow: Flow, tensor: int) -> bool:
    return any(flow.op(index).startswith(("Placeholder", "_Arg")) for index in flow.producers_of([tensor]))


def is_from_pipeline(flow: Flow, tensor: int) -> bool:
    """Whether a feed point is the output of a queue or an iterator."""
    is_noise = flow.producer[tensor] in flow.noise
    return flow.tensors[tensor].weights is None and not is_noise and not is_placeholder(flow, tensor)
