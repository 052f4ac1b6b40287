"""Groups of nodes, and how one that is too large to open at once is divided: by name scope, or else in runs."""

import math
from collections import Counter
from dataclasses import dataclass

from reportgen.core.record.architecture import Block
from reportgen.core.topology import Wiring
from reportgen.draw.naming import Names, cut

MOST_MEMBERS = 120
_SMALLEST_SCOPE = 4
_SHORTEST_RUN = 20


@dataclass(eq=False, slots=True)
class Group:
    label: str
    members: list["int | Group"]
    nodes: list[int]
    """All nodes below it, producers first."""
    key: str = ""
    """Its name in addresses, where it has one of its own."""
    block: Block | None = None
    repeats: tuple[int, int, int] | None = None
    """The first and the last of a block's repeats that it holds, and how many there are."""
    is_aside: bool = False

    @property
    def title(self) -> str:
        if self.repeats is None:
            return self.label
        first, last, count = self.repeats
        span = f"{first:,}" if first == last else f"{first:,} to {last:,}"
        return f"{self.label}, {span} of {count:,}"


Member = int | Group


class Divider:
    def __init__(self, wiring: Wiring, names: Names) -> None:
        self._nodes = wiring.nodes
        self._paths = names.paths
        self._position = {index: position for position, index in enumerate(wiring.order)}

    def group(self, label: str, members: list[Member], depth: int = 0) -> Group:
        if len(members) > MOST_MEMBERS:
            members = self._by_scope(members, depth)
        members = sorted(members, key=self._place)
        while len(members) > MOST_MEMBERS:
            members = self._runs(members)
        return Group(label, members, _nodes_under(members))

    def _place(self, member: Member) -> int:
        return self._position[member if isinstance(member, int) else member.nodes[-1]]

    def _by_scope(self, members: list[Member], depth: int) -> list[Member]:
        divided: list[Member] = []
        scopes: dict[str, list[Member]] = {}
        for member in members:
            if isinstance(member, int) and len(self._paths[member]) > depth:
                scopes.setdefault(self._paths[member][depth], []).append(member)
            else:
                divided.append(member)
        for scope, inside in scopes.items():
            if len(inside) < _SMALLEST_SCOPE:
                divided += inside
            elif 2 * len(inside) > len(members):  # as one box, it would hide most of what there is to see
                divided += self._by_scope(inside, depth + 1)
            else:
                divided.append(self.group(cut(scope), inside, depth + 1))
        return divided

    def _runs(self, members: list[Member]) -> list[Member]:
        count = math.ceil(len(members) / min(max(math.isqrt(len(members)), _SHORTEST_RUN), MOST_MEMBERS))
        cuts = [len(members) * step // count for step in range(count + 1)]
        return [self._run(members[cuts[step] : cuts[step + 1]]) for step in range(count)]

    def _run(self, members: list[Member]) -> Group:
        nodes = _nodes_under(members)
        first, last = members[0], members[-1]
        if isinstance(first, Group) and isinstance(last, Group) and first.repeats and last.repeats:
            return Group(first.label, members, nodes, repeats=(first.repeats[0], *last.repeats[1:]))
        commonest = Counter(self._nodes[index].op for index in nodes).most_common(2)
        return Group(" + ".join(cut(op, 18) for op, _ in commonest), members, nodes)


def _nodes_under(members: list[Member]) -> list[int]:
    nodes: list[int] = []
    for member in members:
        if isinstance(member, int):
            nodes.append(member)
        else:
            nodes += member.nodes
    return nodes
