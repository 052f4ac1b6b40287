"""Which of a graph's nodes a conversion meets. Scripts, obstacles and cuts all start from this."""

import re
from collections.abc import Iterable
from functools import cached_property

from reportgen.core.model import Node, is_open
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import SHAPE_OPS
from reportgen.formats.graphdef.interface.answer import Answer

_TABLE = r"(Mutable(Dense)?)?HashTable(OfTensors)?(V2)?"
_FILLS_TABLE = r"(InitializeTable(FromTextFile)?|LookupTableImport)(V2)?"
DRAWS = re.compile(r"Random\w+|(Parameterized)?TruncatedNormal|Multinomial")
_RESTORES = r"Restore(V2|Slice)?"


class Survey:
    """Sets of nodes of the main graph, by index."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer
        self.flow = flow = answer.flow
        self.inputs = [port for port in answer.inputs if port.value is None]
        self.pinned = [port for port in answer.inputs if port.value is not None]
        self.outputs = answer.outputs
        self.fed = {port.index for port in answer.inputs}
        self.needed = answer.needed
        self._needed_ops = {flow.nodes[index].op for index in self.needed}

    def needs(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, op) for op in self._needed_ops)

    def among(self, nodes: set[int], pattern: str | re.Pattern[str]) -> list[int]:
        return [index for index in self.flow.matching(pattern) if index in nodes]

    @cached_property
    def dead(self) -> set[int]:
        """What pinning the switches removes."""
        flow, starts = self.flow, []
        pinned = {port.index: port.value for port in self.pinned if isinstance(port.value, bool)}
        for node in (flow.nodes[index] for index in self.among(self.needed, "(Ref)?Switch")):
            if len(node.inputs) == len(node.outputs) == 2:
                predicate = pinned.get(flow.origin(node.inputs[1]).index, flow.scalar(node.inputs[1]))
                starts += [] if predicate is None else flow.consumers[node.outputs[not predicate]]
        merges = set(flow.matching("(Ref)?Merge"))
        return reach(set(starts) - merges, flow.children.__getitem__, avoid=merges)

    @cached_property
    def live(self) -> set[int]:
        """What is left without dead branches and side effects."""
        flow = self.flow

        def operands(index: int) -> list[int]:
            return flow.producers_of(tensor for tensor in flow.nodes[index].inputs if tensor not in self.fed)

        ends = flow.producers_of(port.index for port in self.outputs if port.index not in self.fed)
        return reach(ends, operands, avoid=self.dead)

    @cached_property
    def varying(self) -> set[int]:
        """The live nodes that the converter cannot compute ahead of time."""
        flow = self.flow

        def reads_values(index: int) -> bool:
            node = flow.nodes[index]
            return node.op not in SHAPE_OPS or any(is_open(flow.tensors[at].working_shape) for at in node.inputs)

        def following(nodes: Iterable[int]) -> list[int]:
            return [index for index in nodes if index in self.live and reads_values(index)]

        starts = following(index for port in self.inputs for index in flow.consumers[port.index])
        starts += [index for index in self.live if self._is_never_folded(flow.nodes[index])]
        return reach(starts, lambda index: following(flow.children[index]))

    def _is_never_folded(self, node: Node) -> bool:
        is_resource = any(self.flow.tensors[tensor].dtype == "resource" for tensor in node.outputs)
        return is_resource or node.origin == "custom" or bool(DRAWS.fullmatch(node.op))

    @cached_property
    def variables(self) -> list[int]:
        tensors = self.flow.tensors
        return sorted(
            index for index in self.live if any(tensors[at].kind == "variable" for at in self.flow.nodes[index].outputs)
        )

    def ops_of(self, index: int) -> set[str]:
        """A node's op, and those of the functions that it calls."""
        inner = (node.op for graph in self.flow.functions_run_by([index]) for node in graph.nodes)
        return {self.flow.nodes[index].op, *inner}

    @cached_property
    def tables(self) -> dict[int, list[int]]:
        """Each live table, or call that makes one, with the nodes that fill it from constants or files."""
        flow = self.flow
        callers = [index for index in self.live if flow.nodes[index].calls]
        makers = [index for index in callers if self._has(index, _TABLE) and not self._has(index, _FILLS_TABLE)]
        tables = sorted({*self.among(self.live, _TABLE), *makers})
        restored = reach(flow.matching(_RESTORES), flow.children.__getitem__) if tables else set()

        def fillers(table: int) -> list[int]:
            is_static = len(flow.nodes[table].outputs) == 1 and not self._has(table, "Mutable.*")
            return [
                at for at in flow.children[table] if is_static and at not in restored and self._has(at, _FILLS_TABLE)
            ]

        return {table: fillers(table) for table in tables}

    def _has(self, index: int, pattern: str) -> bool:
        return any(re.fullmatch(pattern, op) for op in self.ops_of(index))

    @cached_property
    def is_frozen_by_converter(self) -> bool:
        """TensorFlow 2's SavedModels restore their variables in a function, and may update them as they run."""
        return self.flow.model.format == "saved_model" and not self.flow.matching(_RESTORES) and self.has_functions

    @property
    def has_functions(self) -> bool:
        return len(self.flow.model.graphs) > 1

    def names(self, nodes: Iterable[int]) -> list[str]:
        return [self.flow.nodes[index].name for index in nodes]
