"""Which vocabularies and lists of labels each input is looked up in, and each output depends on."""

import operator
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

from reportgen.analyse.fingerprint.labels import Labels
from reportgen.analyse.fingerprint.tracer import Tracer
from reportgen.core.digest import digest_of
from reportgen.core.model import Graph, Node, NodeAddress, Tensor, elements, is_float
from reportgen.core.topology import Wiring, call_order

_FILLS = re.compile(r"InitializeTable\w*|LookupTable(Import|Insert)(V2)?|HASHTABLE_IMPORT")
_READS = re.compile(r"LookupTable(Find|Size|Export)(V2)?|HASHTABLE_(FIND|SIZE)")
_HOLDS_ITS_OWN = re.compile(r"HASHTABLE_LOOKUP|.*(token|sentencepiece|wordpiece).*", re.IGNORECASE)
_GATHERS = ("GATHER", "Gather", "GatherV2", "ResourceGather")
_HANDS_ON = ("Enter", "RefEnter", "Switch", "RefSwitch", "RefIdentity", "ReadVariableOp")
_ASSIGNS = ("Assign", "AssignVariableOp")

Restored = Mapping[tuple[int, int], str]
"""Digests of a checkpoint's tables, by the graph and the tensor that restores their keys."""


class Ends(NamedTuple):
    """Of one graph that callers run, by what they are to a caller."""

    graph: int
    inputs: dict[str, int]
    outputs: dict[str, int]


class _Value(NamedTuple):
    content: str = ""
    """A digest of the constants that it comes from. Empty for learned numbers."""
    holder: Hashable = None
    """The table or variable that it is, or was read from."""
    is_id_list: bool = False
    inputs: int = 0
    """A bit for each input that it depends on."""
    uses: int = 0
    """A bit for each use of a vocabulary that it depends on."""


class _Use(NamedTuple):
    table: Hashable
    content: str
    inputs: int = 0


def find_vocabularies(
    graphs: Sequence[Graph], restored: Restored, labels: Labels, entries: Sequence[Ends]
) -> dict[str, list[str]]:
    """Their digests for each end, in an order that follows from the edges. Empty for a model with none."""
    if not _may_have_any(graphs, entries):
        return {}
    filling = _Filling(graphs, restored, labels)
    for ends in entries:
        filling.of(ends.graph, {}, ())
    using = _Using(graphs, restored, labels)
    found = {end: digests for ends in entries for end, digests in using.by_end(ends, filling.contents).items()}
    return found if any(found.values()) else {}


def _may_have_any(graphs: Sequence[Graph], entries: Sequence[Ends]) -> bool:
    ops = {node.op for graph in graphs for node in graph.nodes}
    outputs = (graphs[ends.graph].tensors[index] for ends in entries for index in ends.outputs.values())
    return (
        any(_READS.fullmatch(op) or _HOLDS_ITS_OWN.fullmatch(op) for op in ops)
        or (not ops.isdisjoint(_GATHERS) and not all(map(_holds_reals, outputs)))
        or any(map(_reads_words, graphs))
    )


def _reads_words(graph: Graph) -> bool:
    """A saver's lists of names do not count."""
    lists = {tensor.index for tensor in graph.tensors if tensor.dtype == "string" and _is_list(tensor)}
    readers = (node for node in graph.nodes if node.part == "model") if lists and graph.used else ()
    return not lists.isdisjoint(graph.outputs) or any(not lists.isdisjoint(node.inputs) for node in readers)


def _holds_reals(tensor: Tensor) -> bool:
    return is_float(tensor.dtype) or tensor.quantization is not None


def _is_list(tensor: Tensor) -> bool:
    return tensor.weights is not None and (elements(tensor.shape) or 0) > 1 and not _holds_reals(tensor)


class _Values(Tracer[_Value]):
    def __init__(self, graphs: Sequence[Graph], restored: Restored, labels: Labels) -> None:
        super().__init__(cache(lambda graph: Wiring(graphs[graph])), graphs, _Value())
        self._labels = labels
        self._restored = restored

    def of_source(self, graph: int, tensor: int) -> _Value:
        described = self.wiring_of(graph).tensors[tensor]
        content = "" if _holds_reals(described) else digest_of(self._labels.content(described))
        is_id_list = _is_list(described) and described.dtype != "string" and len(described.shape or ()) == 1
        return _Value(content, (graph, tensor), is_id_list)

    def of_results(self, address: NodeAddress, node: Node, operands: list[_Value]) -> list[_Value]:
        graph, tensors = address[0], self.wiring_of(address[0]).tensors
        if node.op in _HANDS_ON and operands:
            return [operands[0]] * len(node.outputs)
        if node.shares is not None and "table" in node.op.lower():
            return [_Value(holder=node.shares)] * len(node.outputs)
        if not operands and not node.calls:
            return [self.of_source(graph, tensor) for tensor in node.outputs]
        if node.op.startswith("Restore"):
            return [_Value(self._restored.get((graph, tensor), "")) for tensor in node.outputs]
        inner = [value for call in node.calls for value in self.enter(call.graph, operands) or ()]
        # The other operands of a parser are the names of features, which are compared as those.
        joined = _joined([*(operands[:1] if "Example" in node.op else operands), *inner])
        return [
            joined._replace(content="" if _holds_reals(tensors[tensor]) else digest_of((node.op, port, joined.content)))
            for port, tensor in enumerate(node.outputs)
        ]

    def content_of(self, node: Node, operands: Iterable[_Value]) -> str:
        """Options that start with T are types."""
        settings = [setting for setting in self._labels.settings(node) if not setting[0].startswith("T")]
        return digest_of((settings, [operand.content for operand in operands]))


def _joined(values: Sequence[_Value]) -> _Value:
    return _Value(
        digest_of([value.content for value in values]),
        inputs=reduce(operator.or_, (value.inputs for value in values), 0),
        uses=reduce(operator.or_, (value.uses for value in values), 0),
    )


class _Filling(_Values):
    """Runs what fills the tables."""

    def __init__(self, graphs: Sequence[Graph], restored: Restored, labels: Labels) -> None:
        super().__init__(graphs, restored, labels)
        self.contents: dict[Hashable, set[str]] = {}
        self._assigned: dict[Hashable, _Value] = {}
        self._fillers: dict[int, list[int]] = {}
        for graph in call_order(graphs):
            self._fillers[graph] = [
                index
                for index, node in enumerate(graphs[graph].nodes)
                if _FILLS.fullmatch(node.op) or any(self._fillers.get(call.graph) for call in node.calls)
            ]

    def effects(self, graph: int) -> Iterable[int]:
        return self._fillers[graph]

    def waits_for(self, node: Node) -> list[int]:
        """A SavedModel hands an asset's path to its table through a variable."""
        return node.control_inputs

    def of_results(self, address: NodeAddress, node: Node, operands: list[_Value]) -> list[_Value]:
        if len(operands) > 1 and node.op in _ASSIGNS:
            self._assigned[operands[0].holder] = operands[1]
        elif operands and node.op == "ReadVariableOp":
            return [self._assigned.get(operands[0].holder, operands[0])]
        elif operands and _FILLS.fullmatch(node.op):
            self.contents.setdefault(operands[0].holder, set()).add(self.content_of(node, operands[1:]))
        elif not operands and (asset := node.options.get("asset")):
            return [_Value(asset)]
        return super().of_results(address, node, operands)


class _Using(_Values):
    """Runs what callers run."""

    def __init__(self, graphs: Sequence[Graph], restored: Restored, labels: Labels) -> None:
        super().__init__(graphs, restored, labels)
        self._uses: list[_Use] = []
        self._lists: dict[str, int] = {}
        self._id_lists = 0

    def by_end(self, ends: Ends, contents: Mapping[Hashable, set[str]]) -> dict[str, list[str]]:
        self._uses, self._lists, self._id_lists = [], {}, 0
        bits = {tensor: 1 << position for position, tensor in enumerate(dict.fromkeys(ends.inputs.values()))}
        given = {tensor: _Value(inputs=bit) for tensor, bit in bits.items()}
        results = self.of(ends.graph, given, list(ends.outputs.values()))
        digests = [digest_of((sorted(contents.get(use.table, ())), use.content)) for use in self._uses]
        reached = _joined(results).uses
        live = [position for position in range(len(digests)) if reached >> position & 1]
        return {
            name: [digests[at] for at in live if self._uses[at].inputs & bits[tensor]]
            for name, tensor in ends.inputs.items()
        } | {
            name: [digests[at] for at in live if result.uses >> at & 1]
            for name, result in zip(ends.outputs, results, strict=True)
        }

    def of_source(self, graph: int, tensor: int) -> _Value:
        value, described = super().of_source(graph, tensor), self.wiring_of(graph).tensors[tensor]
        if described.dtype != "string" or not _is_list(described):
            return value
        if value.content not in self._lists:  # equal constants may be stored once or twice
            self._lists[value.content] = self._added(_Use(None, value.content))
        return value._replace(uses=self._lists[value.content])

    def of_results(self, address: NodeAddress, node: Node, operands: list[_Value]) -> list[_Value]:
        if operands and _FILLS.fullmatch(node.op):
            return []
        results, bit = super().of_results(address, node, operands), self._use_by(node, operands)
        tensors = self.wiring_of(address[0]).tensors
        return [
            # Ids that only steer a computation, such as positions, are nothing that a caller sees.
            value._replace(uses=(value.uses | bit) & ~(self._id_lists if _holds_reals(tensors[tensor]) else 0))
            for tensor, value in zip(node.outputs, results, strict=False)
        ]

    def _use_by(self, node: Node, operands: list[_Value]) -> int:
        inputs = reduce(operator.or_, (operand.inputs for operand in operands), 0)
        if operands and _READS.fullmatch(node.op):  # a table, keys, and what unknown keys get
            return self._added(_Use(operands[0].holder, self.content_of(node, operands[2:]), inputs))
        if _HOLDS_ITS_OWN.fullmatch(node.op) and not node.calls:
            fixed = [operand for operand in operands if not operand.inputs]
            has_any = fixed or "digest" in node.options  # one that splits at spaces has none
            return self._added(_Use(None, self.content_of(node, fixed), inputs)) if has_any else 0
        if node.op in _GATHERS and inputs and operands[0].is_id_list:
            bit = self._added(_Use(None, operands[0].content))
            self._id_lists |= bit
            return bit
        return 0

    def _added(self, use: _Use) -> int:
        self._uses.append(use)
        return 1 << (len(self._uses) - 1)
