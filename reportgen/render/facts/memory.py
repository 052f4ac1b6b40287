"""The memory that activations take, and what fills it at its peak."""

from msgspec import Struct

from reportgen.core.record.device import Memory, Placement
from reportgen.core.record.report import Report
from reportgen.core.text import plural, shorten
from reportgen.render.facts.cost import signature_scope
from reportgen.render.facts.parts import Few, Link, few, node_fragment, tensor_fragment

_MOST_PEAK_TENSORS = 8


class MemoryFacts(Struct, frozen=True):
    activation_bytes: int | None
    scope: str
    whole_arena: str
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
    whole = _whole_arena(report, memory)
    return MemoryFacts(
        memory.activation_bytes, signature_scope(report), whole, memory.peak_bytes, peak_node, alive, memory.left_out
    )


def _whole_arena(report: Report, memory: Memory) -> str:
    micro = report.targets.get("micro")
    if micro and micro.ram_bytes is not None:
        return f"That is only a part of the {plural(micro.ram_bytes, 'byte')} {micro.ram_basis}."
    if micro and micro.verdict == "no":
        return "That is a guide to other runtimes, since TFLite Micro does not run this model."
    words = "That is not an arena's size, which can be many times as much. --target micro finds that."
    if memory.arena_bytes and memory.arena_bytes != memory.activation_bytes:
        words += f" TFLite Micro also plans the other signatures, and so keeps {plural(memory.arena_bytes, 'byte')}."
    return words


def _tensor_link(report: Report, buffer: Placement) -> Link:
    name = shorten(report.graphs[buffer.graph].tensors[buffer.tensor].name, 50)
    return Link(f"{buffer.tensor} {name}", tensor_fragment(buffer.graph, buffer.tensor), f"{buffer.bytes:,} bytes")
