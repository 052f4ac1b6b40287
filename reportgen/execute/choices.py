"""The least error makes a top-k, a threshold or a suppression choose otherwise, so sound models would differ.

Their operands are compared instead, and the reference is given the model's choice, so that what follows is checked too.
A choice inside a loop cannot be handed over. There, both loops are given the same operands.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from reportgen.core.model import Node
from reportgen.core.ports import make_ports
from reportgen.execute.choosing import COMPARISONS, EXTREMES, TOP_K, Choosing
from reportgen.execute.layers.structure import kind_of
from reportgen.execute.matching import Matching, Rounds, taken_over
from reportgen.execute.ports import PortPair
from reportgen.execute.rounds import Runs, Values, run_round
from reportgen.execute.selection import Operand, Selection, is_setting
from reportgen.execute.units import carried_over
from reportgen.formats.runner import NOTHING, Array, Runner


def _nothing_on_either_side() -> Sequence[set[int]]:
    return set(), set()


@dataclass(frozen=True)
class Choices:
    """Sets of tensors are the reference's, then the model's."""

    selections: Sequence[Selection] = ()
    entrances: Sequence[Operand] = ()
    """Of the loops and branches that choose."""
    operands: Sequence[PortPair] = ()
    """To compare as further outputs."""
    constants: Sequence[set[int]] = field(default_factory=_nothing_on_either_side)
    """Those of the operands that no sample changes."""
    picked: Sequence[set[int]] = field(default_factory=_nothing_on_either_side)
    unfollowed: Sequence[set[int]] = field(default_factory=_nothing_on_either_side)
    """What depends on a choice that each model makes for itself."""

    def run(self, reference: Runner, model: Runner, runs: Sequence[Runs]) -> tuple[Values, Values]:
        """Both models' outputs for one round."""
        for_reference, for_model = self._shared_entrances(reference, model, runs)
        chosen = self.chosen(reference, model, runs[1], for_model)
        theirs, ours = ([port.index for port in runner.outputs] for runner in (reference, model))
        expected = run_round(reference, runs[0], theirs, for_reference | chosen, self.constants[0])
        return expected | chosen, run_round(model, runs[1], ours, for_model, self.constants[1])

    def chosen(self, reference: Runner, model: Runner, runs: Runs, replaced: Values = NOTHING) -> dict[int, Array]:
        """What the reference takes over from these runs of the model."""
        if not self.selections:
            return {}
        wanted = sorted({tensor for one in self.selections for tensor in one.needed})
        values = run_round(model, runs, wanted, replaced, self.constants[1])
        return taken_over(self.selections, reference, model, values)

    def _shared_entrances(
        self, reference: Runner, model: Runner, runs: Sequence[Runs]
    ) -> tuple[dict[int, Array], dict[int, Array]]:
        """The reference's values, as the model can hold them. The model's own are full of ties, if it is quantized."""
        if not self.entrances:
            return {}, {}
        wanted = [one.reference for one in self.entrances]
        values = run_round(reference, runs[0], wanted, self.chosen(reference, model, runs[1]))
        for_reference, for_model = {}, {}
        for theirs, ours, _ in self.entrances:
            if theirs in values:
                giver, taker = reference.graph.tensors[theirs], model.graph.tensors[ours]
                for_model[ours] = carried_over(giver, values[theirs], taker)
                for_reference[theirs] = carried_over(taker, for_model[ours], giver)
        return for_reference, for_model

    @cached_property
    def settings(self) -> list[PortPair]:
        """Those of the operands that are a threshold or a limit. A model's own output may have such a name too."""
        return [pair for pair in self.operands if is_setting(pair.model.key)]

    def is_picked(self, pair: PortPair) -> bool:
        return pair.reference.index in self.picked[0] or pair.model.index in self.picked[1]

    def may_be_reordered(self, theirs: int, ours: int) -> bool:
        return theirs in self.unfollowed[0] or ours in self.unfollowed[1]

    def notes(self) -> Iterator[str]:
        for name in dict.fromkeys(one.name for one in self.selections):
            yield (
                f"The least error changes what {name} chooses. So its operands were compared, "
                "and the reference went on from the model's choice."
            )
        if self.entrances:
            yield (
                "A loop or a branch chooses among values, which the least error changes. So what goes into it was "
                "compared, and both models went on from the reference's values."
            )


def find_choices(sides: Sequence[Choosing], rounds: Rounds | None, has_labels: bool) -> Choices:
    """Without `rounds`, none is followed. With labels, a ranking or a threshold is itself the answer."""

    def counts(node: Node) -> bool:
        return not has_labels or kind_of(node.op) not in (TOP_K, *EXTREMES, *COMPARISONS)

    nodes = [list(filter(counts, side.nodes)) for side in sides]
    paired, settled, entrances = _follow(sides, nodes, rounds, has_labels) if rounds and all(nodes) else ([], [], [])
    selections = [one for one in paired if not any(one is other for other in settled)]
    operands = [*(one for selection in selections for one in selection.operands), *entrances]
    unfollowed = []
    for at, side in enumerate(sides):
        followed = {id(one[at]) for one in paired}
        unfollowed.append(side.ordered_by(node for node in nodes[at] if id(node) not in followed))
    return Choices(
        selections,
        entrances,
        list(_operand_ports(sides, operands)),
        [{one[:2][at] for one in operands} - side.structure.live for at, side in enumerate(sides)],
        [side.picked() for side in sides],
        unfollowed,
    )


def _follow(
    sides: Sequence[Choosing], nodes: Sequence[list[Node]], rounds: Rounds, has_labels: bool
) -> tuple[list[Selection], list[Selection], list[Operand]]:
    """The pairs of ops, those of them that need no following, and the ways into loops."""
    matching, both = Matching(sides[0], sides[1], rounds), list(zip(sides, nodes, strict=True))
    for stage in zip(*(side.stages(list(filter(side.is_open, own))) for side, own in both), strict=False):
        matching.pair_ops(*stage)
    theirs, ours = (side.entrances(node for node in own if not side.is_open(node)) for side, own in both)
    entrances = [] if has_labels else matching.pair_entrances(theirs, ours)  # an accuracy must be the model's own
    return matching.selections, matching.decided_alike(), entrances


def _operand_ports(sides: Sequence[Choosing], operands: Collection[Operand]) -> Iterator[PortPair]:
    """Each once, and none that both models give anyway. Later ones of a name have their number in the key."""
    results = [{side.structure.original.get(port.index, port.index) for port in side.runner.outputs} for side in sides]
    counts: Counter[str] = Counter()
    for tensors, name in {one[:2]: one.name for one in operands}.items():
        ends = list(zip(sides, tensors, strict=True))
        if all(side.structure.original.get(at, at) in own for (side, at), own in zip(ends, results, strict=True)):
            continue
        counts[name] += 1
        key = name if counts[name] == 1 else f"{name}_{counts[name]}"
        theirs, ours = (make_ports(side.runner.graph, [at], "output", {key: at})[0] for side, at in ends)
        yield PortPair(theirs, ours, "key")
