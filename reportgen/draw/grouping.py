"""Split a graph that is too large to draw at once into nested groups: by part, by name scope, or in blocks."""

import heapq
import math
from dataclasses import dataclass

from reportgen.core.topology import Wiring

WHOLE_GRAPH_NODES = 800
"""Up to this many, a network is drawn flat."""
WHOLE_NAMED_GRAPH_NODES = 400
"""The same where boxes show names, which make them heavier and give scopes worth folding by."""
GROUP_NODES = 200
"""Up to this many, an opened group is drawn flat."""
_OVERVIEW_ITEMS = 60
_MOST_ITEMS = 150
_DEEPEST_SCOPE = 12
_SMALLEST_GROUP = 4


@dataclass
class Group:
    title: str
    nodes: list[int]
    """All nodes below it, producers first."""
    members: list["int | Group"]
    is_machinery: bool = False


@dataclass
class _Scope:
    path: tuple[str, ...]
    nodes: list[int]


def group_nodes(wiring: Wiring, show_names: bool) -> Group:
    parts: dict[str, list[int]] = {"model": []}
    for index in wiring.order:
        if wiring.nodes[index].folded_into is None:
            parts.setdefault(wiring.nodes[index].part, []).append(index)
    grouper = _Grouper(wiring)
    model = parts.pop("model")
    is_flat = len(model) <= (WHOLE_NAMED_GRAPH_NODES if show_names else WHOLE_GRAPH_NODES)
    # The inputs stay in sight, however much else is folded.
    fed = set(wiring.producers_of(wiring.graph.inputs[:_OVERVIEW_ITEMS]))
    rest = [index for index in model if index not in fed]
    members: list[int | Group] = [index for index in model if index in fed]
    members += rest if is_flat else grouper.members(rest, ())
    for part, nodes in sorted(parts.items()):
        members.append(
            Group("unused by the outputs" if part == "other" else part, nodes, grouper.members(nodes, ()), True)
        )
    return Group(wiring.graph.name, model + [index for nodes in parts.values() for index in nodes], members)


class _Grouper:
    def __init__(self, wiring: Wiring) -> None:
        self._nodes = wiring.nodes
        self._position = {index: position for position, index in enumerate(wiring.order)}
        self._paths: dict[int, tuple[str, ...]] = {}

    def _path(self, index: int) -> tuple[str, ...]:
        if index not in self._paths:
            # A fused TFLite op lists the names of all its parts.
            self._paths[index] = tuple(self._nodes[index].name.partition(";")[0].split("/", _DEEPEST_SCOPE)[:-1])
        return self._paths[index]

    def members(self, nodes: list[int], path: tuple[str, ...]) -> list[int | Group]:
        if len(nodes) <= GROUP_NODES:
            return list(nodes)
        scopes = self._overview(_Scope(path, nodes))
        if len(scopes) > _MOST_ITEMS:
            return self._blocks(scopes, len(nodes))
        members: list[int | Group] = []
        for scope in scopes:
            if len(scope.nodes) < _SMALLEST_GROUP:
                members += scope.nodes
            else:
                members.append(Group("/".join(scope.path), scope.nodes, self.members(scope.nodes, scope.path)))
        return members

    def _split(self, scope: _Scope) -> list[_Scope]:
        depth = len(scope.path)
        inner: dict[tuple[str, ...], _Scope] = {}
        loose = []
        for index in scope.nodes:
            path = self._path(index)[: depth + 1]
            if len(path) > depth:
                if path not in inner:
                    inner[path] = _Scope(path, [])
                inner[path].nodes.append(index)
            else:
                loose.append(_Scope(path, [index]))
        return [*inner.values(), *loose]

    def _overview(self, whole: _Scope) -> list[_Scope]:
        """Open the largest scopes while the view stays small. One that holds most of the nodes is always opened."""
        done: list[_Scope] = []
        pending = [(-len(whole.nodes), 0, whole)]
        while pending:
            scope = heapq.heappop(pending)[2]
            dominates = 2 * len(scope.nodes) > len(whole.nodes)
            inner = self._split(scope) if dominates or len(scope.nodes) > GROUP_NODES else []
            if inner and (dominates or len(done) + len(pending) + len(inner) <= _OVERVIEW_ITEMS):
                for part in inner:
                    heapq.heappush(pending, (-len(part.nodes), self._position[part.nodes[0]], part))
            else:
                done.append(scope)
        return sorted(done, key=lambda scope: self._position[scope.nodes[len(scope.nodes) // 2]])

    def _blocks(self, scopes: list[_Scope], total: int) -> list[int | Group]:
        """Runs of consecutive scopes or ops."""
        count = min(math.ceil(total / (0.8 * GROUP_NODES)), _MOST_ITEMS - 30)
        runs: list[list[_Scope]] = [[]]
        size = 0
        for scope in scopes:
            if runs[-1] and size + len(scope.nodes) > math.ceil(total / count):
                runs.append([])
                size = 0
            runs[-1].append(scope)
            size += len(scope.nodes)
        blocks: list[int | Group] = []
        for run in runs:
            nodes = sorted((index for scope in run for index in scope.nodes), key=self._position.__getitem__)
            ends = [scope.path[-1] for scope in (run[0], run[-1]) if scope.path and len(scope.nodes) > 1]
            title = " … ".join(dict.fromkeys(ends)) if len(ends) == 2 else f"ops {nodes[0]} to {nodes[-1]}"
            blocks.append(Group(title, nodes, self.members(nodes, ())))
        return blocks
