"""How the data moves through one model, with plain copies seen through."""

import re
from collections.abc import Collection, Container, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from reportgen.core.model import Node
from reportgen.core.ops import family
from reportgen.core.topology import Wiring, reach
from reportgen.execute.units import grid_of, holds_reals
from reportgen.formats.runner import Runner

WEIGHTED = ("convolution", "dense")
FIXED_RANGE = ("softmax", "logsoftmax", "logistic", "tanh", "l2normalization")
_SYNONYMS = {
    "biasadd": "add",
    "sigmoid": "logistic",
    "squareddifference": "square",
    "realdiv": "div",
    "concatenation": "concat",
    "maxpool2d": "maxpool",
    "averagepool2d": "avgpool",
    "reducemax": "max",
    "reducemin": "min",
    "relun1to1": "relu",
    "relu0to1": "relu",
    "relu6": "relu",
}
_READS_ONLY_A_SHAPE = {"shape", "shapen", "size", "rank", "zeroslike", "oneslike"}
_COPIES = {"identity", "identityn", "stopgradient", "reshape", "squeeze", "expanddims", "quantize", "dequantize"}
_FOLDED_INTO_WEIGHTS = {"add", "sub", "mul", "div", "fusedbatchnorm", "batchtospacend"}
_JOINS = ("concat", "pack")
_LARGEST_SPAN = 64


@cache
def kind_of(op: str) -> str:
    """The same for an op and what a converter makes of it."""
    if family(op) in WEIGHTED:
        return family(op)
    plain = re.sub(r"_|v\d$", "", op.lower())
    return _SYNONYMS.get(plain, plain)


class Span(NamedTuple):
    """What lies between a tensor and the nearest paired ones before it."""

    starts: frozenset[int]
    inner: frozenset[int]
    weighted: int


class Structure:
    """An original is a tensor that depends on the samples' values and is no copy of another."""

    def __init__(self, runner: Runner, fed: Collection[int]) -> None:
        self.runner = runner
        self.wiring = wiring = Wiring(runner.graph)
        self.tensors = wiring.tensors
        self._steps = {index for index in runner.steps if kind_of(wiring.nodes[index].op) not in _READS_ONLY_A_SHAPE}
        self.fed = set(fed)
        self.live = reach(fed, lambda tensor: (t for node in self._all_readers(tensor) for t in node.outputs))
        computed = (tensor for index in runner.steps for tensor in wiring.nodes[index].outputs if tensor in self.live)
        self.order = list(dict.fromkeys([*fed, *computed]))
        self.place = {tensor: place for place, tensor in enumerate(self.order)}
        self.copied: dict[int, int] = {}
        self.original: dict[int, int] = {}
        self.copies: dict[int, list[int]] = {}
        """By original, which comes first."""
        for tensor in self.order:
            if (source := self._copied_from(tensor)) is not None:
                self.copied[tensor] = source
            self.original[tensor] = tensor if source is None else self.original[source]
            self.copies.setdefault(self.original[tensor], []).append(tensor)
        self.observable = self.live.intersection(runner.observable)
        self._results = {self.original.get(port.index) for port in runner.outputs}

    def _all_readers(self, tensor: int) -> list[Node]:
        return [self.wiring.nodes[index] for index in self.wiring.consumers[tensor] if index in self._steps]

    def _copied_from(self, tensor: int) -> int | None:
        node = self.producer(tensor)
        if node is None or kind_of(node.op) not in _COPIES or not node.inputs:
            return None
        if len(node.outputs) > 1 and (kind_of(node.op), len(node.inputs)) != ("identityn", len(node.outputs)):
            return None
        source = node.inputs[node.outputs.index(tensor)]
        is_alike = holds_reals(self.tensors[source]) == holds_reals(self.tensors[tensor])
        return source if is_alike and source in self.original else None

    def producer(self, tensor: int) -> Node | None:
        index = None if tensor in self.fed else self.wiring.producer[tensor]
        return None if index is None else self.wiring.nodes[index]

    def kind(self, tensor: int) -> str:
        node = self.producer(tensor)
        return kind_of(node.op) if node else "input"

    def position(self, tensor: int) -> int:
        """Among its op's outputs."""
        node = self.producer(tensor)
        return node.outputs.index(tensor) if node else 0

    def operands(self, tensor: int) -> list[int]:
        """The originals that it is computed from."""
        node = self.producer(tensor)
        return [self.original[one] for one in node.inputs if one in self.original] if node else []

    def readers(self, original: int) -> list[Node]:
        """The ops that compute something from it, or from a copy."""
        nodes = (node for copy in self.copies[original] for node in self._all_readers(copy))
        return [node for node in nodes if node.outputs and node.outputs[0] in self.copies]

    def results_of(self, original: int) -> list[int]:
        return [tensor for node in self.readers(original) for tensor in node.outputs if tensor in self.copies]

    def handed_on(self, original: int) -> int:
        """The last copy that all its readers share. It may have been quantized once more."""
        tensor = original
        while len(readers := self._all_readers(tensor)) == 1:
            copies = [copy for copy in readers[0].outputs if self.copied.get(copy) == tensor]
            if not copies or copies[0] not in self.observable:
                break
            tensor = copies[0]
        return tensor

    def maker(self, tensor: int, paired: Container[int]) -> int:
        """Itself, or the unpaired original whose values it only puts in another order."""
        while self.kind(tensor) == "transpose" and self.operands(tensor)[0] not in paired:
            tensor = self.operands(tensor)[0]
        return tensor

    @cached_property
    def joined_parts(self) -> set[int]:
        """The tensors whose values go into an output as they are, side by side with others."""

        def moved_from(tensor: int) -> list[int]:
            node = self.producer(tensor)
            only_moves = node is not None and kind_of(node.op) in (*_COPIES, *_JOINS, "transpose")
            return [one for one in node.inputs if one in self.live] if node and only_moves else []

        moved = reach([port.index for port in self.runner.outputs], moved_from)
        joins = [tensor for tensor in moved if self.kind(tensor) in _JOINS]
        return reach([part for join in joins for part in moved_from(join)], moved_from)

    def span(self, original: int, paired: Container[int]) -> Span | None:
        """None if it is too long to make anything of."""
        starts, inner, pending = set(), set(), self.operands(original)
        while pending:
            if (tensor := pending.pop()) in paired:
                starts.add(tensor)
            elif tensor not in inner:
                inner.add(tensor)
                pending += self.operands(tensor)
                if len(inner) > _LARGEST_SPAN:
                    return None
        return Span(frozenset(starts), frozenset(inner), sum(self.kind(tensor) in WEIGHTED for tensor in inner))

    def after(self, original: int, paired: Container[int]) -> Iterator[int]:
        """The nearest originals that depend on it, as far as the first paired ones."""
        found = dict.fromkeys(self.results_of(original))
        queue = list(found)
        for tensor in queue:
            yield tensor
            if tensor not in paired and len(queue) < _LARGEST_SPAN:
                fresh = [result for result in dict.fromkeys(self.results_of(tensor)) if result not in found]
                found.update(dict.fromkeys(fresh))
                queue += fresh

    def folded_into(self, original: int) -> list[int]:
        """Scaled or shifted forms of its operand. A converter may fold those into weights, yet keep them for others."""

        def rescaled(tensor: int) -> list[int]:
            results = self.results_of(tensor)
            return [one for one in results if self.kind(one) in _FOLDED_INTO_WEIGHTS and len(self.operands(one)) == 1]

        operands = self.operands(original)
        if self.kind(original) not in WEIGHTED or len(operands) != 1:
            return []
        return sorted(reach(rescaled(operands[0]), rescaled))

    def fused_end(self, original: int, other: "Structure", partner: int) -> int:
        """Follows the bias, batch norm and activation that the other model has fused into the partner's op."""
        node = other.producer(partner)
        if node is None:
            return original
        apart = {other.kind(tensor) for tensor in other.results_of(partner) if len(other.operands(tensor)) == 1}
        is_quantized = grid_of(other.tensors[partner]) is not None
        folds = kind_of(node.op) in (*WEIGHTED, "fusedbatchnorm")
        while original not in self._results and len(readers := self.readers(original)) == 1:
            result = readers[0].outputs[0]
            kind = self.kind(result)
            is_clamp = (kind == "relu" and bool(node.activation or is_quantized)) or (
                kind.startswith("fakequant") and is_quantized
            )
            is_fused = is_clamp or (folds and kind in _FOLDED_INTO_WEIGHTS)
            if not is_fused or kind in apart or len(self.operands(result)) != 1:
                break
            original, folds = result, folds and not is_clamp
        return original
