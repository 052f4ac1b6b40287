"""The arena, and what fills it at its peak."""

from dataclasses import dataclass

from reportgen.core.record.device import Placement
from reportgen.core.record.report import Report
from reportgen.core.text import shorten
from reportgen.render.facts.parts import Few, Link, few, node_fragment, tensor_fragment

_MOST_PEAK_TENSORS = 8


@dataclass(frozen=True)
class MemoryFacts:
    arena_bytes: int | None
    peak_bytes: int | None
    peak_node: Link | None
    peak_tensors: Few[Link]
    left_out: list[str]


def memory_facts(report: Report) -> MemoryFacts | None:
    if not (memory := report.memory):
        return None
    peak_node = None
    if memory.peak_node:
        graph, index = memory.peak_node
        peak_node = Link(f"op {index}, {report.graphs[graph].nodes[index].op}", node_fragment(graph, index))
    alive = few([_tensor_link(report, buffer) for buffer in memory.peak_tensors], _MOST_PEAK_TENSORS)
    return MemoryFacts(memory.arena_bytes, memory.peak_bytes, peak_node, alive, memory.left_out)


def _tensor_link(report: Report, buffer: Placement) -> Link:
    name = shorten(report.graphs[buffer.graph].tensors[buffer.tensor].name, 50)
    return Link(f"{buffer.tensor} {name}", tensor_fragment(buffer.graph, buffer.tensor), f"{buffer.bytes:,} bytes")
