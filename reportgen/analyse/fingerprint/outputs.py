"""What each output computes, and what its layers are called, by which two that trade places can be told."""

import operator
import re
from collections.abc import Mapping
from functools import reduce

from reportgen.analyse.fingerprint.labels import Labels
from reportgen.analyse.fingerprint.tracer import Tracer
from reportgen.analyse.fingerprint.walk import GraphPrint
from reportgen.core.digest import digest_of
from reportgen.core.model import OMITTED, Node, NodeAddress
from reportgen.core.topology import Wiring

Digests = tuple[str, str]
"""Of structure, and of structure with values."""

# Numbers in names follow from the order in which layers were made, which means nothing.
_WORD = re.compile(r"[^\W\d_]+")
_MOST_WORDS = 4096


class OutputDigests(Tracer[Digests]):
    def __init__(self, wirings: Mapping[int, Wiring], labels: Labels, prints: Mapping[int, GraphPrint]) -> None:
        super().__init__(wirings.__getitem__, (wiring.graph for wiring in wirings.values()), ("", ""))
        self._labels = labels
        self._prints = prints

    def of_source(self, graph: int, tensor: int) -> Digests:
        tensors = self.wiring_of(graph).tensors
        label = self._labels.of_tensor(tensors[tensor], tensors)
        return digest_of(label.structure), digest_of(label)

    def of_results(self, address: NodeAddress, node: Node, operands: list[Digests]) -> list[Digests]:
        label = self._labels.of_node(node, self.wiring_of(address[0]).tensors)
        parts = [*operands, *(self._prints[call.graph][:2] for call in node.calls)]
        structure = digest_of((label.structure, [part[0] for part in parts]))
        values = digest_of((structure, label.values, [part[1] for part in parts]))
        return [(f"{structure}{port or ''}", f"{values}{port or ''}") for port in range(len(node.outputs))]


class OutputWords(Tracer[int]):
    """A fact has a bit for each word in the names of the tensors that lead to it."""

    def __init__(self, wirings: Mapping[int, Wiring]) -> None:
        super().__init__(wirings.__getitem__, (wiring.graph for wiring in wirings.values()), 0)
        self._bits: dict[str, int] = {}

    def of_source(self, graph: int, tensor: int) -> int:
        return self._words_in(self.wiring_of(graph).tensors[tensor].name)

    def of_results(self, address: NodeAddress, node: Node, operands: list[int]) -> list[int]:
        # An output's own name stays where it is when two heads are swapped, so a name counts where it is read.
        tensors = self.wiring_of(address[0]).tensors
        read = [tensors[index] for index in node.inputs if index != OMITTED]
        held = [tensors[index] for index in node.outputs if tensors[index].weights]
        words = reduce(operator.or_, [*operands, *(self._words_in(tensor.name) for tensor in read + held)], 0)
        return [words] * len(node.outputs)

    def own_words(self, graph: int, digests: Mapping[int, Digests]) -> dict[int, list[str]]:
        """For outputs that differ only in their weights: the words that lead to one of them alone."""
        alike: dict[str, dict[str, list[int]]] = {}
        for output, (structure, values) in digests.items():
            alike.setdefault(structure, {}).setdefault(values, []).append(output)
        groups = [list(heads.values()) for heads in alike.values() if len(heads) > 1]
        wanted = [outputs[0] for heads in groups for outputs in heads]
        bits = dict(zip(wanted, self.of(graph, {}, wanted), strict=True))
        own: dict[int, list[str]] = {}
        for heads in groups:
            once = again = 0
            for outputs in heads:
                once, again = once | bits[outputs[0]], again | once & bits[outputs[0]]
            for outputs in heads:
                alone = bits[outputs[0]] & ~again
                own |= dict.fromkeys(outputs, sorted(word for word, bit in self._bits.items() if alone & bit))
        return own

    def _words_in(self, name: str) -> int:
        bits = 0
        for word in _WORD.findall(name.lower()):
            if word not in self._bits and len(self._bits) < _MOST_WORDS:
                self._bits[word] = 1 << len(self._bits)
            bits |= self._bits.get(word, 0)
        return bits
