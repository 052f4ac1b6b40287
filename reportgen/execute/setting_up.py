"""Set two models up on a bench: the samples and their scale, and the choices to follow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from reportgen.execute.bench import Bench, switch_of
from reportgen.execute.choices import find_choices
from reportgen.execute.choosing import Choosing
from reportgen.execute.ports import PortPair
from reportgen.execute.progress import Tell
from reportgen.execute.rounds import Runs
from reportgen.execute.samples import open_samples
from reportgen.execute.scale import takes_the_other_scale
from reportgen.execute.slots import make_slot
from reportgen.formats.refusal import Refusal
from reportgen.formats.runner import Runner
from reportgen.settings import ModelSettings


@contextmanager
def open_bench(
    reference: Runner, model: Runner, inputs: Sequence[PortPair], stated: ModelSettings, tell: Tell
) -> Iterator[Bench]:
    runners = reference, model
    data = [
        pair for pair in inputs if switch_of(pair) is None and {pair.reference.role, pair.model.role} != {"optional"}
    ]
    slots = [make_slot(runners, pair[:2]) for pair in data]
    with open_samples(slots, stated) as samples:
        bench = Bench(runners, inputs, slots, samples)
        if samples.rescaled:
            other = Bench(runners, inputs, slots, samples.rescaled)
            bench = other if takes_the_other_scale(bench, other, stated.labels, tell) else bench
        with _following_choices(bench, stated.labels is not None, tell):
            yield bench


@contextmanager
def _following_choices(bench: Bench, has_labels: bool, tell: Tell) -> Iterator[None]:
    """Meanwhile, the models end at the operands of their choosing ops too."""
    runners = bench.reference, bench.model
    sides = [Choosing(runner, [slot.ports[at].index for slot in bench.slots]) for at, runner in enumerate(runners)]

    def rounds() -> Iterator[Sequence[Runs]]:
        for number in range(bench.rounds):
            tell(f"Pairing the ops that choose: {bench.progress(number)}")
            yield bench.runs(number)

    try:
        bench.choices = find_choices(sides, rounds, has_labels)
    except Refusal:  # it may yet run with its inner tensors closed
        bench.choices = find_choices(sides, None, has_labels)
    ends = [runner.outputs for runner in runners]
    for at, runner in enumerate(runners):
        runner.end_at(ends[at] + [pair[:2][at] for pair in bench.choices.operands])
    try:
        yield
    finally:
        for runner, outputs in zip(runners, ends, strict=True):
            runner.end_at(outputs)
