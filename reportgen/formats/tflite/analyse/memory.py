"""The arena plan that TFLite Micro's greedy planner makes for a model's activations."""

import itertools
from collections import defaultdict
from collections.abc import Container

from msgspec.structs import replace

from reportgen.core.model import OMITTED, NodeAddress
from reportgen.core.record.device import Memory, Placement
from reportgen.core.text import some_of
from reportgen.core.topology import graphs_behind
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.ops import NEEDS_SCRATCH, PRECOMPILED
from reportgen.formats.tflite.sizes import GIVE_A_SIZE, has_open_input

_ALIGNMENT = 16
_NEVER_USED = -1
_STEPS_PER_BUCKET = 16
# Comparisons of two tensors. Reached only when thousands are alive at once.
_MOST_WORK = 20_000_000
_CONTROL_FLOW = ("IF", "WHILE", "CALL_ONCE")


class _TooTangled(Exception):
    pass


class _Timeline:
    """Step 0 is before the first op. Each op takes a step, and so does entering a subgraph."""

    def __init__(self, model: TfliteModel, entry: int) -> None:
        self._graphs = model.graphs
        self._most_steps = 100_000 + 8 * sum(len(graph.nodes) + 1 for graph in model.graphs)
        self.steps: list[NodeAddress | None] = [None]
        self.firsts, self.lasts = ([[_NEVER_USED] * len(graph.tensors) for graph in model.graphs] for _ in range(2))
        """The steps of each graph's tensors."""
        self._run(entry, ())

    def _touch(self, graph: int, tensors: list[int]) -> None:
        step, firsts, lasts = len(self.steps) - 1, self.firsts[graph], self.lasts[graph]
        for tensor in tensors:
            if tensor != OMITTED:
                lasts[tensor] = step
                if firsts[tensor] == _NEVER_USED:
                    firsts[tensor] = step

    def _run(self, index: int, callers: tuple[int, ...]) -> None:
        if index in callers or len(self.steps) > self._most_steps:
            raise _TooTangled
        graph = self._graphs[index]
        self._touch(index, graph.inputs)
        for position, node in enumerate(graph.nodes):
            self.steps.append((index, position))
            self._touch(index, node.outputs)
            for call in (
                sorted(node.calls, key=lambda call: call.role in ("else", "body")) if node.op in _CONTROL_FLOW else ()
            ):
                self.steps.append((index, position))
                self._run(call.graph, (*callers, index))
            self._touch(index, node.inputs + node.outputs)
        self._touch(index, graph.outputs)


def plan_memory(model: TfliteModel) -> Memory:
    """For subgraph 0. TFLite Micro also makes room for the tensors of other signatures, though it never runs them."""
    whole = _plan(model, 0, range(len(model.graphs)))
    if len(model.entries) < 2 or whole.arena_bytes is None:
        return whole
    own = _plan(model, 0, graphs_behind(model.graphs, [0]))
    return replace(
        own, arena_bytes=None if model.unsized_graphs else whole.arena_bytes, signature_bytes=own.arena_bytes
    )


def activation_bytes(model: TfliteModel, entry: int) -> int | None:
    return _plan(model, entry, graphs_behind(model.graphs, [entry])).arena_bytes


def _plan(model: TfliteModel, entry: int, graphs: Container[int]) -> Memory:
    if entry in model.unsized_graphs:
        return _unplanned(f"An input has no size. {GIVE_A_SIZE}")
    run = (tensor for at in graphs_behind(model.graphs, [entry]) for tensor in model.graphs[at].tensors)
    if any(tensor.bytes is None and tensor.dtype != "resource" for tensor in run if not tensor.weights):
        return _unplanned("Some tensors have no fixed size, such as strings or those that the data shapes.")
    try:
        timeline = _Timeline(model, entry)
        plan, pinned = _buffers(model, timeline, graphs)
        _place(plan, pinned)
    except _TooTangled:
        return _unplanned("Its subgraphs or lifetimes are too tangled to plan.")
    changes = [0] * (len(timeline.steps) + 1)
    for buffer in plan:
        if buffer.first_step != _NEVER_USED:
            changes[buffer.first_step] += buffer.bytes
            changes[buffer.last_step + 1] -= buffer.bytes
    alive = list(itertools.accumulate(changes))
    peak = max(range(len(timeline.steps)), key=lambda step: (alive[step], step > 0))
    return Memory(
        arena_bytes=max((buffer.offset + buffer.bytes for buffer in plan), default=0),
        peak_bytes=alive[peak],
        peak_node=timeline.steps[peak],
        peak_tensors=sorted((b for b in plan if b.first_step <= peak <= b.last_step), key=lambda b: -b.bytes),
        plan=plan,
        left_out=_left_out(model),
    )


def _unplanned(reason: str) -> Memory:
    return Memory(None, None, None, [], [], [reason])


def _buffers(model: TfliteModel, timeline: _Timeline, graphs: Container[int]) -> tuple[list[Placement], list[bool]]:
    """Every tensor to be placed, and whether the file's offline plan has already placed it."""
    plan, pinned = [], []
    starts = itertools.accumulate((len(graph.tensors) for graph in model.graphs), initial=0)
    for at, (graph, start) in enumerate(zip(model.graphs, starts, strict=False)):
        offline = iter(model.offline_offsets[start : start + len(graph.tensors)])
        for tensor in graph.tensors if at in graphs else ():
            offset = next(offline, -1)
            if not tensor.weights and (tensor.kind != "variable" or offset >= 0) and (size := tensor.bytes):
                first, last = timeline.firsts[at][tensor.index], timeline.lasts[at][tensor.index]
                if tensor.kind == "variable":
                    first, last = 0, len(timeline.steps) - 1
                plan.append(
                    Placement(at, tensor.index, max(offset, 0), -(-size // _ALIGNMENT) * _ALIGNMENT, first, last)
                )
                pinned.append(offset >= 0)
    return plan, pinned


def _place(plan: list[Placement], pinned: list[bool]) -> None:
    """Largest first, each into the lowest gap among those alive with it. Buckets of time keep this near linear."""
    buckets: defaultdict[int, list[tuple[int, int, int, int]]] = defaultdict(list)
    work = 0
    for index in sorted(range(len(plan)), key=lambda index: (not pinned[index], -plan[index].bytes, -index)):
        buffer = plan[index]
        first, last = buffer.first_step, buffer.last_step
        touched = [buckets[at] for at in range(first // _STEPS_PER_BUCKET, last // _STEPS_PER_BUCKET + 1)]
        work += sum(map(len, touched)) + len(touched)
        if work > _MOST_WORK:
            raise _TooTangled
        if not pinned[index]:
            rivals = {other for bucket in touched for other in bucket if other[2] <= last and other[3] >= first}
            for start, end, _, _ in sorted(rivals):
                if start - buffer.offset >= buffer.bytes:
                    break
                buffer.offset = max(buffer.offset, end)
        placed = buffer.offset, buffer.offset + buffer.bytes, first, last
        for bucket in touched:
            bucket.append(placed)


def _left_out(model: TfliteModel) -> list[str]:
    ops = {node.op for graph in model.graphs for node in graph.nodes}
    notes = [
        "Weights, which stay in the model's own memory.",
        "The arena's tail: the runtime's bookkeeping, per-channel multipliers and variable tensors.",
        "Scratch buffers of kernels, which depend on the target. Optimized kernels such as CMSIS-NN ask for more.",
    ]
    if scratch := sorted(ops.intersection(NEEDS_SCRATCH)):
        notes[-1] += f" Even the reference kernels need some for {some_of(scratch, 8)}."
    if not ops.isdisjoint(PRECOMPILED):
        notes.append("Memory that the accelerator uses for the compiled part.")
    if has_open_input(model.graphs[0]):
        shapes = "stated" if 0 in model.stated_graphs else "stored"
        notes.append(f"Growth from resizing a dynamic input. The plan is for the {shapes} shapes.")
    return notes
