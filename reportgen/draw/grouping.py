"""A graph's nodes as nested groups: the architecture's blocks, and the parts that are no part of the network."""

from collections.abc import Sequence

from reportgen.core.record.architecture import Block, Instance
from reportgen.core.topology import Wiring
from reportgen.draw.groups import Divider, Group, Member
from reportgen.draw.naming import Names
from reportgen.draw.picture.wording import counted

_MOST_INPUTS_IN_SIGHT = 60
_SMALLEST_TOP_BLOCK = 2
_SMALLEST_INNER_BLOCK = 3


class Grouper:
    def __init__(self, wiring: Wiring, graph: int, names: Names) -> None:
        self._wiring = wiring
        self._graph = graph
        self._divider = Divider(wiring, names)
        self.block_nodes: dict[str, int] = {}
        """The first node of each block that has any in this graph."""

    def root(self, blocks: Sequence[Block]) -> Group:
        """The groups that are set aside come last."""
        parts = self._parts()
        model = parts.pop("model")
        fed = set(self._wiring.producers_of(self._wiring.graph.inputs[:_MOST_INPUTS_IN_SIGHT]))
        starts = [index for index in model if index in fed]
        members = self._members([index for index in model if index not in fed], blocks, _SMALLEST_TOP_BLOCK)
        root = self._divider.group(self._wiring.graph.name, members)
        root.members[:0] = starts
        root.nodes[:0] = starts
        for part, nodes in sorted(parts.items()):
            aside = self._divider.group("unused by the outputs" if part == "other" else part, list(nodes))
            aside.is_aside = True
            root.members.append(aside)
        return root

    def _parts(self) -> dict[str, list[int]]:
        wiring = self._wiring
        ends = set(wiring.producers_of([*wiring.graph.inputs, *wiring.graph.outputs]))
        parts: dict[str, list[int]] = {"model": []}
        for index in wiring.order:
            node = wiring.nodes[index]
            if node.folded_into is None:
                is_idle = ends and index not in ends and self._floats(index)
                parts.setdefault("other" if is_idle and node.part == "model" else node.part, []).append(index)
        return parts

    def _floats(self, index: int) -> bool:
        """Tracing leaves constants and reads of weights that nothing uses, which no edge would join to the network."""
        node = self._wiring.nodes[index]
        if node.calls or self._wiring.children[index] or (node.inputs and not node.outputs):
            return False
        return all(self._wiring.tensors[tensor].kind in ("constant", "variable") for tensor in node.inputs)

    def _members(self, nodes: list[int], blocks: Sequence[Block], smallest: int) -> list[Member]:
        free = set(nodes)
        members = [member for block in blocks for member in self._block(block, free, smallest)]
        return [*members, *(index for index in nodes if index in free)]

    def _claim(self, instance: Instance, free: set[int]) -> list[int]:
        spans = (range(first, last + 1) for graph, first, last in instance.nodes if graph == self._graph)
        own = [index for span in spans for index in span if index in free]
        free.difference_update(own)
        return own

    def _block(self, block: Block, free: set[int], smallest: int) -> list[Member]:
        """One group, or the nodes themselves where they are too few to be worth one."""
        members: list[Member] = []
        for number, instance in enumerate(block.instances, start=1):
            own = self._claim(instance, free)
            inside = self._members(own, instance.blocks, _SMALLEST_INNER_BLOCK) if own else []
            if len(block.instances) > 1 and len(own) >= _SMALLEST_INNER_BLOCK:
                repeat = self._divider.group(block.label, inside)
                repeat.key, repeat.repeats = f"{block.id}.{number}", (number, number, len(block.instances))
                inside = [repeat]
            members += inside
        if not members:
            return []
        group = self._divider.group(counted(block), members)
        group.key, group.block = block.id, block
        self.block_nodes[block.id] = group.nodes[0]
        return [group] if len(group.nodes) >= smallest else members
