"""Whether an output agrees: the thresholds, and what falls short of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.core.ratios import db_text, share_text, worst_first
from reportgen.core.record.verification import OutputCheck
from reportgen.core.text import plural, some_of
from reportgen.execute.choices import Choices
from reportgen.execute.difference import RUINED_DB
from reportgen.execute.layers.tracing import Trace
from reportgen.execute.outputs import OutputMeter
from reportgen.execute.units import grid_of
from reportgen.execute.variation import is_drowned
from reportgen.formats.runner import Runner

FLOAT_MIN_DB = 30.0
QUANTIZED_MIN_DB = {"probabilities": 10.0, "scores": 15.0, "values": 18.0}
MIN_AGREEMENT = 0.9
LARGEST_ACCURACY_LOSS = 0.03
_DEVIATIONS_BEYOND_CHANCE = 2
_ERROR_DIGITS = 4
_ORDER_MAY_BE_THE_CAUSE = (
    "Order may be the cause: it follows an op that chooses among values, where the reference could not go on from "
    "the model's choice. A sound model may differ too."
)


@dataclass(frozen=True)
class Thresholds:
    min_sqnr: float | None
    min_agreement: float | None
    is_quantized: bool
    has_real_samples: bool

    def sqnr_for(self, meter: OutputMeter) -> float | None:
        if meter.kind == "exact":
            return None
        if self.min_sqnr is not None:
            return self.min_sqnr
        is_rounded = self.is_quantized and not meter.is_setting
        return QUANTIZED_MIN_DB[meter.kind] if is_rounded else FLOAT_MIN_DB

    @property
    def are_default(self) -> bool:
        return self.min_sqnr is None and self.min_agreement is None


def is_quantized(runner: Runner) -> bool:
    return any(tensor.quantization or tensor.dtype.startswith("q") for tensor in runner.graph.tensors)


def judge(meter: OutputMeter, thresholds: Thresholds, choices: Choices) -> OutputCheck:
    reference, model, basis = meter.pair
    sqnr_db = meter.difference.sqnr_db if meter.values and not meter.misshapen_rounds else None
    check = OutputCheck(
        name=model.name,
        key=model.key,
        reference_name=reference.key or reference.name,
        paired_by=basis,
        kind=meter.kind,
        agrees=False,
        sqnr_db=sqnr_db,
        max_error=None if sqnr_db is None else float(f"{meter.largest_error:.{_ERROR_DIGITS}g}"),
        reference_is_finite=not meter.difference.undefined_expected,
        min_sqnr_db=thresholds.sqnr_for(meter),
    )
    if meter.decisions:
        check.agreement = (meter.decisions - meter.changed) / meter.decisions
        check.min_agreement = MIN_AGREEMENT if thresholds.min_agreement is None else thresholds.min_agreement
    if meter.labelled:
        check.accuracy, check.reference_accuracy = meter.right / meter.labelled, meter.reference_right / meter.labelled
    check.shortfalls = list(_unmeasurable(meter)) or list(_shortfalls(check, meter, thresholds))
    check.agrees = not check.shortfalls
    if (
        not check.agrees
        and meter.difference.sqnr_db is not None
        and choices.may_be_reordered(reference.index, model.index)
    ):
        check.may_be_order = True
        check.shortfalls.append(_ORDER_MAY_BE_THE_CAUSE)
    return check


def hidden_faults(trace: Trace, thresholds: Thresholds) -> list[str]:
    """Given noise, or an input that is rounded to nothing, a classifier gives one answer whatever is wrong with it."""
    causes = {
        suspect.cause
        for suspect in trace.suspects
        if thresholds.are_default and worst_first(suspect.added_db) < RUINED_DB
    }
    if thresholds.has_real_samples and "input-range" in causes:
        return ["The outputs are close, but most of each sample is lost at the input."]
    if thresholds.are_default and trace.loses_a_part:
        return ["The outputs are close as a whole, but a part with small values is rounded away."]
    if not thresholds.has_real_samples and causes & {"weights", "bias"}:
        return ["The outputs are close on random samples, but a layer computes something else."]
    return []


def _unmeasurable(meter: OutputMeter) -> Iterator[str]:
    if meter.misshapen_rounds:
        yield f"Its shape differs from the reference's in {plural(meter.misshapen_rounds, 'run')}."
    if meter.difference.undefined_actual:
        yield "It holds NaN or infinity where the reference does not."
    if meter.difference.undefined_expected:
        yield "The reference gives NaN or infinity, so there is nothing to agree with."


def _shortfalls(check: OutputCheck, meter: OutputMeter, thresholds: Thresholds) -> Iterator[str]:
    if check.sqnr_db is not None and check.min_sqnr_db is not None and check.sqnr_db < check.min_sqnr_db:
        yield f"Its signal-to-noise ratio is {db_text(check.sqnr_db)}, under {check.min_sqnr_db:g} dB."
    elif thresholds.are_default and thresholds.has_real_samples and meter.kind != "exact":
        yield from _lost_differences(meter)
    if check.agreement is not None and check.min_agreement is not None:
        is_default = thresholds.min_agreement is None
        if _changes_too_often(meter) if is_default else check.agreement < check.min_agreement:
            what = "Its values equal" if meter.kind == "exact" else "Its top class is"
            yield (
                f"{what} the reference's in {share_text(check.agreement)} of cases, "
                f"under {share_text(check.min_agreement)}."
            )
    if thresholds.are_default and _loses_accuracy(meter):
        before, after = (share_text(right / meter.labelled) for right in (meter.reference_right, meter.right))
        yield f"Its accuracy falls from {before} to {after}."


def _changes_too_often(meter: OutputMeter) -> bool:
    """Near ties do not count, and few samples get one standard deviation's benefit of the doubt."""
    allowed = (1 - MIN_AGREEMENT) * meter.decisions
    return meter.clearly_changed > allowed + math.sqrt(allowed * MIN_AGREEMENT)


def _lost_differences(meter: OutputMeter) -> Iterator[str]:
    """A large mean flatters the ratio: an output stuck at 100 is 40 dB from one that moves between 99 and 101."""
    difference, grid = meter.difference, grid_of(meter.pair.reference)
    if is_drowned(difference.signal, meter.spread, difference.noise, meter.values * meter.step**2):
        yield "Its error is about as large as the differences between the reference's values."
    elif meter.kind == "probabilities":
        return  # where all samples are of one class, these hardly differ
    elif meter.variation.is_lost(meter.step):
        yield "Its error is about as large as the differences between samples."
    elif lost := meter.variation.lost_positions(grid.step if grid else 0):
        yield (
            f"At index {some_of(map(str, lost))}, its error is about as large as the differences between samples. "
            "Values that differ much in scale need outputs of their own, or scaling alike."
        )


def _loses_accuracy(meter: OutputMeter) -> bool:
    net_loss = meter.reference_right - meter.right
    gained = meter.lost - net_loss
    is_beyond_chance = net_loss > _DEVIATIONS_BEYOND_CHANCE * math.sqrt(meter.lost + gained)
    return is_beyond_chance and net_loss > LARGEST_ACCURACY_LOSS * meter.labelled
