"""Put biases, activations, reshapes and the like with the layer that they belong to."""

from collections.abc import Sequence

from reportgen.architecture.roles import meaning_of
from reportgen.architecture.units import Level, Unit, combine, named_by_ops, regroup


def merge_trimmings(units: list[Unit]) -> list[Unit]:
    units = _merge_backward(_complete_norms(units))
    return _merge_forward(units) if any(unit.is_minor for unit in units) else units


def _complete_norms(units: list[Unit]) -> list[Unit]:
    """A layer norm may be written as two pieces: subtract the mean, then scale as an RMS norm does."""
    merged: list[Unit] = []
    for unit in units:
        if merged and unit.role == "norm" and merged[-1].role == "centring" and unit.sources == merged[-1].exits:
            unit = combine([merged.pop(), unit], "layer", unit)
            unit.label = "Layer norm" if unit.label == "RMS norm" else "Normalization"
        merged.append(unit)
    return merged


def _merge_backward(units: list[Unit]) -> list[Unit]:
    level = Level(units)
    # Padding and reshaping prepare the next layer's input, and would hide the shape of this one's output.
    prepares = [False] * len(units)
    for index in reversed(range(len(units))):
        if units[index].role in ("move", "centring") and (consumer := level.only_consumer(index)) is not None:
            prepares[index] = prepares[consumer] or not units[consumer].is_minor or units[consumer].role == "copy"
    group_of = list(range(len(units)))
    for index, unit in enumerate(units):
        if unit.is_minor and not prepares[index] and len(unit.sources) == len(level.sources[index]) == 1:
            source = level.sources[index][0]
            if level.only_consumer(source) == index:
                group_of[index] = group_of[source]
    return [_with_trimmings(group, group[0]) for group in regroup(units, group_of)]


def _merge_forward(units: list[Unit]) -> list[Unit]:
    level = Level(units)
    group_of = list(range(len(units)))
    for index in reversed(range(len(units))):
        if units[index].is_minor and (consumer := level.only_consumer(index)) is not None:
            group_of[index] = group_of[consumer]
    return [_with_trimmings(group, group[-1]) for group in regroup(units, group_of)]


def _with_trimmings(group: list[Unit], main: Unit) -> Unit:
    if len(group) == 1:
        return main
    merged = combine(group, "layer", main)
    if main.is_minor:
        merged.parts = [part for unit in group for part in _pieces(unit)]
        return named_by_ops(merged)
    if main.form == "layer":
        merged.parts = [part for unit in group for part in _pieces(unit)]
        merged.detail = main.detail
        return merged
    return main.covering(merged)


def _pieces(unit: Unit) -> Sequence[Unit]:
    return unit.parts if unit.form == "layer" and unit.parts else [unit]


def trimmings(unit: Unit) -> str:
    """The norms and activations around a layer, such as "batch norm, ReLU6"."""
    if unit.form != "layer" or unit.is_minor:
        return ""
    titles = []
    for piece in _pieces(unit):
        if piece.role in ("batch norm", "activation"):
            titles.append(piece.label)
        elif fused := piece.core.placed.node.activation:
            titles.append(meaning_of(fused).title)
    return ", ".join(dict.fromkeys(titles))
