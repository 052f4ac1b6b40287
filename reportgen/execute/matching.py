"""Pair two models' choosing ops by their operands' values, since converters reorder those that stand side by side."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from reportgen.core.model import Node
from reportgen.execute.choosing import COMPARISONS, Choosing
from reportgen.execute.difference import distance
from reportgen.execute.rounds import Runs, Values, run_round
from reportgen.execute.selection import Operand, Selection, are_alike, is_setting, make_selection
from reportgen.execute.units import to_real
from reportgen.formats.runner import Array, Runner

Rounds = Callable[[], Iterator[Sequence[Runs]]]
"""Gives each round's runs of the reference and of the model."""

_CLEARLY = 4
"""How many times closer a pair must be than its rivals for no further samples to be needed."""


def taken_over(selections: Sequence[Selection], reference: Runner, model: Runner, values: Values) -> dict[int, Array]:
    return {tensor: array for one in selections for tensor, array in one.chosen(reference, model, values).items()}


class Matching:
    def __init__(self, reference: Choosing, model: Choosing, rounds: Rounds) -> None:
        self._reference, self._model, self._rounds = reference, model, rounds
        self.selections: list[Selection] = []

    def pair_ops(self, theirs: Sequence[Node], ours: Sequence[Node]) -> None:
        """Of one stage. A rare class's scores are all but zero in most samples, so it goes on until all is clear."""
        pairs = (nodes for nodes in itertools.product(theirs, ours) if are_alike(*nodes))
        likely = dict(enumerate(make_selection(self._reference, self._model, *nodes) for nodes in pairs))
        gaps: dict[int, float] = {}
        earlier = list(self.selections)
        for runs in self._rounds() if likely else ():
            operands = [one for selection in likely.values() for one in selection.operands]
            expected, actual = self._run(runs, earlier, operands, list(likely.values()))
            gap = self._gap_meter(expected, actual)
            for number, one in list(likely.items()):
                if fitted := one.fitted(expected, actual):
                    likely[number] = fitted
                    gaps[number] = gaps.get(number, 0) + sum(map(gap, one.operands))
                elif not _is_idle(one, actual):
                    del likely[number]
            self._take(likely, gaps, _CLEARLY)
            if not likely:
                return
        self._take(likely, gaps, 0)

    def decided_alike(self) -> list[Selection]:
        """The comparisons that come out the same in every round, such as tests for NaN. They need no following."""
        alike = [one for one in self.selections if one.kind in COMPARISONS]
        for runs in self._rounds() if alike else ():
            expected, actual = self._run(runs, self.selections, [], alike)
            alike = [one for one in alike if _decides_alike(one, expected, actual)]
            if not alike:
                break
        return alike

    def pair_entrances(self, theirs: Sequence[int], ours: Sequence[int]) -> list[Operand]:
        """The tensors that go into loops and branches."""
        likely = [Operand(*tensors, "values_before_loop") for tensors in itertools.product(theirs, ours)]
        if not likely:
            return []
        expected, actual = self._run(next(self._rounds()), self.selections, likely, [])
        given = [one for one in likely if one.reference in expected and one.model in actual]
        fitting = [one for one in given if expected[one.reference].shape == actual[one.model].shape]
        found: list[Operand] = []
        for one in sorted(fitting, key=self._gap_meter(expected, actual)):
            if all(one.reference != other.reference and one.model != other.model for other in found):
                found.append(one)
        return found

    def _take(self, likely: dict[int, Selection], gaps: dict[int, float], lead: float) -> None:
        """The closest pairs that have that lead over each rival. Their rivals are dropped."""
        by_node: dict[int, list[int]] = {}
        for number, one in likely.items():
            for node in one[:2]:
                by_node.setdefault(id(node), []).append(number)
        for number in sorted(likely.keys() & gaps, key=lambda at: (gaps[at], at)):
            if number not in likely:
                continue
            rivals = {at for node in likely[number][:2] for at in by_node[id(node)] if at in likely}
            if not lead or all(gaps[number] * lead < gaps.get(at, 0) for at in rivals - {number}):
                self.selections.append(likely[number])
                for at in rivals:
                    del likely[at]

    def _run(
        self, runs: Sequence[Runs], earlier: list[Selection], operands: list[Operand], likely: list[Selection]
    ) -> tuple[Values, Values]:
        reference, model = self._reference, self._model
        ours = [one.model for one in (*earlier, *likely)], [one.model for one in operands]
        actual = _values(model, runs[1], *ours, {})
        chosen = taken_over(earlier, reference.runner, model.runner, actual)
        theirs = [one.reference for one in likely], [one.reference for one in operands]
        return _values(reference, runs[0], *theirs, chosen), actual

    def _gap_meter(self, expected: Values, actual: Values) -> Callable[[Operand], float]:
        @cache
        def gap(operand: Operand) -> float:
            theirs, ours, _ = operand
            if theirs not in expected or ours not in actual:
                return 0
            return distance(
                to_real(self._reference.structure.tensors[theirs], expected[theirs]),
                to_real(self._model.structure.tensors[ours], actual[ours]),
            )

        return gap


def _values(side: Choosing, runs: Runs, nodes: list[Node], tensors: list[int], replaced: Values) -> Values:
    wanted = {*tensors, *(tensor for node in nodes for tensor in (*node.inputs, *node.outputs))}
    given = sorted(filter(side.runner.can_give, wanted))
    return run_round(side.runner, runs, given, replaced, wanted - side.structure.live)


def _decides_alike(selection: Selection, expected: Values, actual: Values) -> bool:
    theirs = expected.get(selection.reference.outputs[0], np.empty(0))
    ours = actual.get(selection.model.outputs[0], np.empty(0))
    return np.array_equal(theirs.ravel(), ours.ravel())


def _is_idle(selection: Selection, actual: Values) -> bool:
    """Whether it has nothing to choose from in this round, as when no score passed an earlier threshold."""
    values = (actual.get(one.model) for one in selection.operands if not is_setting(one.name))
    return any(array is None or not array.size for array in values)
