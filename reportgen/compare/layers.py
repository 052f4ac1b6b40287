"""Align two graphs by their structure, never by names, and say which layers differ."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from reportgen.core.model import OMITTED, Graph, Node, Tensor
from reportgen.core.record.changes import LayerChange
from reportgen.core.text import compact_shape, value_text
from reportgen.core.topology import Wiring, postorder, reach

# SequenceMatcher is quadratic at best, so long runs are matched a window at a time.
_WINDOW = 400
# These hold names, or follow from types that are compared anyway.
_IGNORED_OPTIONS = frozenset({"T", "dtype", "shared_name", "container", "frame_name", "digest", "config_proto"})
_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE", "Identity")


@dataclass
class LayerDiff:
    changes: list[LayerChange] = field(default_factory=list)
    new_weights: int = 0


class _Layers(Wiring):
    """A graph's unfolded nodes, in an order that depends only on its edges."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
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

    def feeders(self, index: int) -> list[int]:
        """The layers that feed it, seen through mere conversions."""
        found = []
        for parent in self.parents[index]:
            for _ in range(4):
                if self.nodes[parent].op in _CONVERSIONS and self.parents[parent]:
                    parent = self.parents[parent][0]
            found.append(parent)
        return [parent for parent in found if not self.is_folded(parent)]


def compare_layers(old_graphs: Sequence[Graph], new_graphs: Sequence[Graph]) -> LayerDiff:
    diff = LayerDiff()
    old_used, new_used = ([at for at, graph in enumerate(graphs) if graph.used] for graphs in (old_graphs, new_graphs))
    outlines = [
        [tuple(node.op for node in graphs[at].nodes) for at in used[1:]]
        for graphs, used in ((old_graphs, old_used), (new_graphs, new_used))
    ]
    pairs = {0: 0} | {old_used[1:][a]: new_used[1:][b] for a, b in _match_graphs(*outlines)}
    nothing = Graph("", [], [], [], [])
    for at in old_used:
        other = pairs.get(at)
        _compare(
            _Layers(old_graphs[at]), _Layers(nothing if other is None else new_graphs[other]), at, other or 0, diff
        )
    for at in sorted(set(new_used).difference(pairs.values())):
        _compare(_Layers(nothing), _Layers(new_graphs[at]), 0, at, diff)
    return diff


def _match_graphs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Those with the same ops first, since function names carry arbitrary numbers. The rest pair off in order."""
    free: dict[Hashable, list[int]] = {}
    for at, outline in reversed(list(enumerate(new))):
        free.setdefault(outline, []).append(at)
    pairs = {at: free[outline].pop() for at, outline in enumerate(old) if free.get(outline)}
    rest = sorted(at for left in free.values() for at in left)
    return [*pairs.items(), *zip((at for at in range(len(old)) if at not in pairs), rest, strict=False)]


def _align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Positions of equal items, in order."""
    pairs: list[tuple[int, int]] = []
    a = b = 0
    while a < len(old) and b < len(new):
        if old[a] == new[b]:
            pairs.append((a, b))
            a, b = a + 1, b + 1
            continue
        matcher = SequenceMatcher(None, old[a : a + _WINDOW], new[b : b + _WINDOW], autojunk=False)
        found = [
            (a + block.a + at, b + block.b + at) for block in matcher.get_matching_blocks() for at in range(block.size)
        ]
        pairs += found
        if a + _WINDOW >= len(old) and b + _WINDOW >= len(new):
            break
        a, b = (found[-1][0] + 1, found[-1][1] + 1) if found else (a + _WINDOW, b + _WINDOW)
    return pairs


def _pair_layers(old: _Layers, new: _Layers) -> dict[int, int]:
    """Equal layers anchor the alignment. In the gaps between them, the same op is enough."""
    keys = [
        [(side.nodes[at].op, side.output_shapes(at), side.operand_shapes(at)) for at in side.visible]
        for side in (old, new)
    ]
    pairs: dict[int, int] = {}
    a = b = 0
    for next_a, next_b in (*_align(*keys), (len(old.visible), len(new.visible))):
        if a < next_a and b < next_b:
            gap = _align([key[0] for key in keys[0][a:next_a]], [key[0] for key in keys[1][b:next_b]])
            pairs |= {old.visible[a + x]: new.visible[b + y] for x, y in gap}
        if next_a < len(old.visible):
            pairs[old.visible[next_a]] = new.visible[next_b]
        a, b = next_a + 1, next_b + 1
    return pairs


def _compare(old: _Layers, new: _Layers, old_index: int, new_index: int, diff: LayerDiff) -> None:
    pairs = _pair_layers(old, new)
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
        details = list(_differences(old, before, new, at, stored))
        feeders = [pairs.get(parent) for parent in old.feeders(before)], new.feeders(at)
        # An added or removed neighbour is reported as that, not as new wiring.
        if feeders[0] != feeders[1] and None not in feeders[0] and all(parent in origins for parent in feeders[1]):
            details.append("other inputs")
        if details:
            diff.changes.append(LayerChange("changed", new_index, at, node.op, node.name, "; ".join(details)))
        elif _learned(old, before, stored[0]) != _learned(new, at, stored[1]):
            diff.new_weights += 1


def _learned(layers: _Layers, index: int, stored: list[Tensor]) -> object:
    """What retraining changes: values and calibration."""
    node = layers.nodes[index]
    tensors = (*stored, *(layers.tensors[at] for at in node.outputs))
    return node.options.get("digest"), [
        (tensor.weights and tensor.weights.digest, tensor.quantization) for tensor in tensors
    ]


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
    retyped = (was["type"], was["weights"]) != (now["type"], now["weights"])
    for name in was:
        if was[name] != now[name]:
            yield f"{name} {was[name] or 'none'} → {now[name] or 'none'}"
    old_node, new_node = old.nodes[before], new.nodes[after]
    # Options that only one converter writes, or that come with the new type, say nothing more.
    for name, value in old_node.options.items():
        other = new_node.options.get(name, value)
        is_noise = name in _IGNORED_OPTIONS or old_node.calls or (retyped and ("quantize" in name or "int16" in name))
        if other != value and not is_noise:
            yield f"{name} {value_text(value)} → {value_text(other)}"
