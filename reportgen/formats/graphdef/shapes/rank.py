"""Find the rank of an input that declares none."""

import re

from reportgen.core.ops import family
from reportgen.core.topology import reach
from reportgen.formats.graphdef.flow import ELEMENTWISE, Flow
from reportgen.formats.graphdef.shapes.trials import Trials

_HIGHEST_RANK = 5
_COMPARISON = re.compile(r"(Not)?Equal|(Less|Greater)(Equal)?|Logical(And|Or|Not)")


def find_rank(trials: Trials, tensor: int) -> tuple[int | None, str]:
    """The rank, and how it was found."""
    verdicts = [trials.verdict({tensor: [None] * rank}, {}) for rank in range(_HIGHEST_RANK + 1)]
    ranks = [rank for rank, verdict in enumerate(verdicts) if verdict.objector is None]
    if not ranks:
        return None, f"{verdicts[-1].objector} refuses every rank: {verdicts[-1].objection}."
    if len(ranks) == 1:
        return ranks[0], f"Its rank must be {ranks[0]}, for {verdicts[ranks[0] - 1].objector}."
    rank = next(rank for rank in (*_likely_ranks(trials, tensor), *ranks) if rank in ranks)
    return rank, f"Ranks {', '.join(map(str, ranks))} all pass shape inference, so rank {rank} is a guess."


def _likely_ranks(trials: Trials, tensor: int) -> list[int]:
    flow = trials.flow
    ranks = []
    declared_empty = any(flow.nodes[index].options.get("shape") == [] for index in flow.producers_of([tensor]))
    if declared_empty or _decides_a_branch(flow, tensor):
        ranks.append(0)
    if any(index in flow.layers or index in flow.before_layers for index in flow.consumers[tensor]):
        convolves = any(family(flow.op(index)) == "convolution" for index in flow.layers & trials.needed)
        ranks += [4, 2] if convolves else [2]
    return [*ranks, 1]


def _decides_a_branch(flow: Flow, tensor: int) -> bool:
    """Whether it becomes a condition element by element, which makes sense only for a scalar."""

    def keeps_shape(index: int) -> bool:
        return bool(ELEMENTWISE.fullmatch(flow.op(index)) or _COMPARISON.fullmatch(flow.op(index)))

    nodes = reach(filter(keeps_shape, flow.consumers[tensor]), lambda index: filter(keeps_shape, flow.children[index]))
    return any(
        flow.nodes[consumer].role(flow.nodes[consumer].inputs.index(output)) in ("cond", "pred")
        for index in nodes
        for output in flow.nodes[index].outputs
        for consumer in flow.consumers[output]
    )
