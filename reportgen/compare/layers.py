"""Align two graphs by their structure, never by names, and say which layers differ."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from reportgen.compare.alignment import align_in_tiers, match_in_any_order
from reportgen.compare.outline import INPUTS, Feeder, Layers
from reportgen.core.model import Graph, Node
from reportgen.core.record.changes import LayerChange
from reportgen.core.text import value_text

# These hold names, or follow from types that are compared anyway.
_IGNORED_OPTIONS = frozenset(
    {"T", "dtype", "shared_name", "container", "frame_name", "digest", "config_proto", "debug_name"}
)
_NOTHING = Graph("", [], [], [], [])


@dataclass
class LayerDiff:
    changes: list[LayerChange] = field(default_factory=list)
    new_weights: int = 0
    is_partial: bool = False


def compare_layers(old_graphs: Sequence[Graph], new_graphs: Sequence[Graph], is_partial: bool) -> LayerDiff:
    """With `is_partial`, one side may lack options and the values of variables, so their absence means nothing."""
    diff = LayerDiff(is_partial=is_partial)
    for before, after in _pair_graphs(old_graphs, new_graphs):
        old = _NOTHING if before is None else old_graphs[before]
        new = _NOTHING if after is None else new_graphs[after]
        # Two releases of reportgen differ on which nodes are the model, and on its outputs.
        sides = (Layers(old, beside=new), Layers(new, beside=old)) if is_partial else (Layers(old), Layers(new))
        _compare(*sides, before or 0, after or 0, diff)
    return diff


def _pair_graphs(old: Sequence[Graph], new: Sequence[Graph]) -> list[tuple[int | None, int | None]]:
    """Not by name, since functions' names carry arbitrary numbers."""
    earlier, later = ([at for at, graph in enumerate(graphs) if at and graph.used] for graphs in (old, new))
    old_ops = [tuple(node.op for node in old[at].nodes) for at in earlier]
    new_ops = [tuple(node.op for node in new[at].nodes) for at in later]
    pairs = {earlier[a]: later[b] for a, b in match_in_any_order(old_ops, new_ops)}
    added = sorted(set(later).difference(pairs.values()))
    return [(0, 0), *((at, pairs.get(at)) for at in earlier), *((None, at) for at in added)]


def _pair_layers(old: Layers, new: Layers) -> dict[int, int]:
    """Equal weights anchor the alignment, then equal shapes. In the gaps that are left, the same op is enough."""

    def keys(side: Layers, compares_shapes: bool) -> list[list[Hashable]]:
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


def _compare(old: Layers, new: Layers, old_index: int, new_index: int, diff: LayerDiff) -> None:
    pairs = _pair_layers(old, new) | {INPUTS: INPUTS}
    origins = {after: before for before, after in pairs.items()}
    for at in old.visible:
        if at not in pairs:
            diff.changes.append(LayerChange("removed", old_index, at, old.nodes[at].op, old.nodes[at].name, ""))
    for at in new.visible:
        node = new.nodes[at]
        if (before := origins.get(at)) is None:
            diff.changes.append(LayerChange("added", new_index, at, node.op, node.name, ""))
            continue
        details = _differences(_facts(old, before), _facts(new, at))
        details += _options(old.nodes[before], node, diff.is_partial)
        if _is_rewired(old.feeders(before), new.feeders(at), pairs, origins):
            details.append("other inputs")
        if not details and _has_hidden_change(old.nodes[before], node, diff.is_partial):
            details.append("a setting that is not shown")
        if details:
            diff.changes.append(LayerChange("changed", new_index, at, node.op, node.name, "; ".join(details)))
        elif _learned(old, before, diff.is_partial) != _learned(new, at, diff.is_partial):
            diff.new_weights += 1


def _is_rewired(old: list[Feeder], new: list[Feeder], pairs: dict[int, int], origins: dict[int, int]) -> bool:
    """An added or removed neighbour is reported as that, not as new wiring."""
    if any(feeder.node not in pairs for feeder in old) or any(feeder.node not in origins for feeder in new):
        return False
    return [feeder._replace(node=pairs[feeder.node]) for feeder in old] != new


def _has_hidden_change(old: Node, new: Node, is_partial: bool) -> bool:
    was, now = old.options.get("digest"), new.options.get("digest")
    return was != now and not (is_partial and None in (was, now))


def _learned(layers: Layers, index: int, is_partial: bool) -> object:
    """What retraining changes: values and calibration."""
    tensors = (*layers.stored(index), *(layers.tensors[at] for at in layers.nodes[index].outputs))
    # A variable also passes through calls, and counts only at the layer that uses it.
    with_variables = layers.nodes[index].parameters and not is_partial
    compared = (tensor for tensor in tensors if with_variables or tensor.kind != "variable")
    numbers = (tensor for tensor in compared if tensor.dtype != "string")
    return [(tensor.weights and tensor.weights.digest, layers.calibration(tensor)) for tensor in numbers]


def _facts(layers: Layers, index: int) -> dict[str, str]:
    node, stored = layers.nodes[index], layers.stored(index)
    settings = (tensor.value for tensor in stored if tensor.value is not None and "int" in tensor.dtype)
    return {
        "type": ", ".join(dict.fromkeys(layers.tensors[at].dtype for at in node.outputs)),
        "weights": next((tensor.dtype for tensor in stored if tensor.value is None and node.parameters), ""),
        "shape": layers.output_shapes(index),
        "operands": layers.operand_shapes(index),
        "settings": " ".join(map(value_text, settings)),
        "activation": node.activation or "",
    }


def _differences(was: dict[str, str], now: dict[str, str]) -> list[str]:
    # Which of its constants are weights is a judgement, and the operands tell whether it has any.
    names = (name for name in was if name != "weights" or (was[name] and now[name]))
    return [f"{name} {was[name] or 'none'} → {now[name] or 'none'}" for name in names if was[name] != now[name]]


def _options(old: Node, new: Node, is_partial: bool) -> Iterator[str]:
    for name in {**old.options, **new.options} if not old.calls else ():
        was, now = old.options.get(name), new.options.get(name)
        # These come with a new type, and say nothing more.
        is_noise = name in _IGNORED_OPTIONS or "quantize" in name or "int16" in name
        if was != now and not is_noise and not (is_partial and None in (was, now)):
            before, after = ("none" if value is None else value_text(value) for value in (was, now))
            yield f"{name} {before} → {after}"
