"""What stands between a frozen graph and a TFLite model of builtin ops."""

from collections.abc import Iterator
from functools import cache
from importlib import resources

from reportgen.core.model import Node, is_open
from reportgen.core.ports import feed_shape
from reportgen.core.record.conversion import Obstacle
from reportgen.core.record.ports import Port
from reportgen.core.text import some_of
from reportgen.core.topology import callees, reach
from reportgen.formats.graphdef.flow import Flow

_LOOP_OPS = ("Enter", "Exit", "NextIteration", "LoopCond", "RefEnter", "RefExit", "RefNextIteration")


@cache
def op_list(name: str) -> frozenset[str]:
    lines = resources.files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return frozenset(op for line in lines if not line.startswith("#") for op in line.split())


def find_obstacles(flow: Flow, inputs: list[Port], outputs: list[Port]) -> Iterator[Obstacle]:
    fed = {port.index for port in inputs}
    needed = flow.needed_for((port.index for port in outputs), fed)
    live = needed - _dead_branches(flow, inputs)
    running = _depending_on(flow, fed)
    nodes = [flow.nodes[index] for index in sorted(live) if index in running or _survives_folding(flow, index)]
    graphs = flow.model.graphs
    called = reach((call.graph for node in nodes for call in node.calls), lambda index: callees(graphs[index]))
    nodes += [node for index in sorted(called) for node in graphs[index].nodes]

    if unshaped := [port.name for port in inputs if is_open(feed_shape(port))]:
        message = f"No shape is known for {some_of(unshaped)}. Fill it in before you run the script."
        yield Obstacle("open-shape", [], True, message)
    yield from _control_flow(flow, live, outputs)
    if wide := sorted({node.op for node in nodes if node.op.startswith("Quantized")}):
        message = (
            f"The converter stops at the qint32 tensors of TensorFlow's own eight-bit ops ({some_of(wide)}). "
            "Convert the float graph that this one was made from."
        )
        yield Obstacle("quantized-ops", wide, True, message)
    yield from _op_obstacles(nodes)
    if any(finding.code in ("dangling-input", "graph-refused", "duplicate-node") for finding in flow.model.findings):
        yield Obstacle("refused", [], True, "TensorFlow refuses this graph, so expect the converter to refuse it too.")


def _depending_on(flow: Flow, fed: set[int]) -> set[int]:
    return reach((index for tensor in fed for index in flow.consumers[tensor]), flow.children.__getitem__)


def _survives_folding(flow: Flow, index: int) -> bool:
    """The converter computes ahead of time whatever depends on no input, unless it is state or unknown."""
    node = flow.nodes[index]
    return node.origin == "custom" or any(flow.tensors[tensor].dtype == "resource" for tensor in node.outputs)


def has_quantized_weights(flow: Flow, inputs: list[Port]) -> bool:
    dequantizers = flow.matching("Dequantize")
    return bool(dequantizers) and not _depending_on(flow, {port.index for port in inputs}).issuperset(dequantizers)


def _control_flow(flow: Flow, live: set[int], outputs: list[Port]) -> Iterator[Obstacle]:
    loops = sorted({flow.nodes[index].op for index in live}.intersection(_LOOP_OPS))
    is_cut = bool(loops) and not {"Enter", "Exit", "NextIteration", "LoopCond"} <= {
        op.removeprefix("Ref") for op in loops
    }
    if is_cut or not flow.in_control_flow.isdisjoint(flow.producers_of(port.index for port in outputs)):
        message = (
            "An input or output lies inside a v1 control flow loop or branch, "
            "which will stop the converter. Choose nodes outside it."
        )
        yield Obstacle("control-flow", loops or ["Switch"], True, message)
    elif loops:
        message = (
            f"The graph has a v1 control flow loop ({', '.join(loops)}), which the converter rewrites as WHILE. "
            "If tools have edited the loop, it stops with 'Failed to functionalize Control Flow V1 ops'."
        )
        yield Obstacle("control-flow", loops, False, message)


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
