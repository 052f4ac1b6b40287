"""Align two graphs by their structure, never by names, and say which layers differ."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from reportgen.compare.alignment import align_in_tiers, match_in_any_order
from reportgen.core.model import OMITTED, Graph, Node, Tensor
from reportgen.core.record.changes import LayerChange
from reportgen.core.text import compact_shape, value_text
from reportgen.core.topology import Wiring, postorder, reach

# These hold names, or follow from types that are compared anyway.
_IGNORED_OPTIONS = frozenset(
    {"T", "dtype", "shared_name", "container", "frame_name", "digest", "config_proto", "debug_name"}
)
_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE", "Identity")
_INPUTS = -1


@dataclass
class LayerDiff:
    changes: list[LayerChange] = field(default_factory=list)
    new_weights: int = 0
    is_partial: bool = False


class _Layers(Wiring):
    """A graph's unfolded nodes, in an order that depends only on its edges."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        data = (index for index in graph.inputs if graph.tensors[index].storage is None)
        self._input_positions = {index: position for position, index in enumerate(data)}
        ends = sorted(graph.outputs, key=lambda index: compact_shape(self.tensors[index].shape))
        order = postorder([*self.producers_of(ends), *range(len(self.nodes))], self.parents.__getitem__)
        self.visible = [
            index for index in order if self.nodes[index].folded_into is None and self.nodes[index].part == "model"
        ]

    def is_folded(self, index: int) -> bool:
        return self.nodes[index].folded_into is not None

    def stored(self, index: int) -> list[Tensor]:
        """The constants and variables that the node uses, directly or through folded nodes."""
        chain = reach([index], lambda at: filter(self.is_folded, self.parents[at])) if self.parents[index] else {index}
        order = (
            postorder([index], lambda at: (parent for parent in self.parents[at] if parent in chain))
            if len(chain) > 1
            else chain
        )
        tensors = (self.tensors[tensor] for at in order for tensor in self.nodes[at].inputs if tensor != OMITTED)
        return [tensor for tensor in tensors if tensor.storage is not None]

    def output_shapes(self, index: int) -> str:
        return ", ".join(compact_shape(self.tensors[tensor].shape) for tensor in self.nodes[index].outputs)

    def operand_shapes(self, index: int) -> str:
        fixed = (at for at in self.nodes[index].inputs if at != OMITTED)
        return ", ".join(
            compact_shape(self.tensors[at].shape)
            for at in fixed
            if self.tensors[at].storage is not None
            or ((made_by := self.producer[at]) is not None and self.is_folded(made_by))
        )

    def feeders(self, index: int) -> list[tuple[int, int, int]]:
        """Each operand that a layer or an input feeds, seen through mere conversions: its position, node and port.

        An input that no node produces counts as a port of the node `_INPUTS`.
        """
        found = []
        for position, tensor in enumerate(self.nodes[index].inputs):
            parent = None if tensor == OMITTED else self.producer[tensor]
            for _ in range(4):
                if parent is not None and self.nodes[parent].op in _CONVERSIONS and self.nodes[parent].inputs:
                    tensor = self.nodes[parent].inputs[0]
                    parent = self.producer[tensor]
            if parent is not None and not self.is_folded(parent):
                found.append((position, parent, self.nodes[parent].outputs.index(tensor)))
            elif parent is None and tensor in self._input_positions:
                found.append((position, _INPUTS, self._input_positions[tensor]))
        return found


def compare_layers(old_graphs: Sequence[Graph], new_graphs: Sequence[Graph], is_partial: bool) -> LayerDiff:
    """With `is_partial`, one side may lack options and the values of variables, so their absence means nothing."""
    diff = LayerDiff(is_partial=is_partial)
    old_used, new_used = ([at for at, graph in enumerate(graphs) if graph.used] for graphs in (old_graphs, new_graphs))
    outlines = [
        [tuple(node.op for node in graphs[at].nodes) for at in used[1:]]
        for graphs, used in ((old_graphs, old_used), (new_graphs, new_used))
    ]
    # Not by name, since functions' names carry arbitrary numbers.
    pairs = {0: 0} | {old_used[1:][a]: new_used[1:][b] for a, b in match_in_any_order(*outlines)}
    nothing = Graph("", [], [], [], [])
    for at in old_used:
        other = pairs.get(at)
        _compare(
            _Layers(old_graphs[at]), _Layers(nothing if other is None else new_graphs[other]), at, other or 0, diff
        )
    for at in sorted(set(new_used).difference(pairs.values())):
        _compare(_Layers(nothing), _Layers(new_graphs[at]), 0, at, diff)
    return diff


def _pair_layers(old: _Layers, new: _Layers) -> dict[int, int]:
    """Equal weights anchor the alignment, then equal shapes. In the gaps that are left, the same op is enough."""

    def keys(side: _Layers, compares_shapes: bool) -> list[list[Hashable]]:
        rows: list[list[Hashable]] = []
        for at in side.visible:
            op, operands = side.nodes[at].op, side.operand_shapes(at)
            digests = tuple(tensor.weights.digest for tensor in side.stored(at) if tensor.weights)
            by_weights = (op, operands, digests) if side.nodes[at].parameters and digests else None
            by_shapes = (op, operands, side.output_shapes(at)) if compares_shapes else None
            rows.append([by_weights, by_shapes, (op, operands), op])
        return rows

    # With another input size, equal shapes are a coincidence.
    sizes = [[side.tensors[at].shape for at in side.graph.inputs] for side in (old, new)]
    aligned = align_in_tiers(keys(old, sizes[0] == sizes[1]), keys(new, sizes[0] == sizes[1]))
    return {old.visible[a]: new.visible[b] for a, b in aligned}


def _compare(old: _Layers, new: _Layers, old_index: int, new_index: int, diff: LayerDiff) -> None:
    pairs = _pair_layers(old, new) | {_INPUTS: _INPUTS}
    origins = {after: before for before, after in pairs.items()}
    for at in old.visible:
        if at not in pairs:
            diff.changes.append(LayerChange("removed", old_index, at, old.nodes[at].op, old.nodes[at].name, ""))
    for at in new.visible:
        node = new.nodes[at]
        if (before := origins.get(at)) is None:
            diff.changes.append(LayerChange("added", new_index, at, node.op, node.name, ""))
            continue
        stored = old.stored(before), new.stored(at)
        details = [*_differences(old, before, new, at, stored), *_options(old.nodes[before], node, diff.is_partial)]
        fed = [(position, pairs.get(parent), port) for position, parent, port in old.feeders(before)], new.feeders(at)
        # An added or removed neighbour is reported as that, not as new wiring.
        is_known = all(feeder[1] is not None for feeder in fed[0]) and all(feeder[1] in origins for feeder in fed[1])
        if is_known and fed[0] != fed[1]:
            details.append("other inputs")
        digests = old.nodes[before].options.get("digest"), node.options.get("digest")
        is_hidden_change = digests[0] != digests[1] and not (diff.is_partial and None in digests)
        if is_hidden_change and not details:
            details.append("a setting that is not shown")
        if details:
            diff.changes.append(LayerChange("changed", new_index, at, node.op, node.name, "; ".join(details)))
        learned = _learned(old, before, stored[0], diff.is_partial), _learned(new, at, stored[1], diff.is_partial)
        if not details and learned[0] != learned[1]:
            diff.new_weights += 1


def _learned(layers: _Layers, index: int, stored: list[Tensor], is_partial: bool) -> object:
    """What retraining changes: values and calibration."""
    tensors = (*stored, *(layers.tensors[at] for at in layers.nodes[index].outputs))
    # A variable also passes through calls, and counts only at the layer that uses it.
    with_variables = layers.nodes[index].parameters and not is_partial
    compared = (tensor for tensor in tensors if with_variables or tensor.kind != "variable")
    return [(tensor.weights and tensor.weights.digest, tensor.quantization) for tensor in compared]


def _differences(
    old: _Layers, before: int, new: _Layers, after: int, stored: tuple[list[Tensor], list[Tensor]]
) -> Iterator[str]:
    def facts(layers: _Layers, index: int, tensors: list[Tensor]) -> dict[str, str]:
        node: Node = layers.nodes[index]
        return {
            "type": ", ".join(dict.fromkeys(layers.tensors[at].dtype for at in node.outputs)),
            "weights": next((tensor.dtype for tensor in tensors if tensor.value is None and node.parameters), ""),
            "shape": layers.output_shapes(index),
            "operands": layers.operand_shapes(index),
            "settings": " ".join(
                value_text(tensor.value) for tensor in tensors if tensor.value is not None and "int" in tensor.dtype
            ),
            "activation": node.activation or "",
        }

    was, now = facts(old, before, stored[0]), facts(new, after, stored[1])
    for name in was:
        if was[name] != now[name]:
            yield f"{name} {was[name] or 'none'} → {now[name] or 'none'}"


def _options(old: Node, new: Node, is_partial: bool) -> Iterator[str]:
    for name in {**old.options, **new.options} if not old.calls else ():
        was, now = old.options.get(name), new.options.get(name)
        # These come with a new type, and say nothing more.
        is_noise = name in _IGNORED_OPTIONS or "quantize" in name or "int16" in name
        if was != now and not is_noise and not (is_partial and None in (was, now)):
            before, after = ("none" if value is None else value_text(value) for value in (was, now))
            yield f"{name} {before} → {after}"
