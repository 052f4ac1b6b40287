"""Does a model give the answers of its reference?"""

from pathlib import Path

from reportgen.core.record.report import SCHEMA_VERSION
from reportgen.core.record.verification import Verification
from reportgen.core.text import path_text
from reportgen.execute.bench import Bench
from reportgen.execute.caveats import caveats, unused_settings
from reportgen.execute.difference import distance
from reportgen.execute.labels import open_labels
from reportgen.execute.layers.tracing import Trace, trace_error
from reportgen.execute.models import open_both
from reportgen.execute.outputs import OutputMeter, labelled_meter, make_meters
from reportgen.execute.ports import PortPair, input_orders, pair_outputs
from reportgen.execute.progress import Tell, tell_no_one
from reportgen.execute.setting_up import open_bench
from reportgen.execute.verdict import Thresholds, hidden_faults, is_quantized, judge
from reportgen.formats.refusal import Refusal
from reportgen.formats.runner import Array, Runner
from reportgen.settings import ModelSettings


def verify_models(
    reference_path: Path,
    model_path: Path,
    stated: ModelSettings,
    of_reference: ModelSettings,
    *,
    by_layer: bool = True,
    tell: Tell = tell_no_one,
) -> Verification:
    """In this process. `stated` gives the samples, labels and thresholds, and `of_reference` a graph's ends."""
    with open_both(reference_path, model_path, of_reference, stated) as (reference, model, notes):
        inputs = _best_order(reference, model, stated, tell)
        with open_bench(reference, model, inputs, stated, tell) as bench:
            meters, noises = _measure_outputs(bench, stated, tell)
            is_coarse = is_quantized(reference) or is_quantized(model)
            thresholds = Thresholds(stated.min_sqnr, stated.min_agreement, is_coarse, bench.samples.kind != "random")
            checks = [judge(meter, thresholds, bench.choices) for meter in meters]
            agrees = all(check.agrees for check in checks)
            pairs = [meter.pair for meter in meters]
            trace = trace_error(bench, pairs, checks, noises, tell) if by_layer else Trace()
            shortfalls = hidden_faults(trace, thresholds) if agrees else []
            return Verification(
                schema_version=SCHEMA_VERSION,
                agrees=agrees and not shortfalls,
                reference=_public_name(reference_path),
                model=_public_name(model_path),
                signature=model.signature.key if model.signature else None,
                sample_kind=bench.samples.kind,
                samples=bench.samples.count,
                layer_samples=trace.samples,
                fitted_to_model=bench.samples.are_fitted_to_model,
                outputs=checks,
                shortfalls=shortfalls,
                layers=trace.layers,
                suspects=trace.suspects,
                notes=[
                    *bench.samples.notes,
                    *notes,
                    *caveats(bench, meters, agrees),
                    *unused_settings(bench, checks, stated),
                    *trace.notes,
                ],
            )


def _public_name(path: Path) -> str:
    return path_text(path.resolve().name if path.is_dir() else path.name)


def _best_order(reference: Runner, model: Runner, stated: ModelSettings, tell: Tell) -> list[PortPair]:
    """Where nothing else tells inputs apart, the pairing under which the outputs are closest."""

    def gap(inputs: list[PortPair]) -> float:
        tell("Pairing the inputs")
        with open_bench(reference, model, inputs, stated, tell) as bench:
            try:
                expected, actual = bench.outputs(0)
            except Refusal:
                return float("inf")
            pairs = _paired(bench, expected, actual)
        return sum(distance(expected[one.index], actual[other.index]) for one, other, _ in pairs)

    orders = input_orders(reference, model)
    return orders[0] if len(orders) == 1 else min(orders, key=gap)


def _paired(bench: Bench, expected: dict[int, Array], actual: dict[int, Array]) -> list[PortPair]:
    choices = bench.choices
    return pair_outputs(bench.reference, bench.model, expected, actual, choices.operands, choices.may_be_reordered)


def _measure_outputs(bench: Bench, stated: ModelSettings, tell: Tell) -> tuple[list[OutputMeter], list[float]]:
    """Also gives the noise of each round."""
    expected, actual = bench.outputs(0)
    pairs = _paired(bench, expected, actual)
    count = len(bench.rows(0))
    wants_classes = stated.labels is not None or stated.min_agreement is not None
    meters = make_meters(pairs, expected, count, wants_classes, bench.choices)
    noises = []
    with open_labels(stated.labels, bench.samples, bench.class_names) as labels:
        labelled = None if labels is None else labelled_meter(meters, expected, count)
        for number in range(bench.rounds):
            if number:
                expected, actual = bench.outputs(number)
            noises.append(0.0)
            for meter in meters:
                both = expected[meter.pair.reference.index], actual[meter.pair.model.index]
                noises[-1] += meter.add(*both, len(bench.rows(number)))
                if meter is labelled and labels is not None:
                    meter.add_labels(*both, labels[bench.rows(number)])
            tell(f"Comparing outputs: {bench.progress(number)}")
    return meters, noises
