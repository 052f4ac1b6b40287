"""What stands between a frozen graph and a TFLite model of builtin ops."""

from collections.abc import Iterator
from functools import cache
from importlib import resources

from reportgen.analyse.graphdef.flow import Flow
from reportgen.analyse.ports import feed_shape
from reportgen.model import Node, is_open
from reportgen.record import Obstacle, Port
from reportgen.text import some_of
from reportgen.topology import callees, reach

_LOOP_OPS = ("Enter", "Exit", "NextIteration", "LoopCond", "RefEnter", "RefExit", "RefNextIteration")


@cache
def op_list(name: str) -> frozenset[str]:
    lines = resources.files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return frozenset(op for line in lines if not line.startswith("#") for op in line.split())


def find_obstacles(flow: Flow, inputs: list[Port], outputs: list[Port]) -> Iterator[Obstacle]:
    fed = {port.index for port in inputs}
    needed = flow.needed_for((port.index for port in outputs), fed)
    live = needed - _dead_branches(flow, inputs)
    # The converter computes ahead of time whatever depends on no input.
    running = reach((index for tensor in fed for index in flow.consumers[tensor]), flow.children.__getitem__)
    nodes = [flow.nodes[index] for index in sorted(live) if index in running or flow.nodes[index].origin == "custom"]
    graphs = flow.model.graphs
    called = reach((call.graph for node in nodes for call in node.calls), lambda index: callees(graphs[index]))
    nodes += [node for index in sorted(called) for node in graphs[index].nodes]

    if unshaped := [port.name for port in inputs if is_open(feed_shape(port))]:
        message = f"No shape is known for {some_of(unshaped)}. Fill it in before you run the script."
        yield Obstacle("open-shape", [], True, message)
    if loops := sorted({flow.nodes[index].op for index in live}.intersection(_LOOP_OPS)):
        yield _loop_obstacle(loops, nodes)
    yield from _op_obstacles(nodes)
    if any(finding.code in ("dangling-input", "graph-refused", "duplicate-node") for finding in flow.model.findings):
        yield Obstacle("refused", [], True, "TensorFlow refuses this graph, so expect the converter to refuse it too.")


def _loop_obstacle(loops: list[str], nodes: list[Node]) -> Obstacle:
    arrays = sorted({node.op for node in nodes if node.op.startswith("TensorArray")})
    message = (
        f"The graph has a v1 control flow loop ({', '.join(loops + arrays)}). The converter stops with 'Failed to "
        "functionalize Control Flow V1 ops' on loops that it cannot rewrite, and TensorArrays in one that it can "
        "need Select TF ops. Export the model again with control flow v2, or convert only a part without the loop."
    )
    return Obstacle("control-flow", loops + arrays, True, message)


def _op_obstacles(nodes: list[Node]) -> Iterator[Obstacle]:
    others = {node.op for node in nodes if not _is_builtin(node)}
    if select := sorted(others & op_list("select_ops.txt")):
        message = f"{some_of(select, 12)} will become Select TF ops, which need the Flex delegate at run time."
        yield Obstacle("select-ops", select, False, message)
    if custom := sorted(others - op_list("select_ops.txt")):
        undefined = any(node.origin == "custom" for node in nodes)
        message = f"{some_of(custom, 12)} will need a custom kernel at run time."
        if undefined:
            message += " The converter stops at an op that TensorFlow does not define: load its library first."
        yield Obstacle("custom-ops", custom, undefined, message)


def _is_builtin(node: Node) -> bool:
    if node.op.startswith("FusedBatchNorm") and node.options.get("is_training", True):
        return False
    is_call = any(call.role == "f" for call in node.calls) and "Dataset" not in node.op
    return is_call or node.op in op_list("builtin_ops.txt")


def _dead_branches(flow: Flow, inputs: list[Port]) -> set[int]:
    """The nodes that pinning the switches removes."""
    pinned = {port.index: port.value for port in inputs if isinstance(port.value, bool)}
    starts = []
    for node in (flow.nodes[index] for index in flow.matching("(Ref)?Switch")):
        if len(node.inputs) == len(node.outputs) == 2 and (predicate := flow.origin(node.inputs[1]).index) in pinned:
            starts += flow.consumers[node.outputs[not pinned[predicate]]]
    merges = set(flow.matching("(Ref)?Merge"))
    return reach(set(starts) - merges, flow.children.__getitem__, avoid=merges)
