"""Tell the network from the machinery that trains, saves and watches it."""

import re
from collections.abc import Iterable

from reportgen.core.model import Part
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.interface.tables import FILLING_OPS

OPTIMIZER_OPS = r"(Resource)?(Sparse)?Apply[A-Z]\w+"
_GRADIENT = r"BroadcastGradientArgs|(?!Stop|Prevent)\w+Grad(ient)?(V\d)?|\w+BackpropFilter(V2)?"
_GRADIENT_SCOPE = re.compile(r"(^|/)(gradients(_\d+)?|gradient_tape)/")
UPDATE_OPS = r"Assign(Add|Sub)?(VariableOp)?|(Resource)?Scatter(Update|Add|Sub)|CountUpTo"
_BY_OP: dict[Part, str] = {
    "savers": r"Save(V2|Slices)?|Restore(V2|Slice)?|MergeV2Checkpoints|ShardedFile(name|spec)",
    "summaries": r"\w*Summary(V2|Writer)?",
    "initializers": f"VarIsInitializedOp|IsVariableInitialized|{FILLING_OPS}",
    "input pipeline": r"Queue(Enqueue|Close|Size|IsClosed)\w*|MakeIterator|IteratorToStringHandle|Stage",
}


def plain_machinery(flow: Flow) -> dict[int, Part]:
    """The nodes that cannot be part of inference, whatever the outputs turn out to be."""
    parts: dict[int, Part] = {}

    def claim(nodes: Iterable[int], part: Part) -> None:
        for index in reach(nodes, flow.children.__getitem__, avoid=parts):
            parts.setdefault(index, part)

    optimizers, gradients = flow.matching(OPTIMIZER_OPS), flow.matching(_GRADIENT)
    # A frozen graph may compute gradients on purpose, as for a saliency map.
    if optimizers or (gradients and not flow.is_frozen):
        claim(optimizers, "optimizer")
        scoped = [index for index, node in enumerate(flow.nodes) if _GRADIENT_SCOPE.search(node.name)]
        claim([*gradients, *_gradient_seeds(flow, optimizers), *scoped], "gradients")
    derived = set(parts)
    for part, pattern in _BY_OP.items():
        claim(flow.matching(pattern), part)
    for index in flow.matching(UPDATE_OPS):
        is_update = index in flow.dynamic or flow.nodes[index].op not in ("Assign", "AssignVariableOp")
        if index not in parts or parts[index] == "gradients":
            parts[index] = "optimizer" if is_update else "initializers"
    for index in flow.matching("Assert"):
        parts.setdefault(index, "asserts")
    # What merely waits for a training step or a save, such as `train_op`. The network itself may wait for an assert.
    steps = {index for index, part in parts.items() if part == "savers" or (part == "optimizer" and index in derived)}
    for index, waited_for in _waiting(flow, steps):
        parts.setdefault(index, "savers" if parts[waited_for] == "savers" else "optimizer")
    return parts


def _gradient_seeds(flow: Flow, optimizers: list[int]) -> list[int]:
    """Backpropagation starts from a scalar Fill of 1, whatever its scope is called."""
    feeding = reach(optimizers, flow.parents.__getitem__)
    return [
        index
        for index in flow.matching("Fill")
        if index in feeding
        and flow.shape_of(index) == []
        and [flow.scalar(tensor) for tensor in flow.nodes[index].inputs[1:]] == [1]
    ]


def _waiting(flow: Flow, steps: set[int]) -> Iterable[tuple[int, int]]:
    pending = sorted(steps)
    seen = set(steps)
    while pending:
        step = pending.pop()
        for waiter in flow.waiters.get(step, ()):
            if waiter not in seen:
                seen.add(waiter)
                pending.append(waiter)
                yield waiter, step


def all_parts(flow: Flow, plain: dict[int, Part], needed: set[int], loss: set[int]) -> dict[int, Part]:
    """Every node's part. A helper belongs to the part that it feeds."""
    parts: dict[int, Part] = {**dict.fromkeys(loss, "loss"), **plain}
    # A loop waits for the stacks that its gradient fills, which makes them needed but no part of the model.
    parts |= {index: "model" for index in needed if plain.get(index) != "gradients"}
    for part in ("loss", "gradients", "optimizer", "input pipeline", "summaries", "asserts", "savers", "initializers"):
        members = [index for index, found in parts.items() if found == part]
        for index in reach(members, flow.parents.__getitem__, avoid=parts):
            parts.setdefault(index, part)
    complete: dict[int, Part] = {}
    for index, node in enumerate(flow.nodes):
        # Group nodes and unread copies go with what they follow.
        earlier = (parts.get(other, "model") for other in (*node.control_inputs, *flow.parents[index]))
        complete[index] = parts.get(index) or next((part for part in earlier if part != "model"), "other")
    return complete
