"""A model as a graph without cycles of the ops that work on its data, in an order that keeps each branch together."""

from collections import Counter
from dataclasses import dataclass

from reportgen.architecture.inline import CallSite, Placed, inline_calls
from reportgen.architecture.ops import Op, refine
from reportgen.architecture.roles import LAYERS, meaning_of
from reportgen.core.record.ports import Port
from reportgen.core.record.report import Report
from reportgen.core.topology import postorder, reach

# In the length of a path, so that a branch of layers counts as longer than a branch of reshapes.
_LAYER_LENGTH = 16


@dataclass(frozen=True)
class Network:
    inputs: list[tuple[Port, Op]]
    outputs: list[tuple[Port, Op]]
    ops: list[Op]
    """Without the inputs."""
    call_sizes: Counter[CallSite]
    """How many members each call brought in."""

    def untie(self) -> None:
        """Cut the cycles between ops, so that their memory is freed at once rather than by a collection."""
        for op in (*(op for _, op in self.inputs), *self.ops):
            op.consumers.clear()
            op.waits.clear()


def build_network(report: Report) -> Network:
    placed, results = inline_calls(report)
    flow = _Flow(placed, len(report.inputs))
    ends = [(port, result) for port, result in zip(report.outputs, results, strict=True) if result]
    roots = [result[0] for _, result in ends] or flow.sinks()
    flow.close_loops(roots)
    roots = [flow.leader[root] for root in roots]
    given = [index for index, port in enumerate(report.inputs) if port.role == "data"]
    ops = flow.make_ops(given, roots)
    outputs = [(port, ops[root]) for (port, _), root in zip(ends, roots, strict=False)]
    for port, op in reversed(outputs):
        op.is_output = True
        op.result = port
    inner = [op for index, op in ops.items() if index >= len(report.inputs)]
    return Network(
        [(port, ops[index]) for index, port in enumerate(report.inputs) if index in ops],
        outputs,
        inner,
        count_calls([member for op in inner for member in op.members]),
    )


def count_calls(members: list[Placed]) -> Counter[CallSite]:
    counts: Counter[CallSite] = Counter()
    for innermost, count in Counter(member.site for member in members).items():
        site = innermost
        while site is not None:
            counts[site] += count
            site = site.outer
    return counts


class _Flow:
    def __init__(self, placed: list[Placed], input_count: int) -> None:
        self.placed = placed
        self.input_count = input_count
        self.parents = [list({value[0]: None for value in item.operands if value}) for item in placed]
        self.leader = list(range(len(placed)))
        self.loops: dict[int, list[int]] = {}

    def sinks(self) -> list[int]:
        used = {parent for parents in self.parents for parent in parents}
        return [index for index in range(self.input_count, len(self.placed)) if index not in used]

    def close_loops(self, roots: list[int]) -> None:
        """Let one node stand for each cycle."""
        for index, item in enumerate(self.placed):
            # A v1 loop's variables are separate cycles, which have only their condition in common.
            if item.node.op == "Switch" and self.parents[index]:
                condition = self.parents[index][-1]
                if self.placed[condition].node.op == "LoopCond":
                    self.parents[condition].append(index)
        self.loops = _cycles(roots, self.parents)
        for leader, members in self.loops.items():
            for member in members:
                self.leader[member] = leader
            self.parents[leader] = [parent for member in members for parent in self.parents[member]]
        if self.loops:
            for index, parents in enumerate(self.parents):
                leaders = dict.fromkeys(self.leader[parent] for parent in parents)
                self.parents[index] = [parent for parent in leaders if parent != index]

    def make_ops(self, given: list[int], roots: list[int]) -> dict[int, Op]:
        """By the position in `placed`, and in the network's order."""
        depth = self._depths(given, roots)

        def deepest_first(indices: list[int]) -> list[int]:
            return sorted(indices, key=lambda index: -depth.get(index, -1)) if len(indices) > 1 else indices

        ops: dict[int, Op] = {}
        owners: dict[int, Op] = {}
        helpers: list[int] = []
        for index in postorder([*given, *deepest_first(roots)], lambda index: deepest_first(self.parents[index])):
            if index in depth:
                ops[index] = self._make_op(index, helpers, ops, owners)
                helpers = []
            elif index >= self.input_count:
                helpers.append(index)
        self._adopt_dead_ends(owners)
        return ops

    def _depths(self, given: list[int], roots: list[int]) -> dict[int, int]:
        """The longest path to each node that works on data. The others work on shapes, settings and weights."""
        depth = dict.fromkeys(given, 0)
        ends = set(roots)
        kept = [*given, *roots]
        for index in postorder(roots, self.parents.__getitem__):
            loop = self.loops.get(index)
            roles = [self._role(member) for member in loop] if loop else [self._role(index)]
            before = [depth[parent] for parent in self.parents[index] if parent in depth]
            if not LAYERS.isdisjoint(roles) or self.placed[index].hidden:
                depth[index] = max(before, default=0) + _LAYER_LENGTH
                kept.append(index)
            elif index in ends or (before and roles != ["measure"]):
                depth[index] = max(before, default=0) + 1
        # What is computed only for its shape to be read is no data either.
        useful = reach(kept, lambda index: filter(depth.__contains__, self.parents[index]))
        return {index: depth[index] for index in useful}

    def _role(self, index: int) -> str:
        return meaning_of(self.placed[index].node.op).role

    def _make_op(self, index: int, helpers: list[int], ops: dict[int, Op], owners: dict[int, Op]) -> Op:
        item = self.placed[index]
        role, title, plain = meaning_of(item.node.op)
        own = [*helpers, index]
        is_alone = not helpers and index not in self.loops
        members = [item] if is_alone else [self.placed[at] for one in own for at in self.loops.get(one, (one,))]
        sources = [ops[parent] for parent in self.parents[index] if parent in ops]
        result = item.graph.tensors[item.node.outputs[0]] if item.node.outputs else None
        op = Op(item, len(ops), "input" if index < self.input_count else role, title, plain, sources, members, result)
        if index in self.loops:
            op.loop = [self.placed[member] for member in self.loops[index]]
        for member in own:
            owners[member] = op
        if helpers or len(sources) < len(self.parents[index]):
            awaited = (owners.get(parent) for member in helpers for parent in self.parents[member])
            helped_by = (owners.get(parent) for parent in self.parents[index] if parent not in ops)
            op.waits = [other for other in dict.fromkeys([*awaited, *helped_by]) if other and other is not op]
        for source in sources:
            source.consumers.append(op)
        data_operands = []
        for position, value in enumerate(item.operands):
            if value and (source_op := ops.get(self.leader[value[0]])):
                data_operands.append(position)
                if len(source_op.consumers) == 1:
                    source_op.result = value[1]
        refine(op, data_operands)
        return op

    def _adopt_dead_ends(self, owners: dict[int, Op]) -> None:
        """Nodes that lead to no output, such as those that store a state, go with the last op that they read."""
        for index in range(self.input_count, len(self.placed)):
            item = self.placed[index]
            if index in owners or self.leader[index] != index or item.node.parameters or item.node.macs or item.hidden:
                continue
            parents = [parent for parent in self.parents[index] if parent in owners or self.parents[parent]]
            if not parents or not all(parent in owners for parent in parents):
                continue
            host = max((owners[parent] for parent in parents), key=lambda op: op.position)
            if host.role != "input":
                owners[index] = host
                host.members.append(item)
                host.waits += (owners[parent] for parent in parents if owners[parent] is not host)


def _cycles(roots: list[int], parents: list[list[int]]) -> dict[int, list[int]]:
    """The strongly connected sets of several nodes, each under one of its members (Kosaraju's method)."""
    if all(parent < index for index, earlier in enumerate(parents) for parent in earlier):
        return {}
    order = postorder(roots, parents.__getitem__)
    place = {index: position for position, index in enumerate(order)}
    if all(place[parent] < place[index] for index in order for parent in parents[index]):
        return {}
    children: dict[int, list[int]] = {index: [] for index in order}
    for index in order:
        for parent in parents[index]:
            children[parent].append(index)
    cycles = {}
    done: set[int] = set()
    for index in reversed(order):
        if index not in done:
            members = reach([index], children.__getitem__, done)
            done |= members
            if len(members) > 1 or index in parents[index]:
                cycles[index] = sorted(members)
    return cycles
