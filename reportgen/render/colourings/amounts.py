"""Colour by MACs and by memory, on one scale for all of a model's graphs."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from reportgen.core.model import Graph, Node
from reportgen.core.record.report import Report
from reportgen.core.text import UNKNOWN, rounded_count, size_text
from reportgen.render.colourings.base import BROWN, GREY, HEAT, Colouring, Mark, Swatch

_NONE, _UNKNOWN = Mark(0), Mark(len(HEAT) + 1, UNKNOWN)


class _Scale:
    """Equal steps up to the network's largest op. A call's amount is that of many ops, so it sets no scale."""

    def __init__(
        self, report: Report, amount: Callable[[Graph, Node], int | None], spell: Callable[[float], str]
    ) -> None:
        self._amounts = {
            index: [amount(graph, node) for node in graph.nodes]
            for index, graph in enumerate(report.graphs)
            if graph.used or index == 0
        }
        self._most = max(
            (
                size
                for index, amounts in self._amounts.items()
                for node, size in zip(report.graphs[index].nodes, amounts, strict=True)
                if size and node.part == "model" and not node.calls
            ),
            default=0,
        )
        self._most = self._most or max(max(filter(None, amounts), default=1) for amounts in self._amounts.values())
        self._spell, self._mark = spell, lru_cache(maxsize=1024)(self._mark_anew)

    def legend(self) -> list[Swatch]:
        limits = [self._spell(self._most * step / len(HEAT)) for step in range(1, len(HEAT))]
        labels = [*(f"up to {limit}" for limit in limits), f"over {limits[-1]}"]
        return [Swatch("none", GREY), *map(Swatch, labels, HEAT), Swatch(UNKNOWN, BROWN)]

    def mark(self, graph: int, nodes: Sequence[int], total: Callable[[list[int]], int]) -> Mark:
        return self._mark(tuple(map(self._amounts[graph].__getitem__, nodes)), total)

    def _mark_anew(self, amounts: tuple[int | None, ...], total: Callable[[list[int]], int]) -> Mark:
        known = [amount for amount in amounts if amount is not None]
        is_whole = len(known) == len(amounts)
        if not any(known):
            return _NONE if is_whole else _UNKNOWN
        figure = self._spell(total(known))
        if not is_whole:
            return Mark(_UNKNOWN.swatch, f"at least {figure}")
        step = -(-max(known) * len(HEAT) // self._most)
        return Mark(min(step, len(HEAT)), figure)


def by_macs(report: Report) -> list[Colouring]:
    scale = _Scale(report, lambda _, node: node.macs, rounded_count)
    note = "A group shows its total, in the colour of its largest op."
    if report.cost.assumes_size:
        note += " MACs are for an assumed input size."
    return [Colouring("macs", "MACs", scale.legend(), lambda graph, nodes: scale.mark(graph, nodes, sum), note)]


def _output_bytes(graph: Graph, node: Node) -> int | None:
    total = 0
    for tensor in node.outputs if node.folded_into is None else ():
        if (size := graph.tensors[tensor].bytes) is None:
            return None
        total += size
    return total


def by_memory(report: Report) -> list[Colouring]:
    scale = _Scale(report, _output_bytes, size_text)
    note = "The bytes of each op's outputs. A group shows its largest."
    if any(port.assumed_shape is not None for port in report.inputs):
        note += " Open sizes are assumed."
    return [Colouring("bytes", "memory", scale.legend(), lambda graph, nodes: scale.mark(graph, nodes, max), note)]
