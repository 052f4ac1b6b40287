"""What a reader must know to weigh a verdict."""

from collections.abc import Iterator, Sequence

from reportgen.core.ratios import share_text
from reportgen.core.record.verification import OutputCheck
from reportgen.core.text import some_of
from reportgen.execute.bench import Bench
from reportgen.execute.difference import distance
from reportgen.execute.layers.causes import range_text
from reportgen.execute.outputs import OutputMeter
from reportgen.execute.slots import port_label
from reportgen.execute.units import grid_of
from reportgen.settings import ModelSettings

_MUCH_CLIPPED = 0.25


def caveats(bench: Bench, meters: Sequence[OutputMeter], agrees: bool) -> Iterator[str]:
    yield from bench.choices.notes()
    if guessed := [pair for pair in bench.inputs if pair.basis == "values"]:
        pairs = some_of(f"{port_label(one)} with {port_label(other)}" for one, other, _ in guessed)
        yield f"Inputs of one shape were paired by trying each order: {pairs}."
    paired = {meter.pair.model.index for meter in meters}
    if further := [port_label(port) for port in bench.model.outputs if port.index not in paired]:
        yield f"The reference has no counterpart of these outputs, so they were not checked: {some_of(further)}."
    measured = [meter for meter in meters if meter.kind != "exact" and not meter.is_setting]
    if silent := [port_label(meter.pair.model) for meter in measured if not meter.difference.signal]:
        yield f"The reference gives nothing but zeros for {some_of(silent)}, so these samples show little."
    of_classes = [meter for meter in meters if meter.kind in ("probabilities", "scores")]
    if bench.samples.kind != "random" and of_classes and all(meter.variation.is_flat() for meter in of_classes):
        yield (
            "The reference gives all but the same scores for every sample, so these show little. "
            "They may be of one class, or on another scale than it expects."
        )
    yield from _clipped_by_both(bench)
    if not agrees and not _is_repeatable(bench):
        yield "A model gives different outputs for the same sample. It may still be in training mode."


def _clipped_by_both(bench: Bench) -> Iterator[str]:
    """Two quantized models agree on samples in the wrong units, since they clip them alike."""
    for slot, column in zip(bench.slots, bench.samples.columns, strict=True):
        if grid := grid_of(slot.ports[0]):
            values = column[bench.rows(0)].astype(float)
            if (share := float((abs(grid.nearest(values) - values) > grid.step).mean())) > _MUCH_CLIPPED:
                yield (
                    f"The reference takes {range_text(grid.low, grid.high)} at {slot.name}, which clips "
                    f"{share_text(share)} of the first sample. Samples must be in real units, even as integers."
                )


def unused_settings(bench: Bench, checks: Sequence[OutputCheck], stated: ModelSettings) -> Iterator[str]:
    if bench.samples.kind != "pictures" and (stated.mean is not None or stated.std is not None):
        yield "The mean and std were not used: they apply only to a folder of pictures."
    if stated.min_agreement is not None and all(check.agreement is None for check in checks):
        yield "The least agreement was not used, since no output holds classes."


def _is_repeatable(bench: Bench) -> bool:
    sides = zip(bench.outputs(0), bench.outputs(0), strict=True)
    return all(distance(first[index], second[index]) < 1e-9 for first, second in sides for index in first)
