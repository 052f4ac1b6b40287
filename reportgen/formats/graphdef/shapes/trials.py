"""Put input shapes to TensorFlow's shape inference, a bounded number of times."""

from collections.abc import Sequence
from typing import Any

from reportgen.core.model import Shape
from reportgen.core.ops import family
from reportgen.formats.graphdef.flow import Flow
from reportgen.formats.graphdef.model import ShapeInference, Trial

MOST_TRIALS = 200
# Nodes times trials. Counting work rather than seconds keeps the result reproducible.
_MOST_WORK = 1_500_000
_FEWEST_TRIALS = 12


class OutOfTrials(Exception):
    pass


class Trials:
    """Holds the shapes and values settled so far, against which one more input is tried."""

    def __init__(
        self, flow: Flow, infer: ShapeInference, feeds: dict[int, Shape], outputs: list[int], needed: set[int]
    ) -> None:
        self.flow = flow
        self.feeds = feeds
        self.values: dict[int, Any] = {}
        self.count = 0
        self.needed = needed
        self._infer = infer
        self.outputs = outputs
        self._allowed = min(MOST_TRIALS, max(_MOST_WORK // (len(self.needed) + 1), _FEWEST_TRIALS))
        self._verdicts: dict[str, Trial] = {}
        self._recent: dict[str, Trial] = {}
        self._windows = [
            index
            for index in flow.order
            if index in self.needed and flow.nodes[index].options.get("padding") in ("VALID", "EXPLICIT")
            if family(flow.nodes[index].op) in ("convolution", "pooling")
        ]

    def settle(self, feeds: dict[int, Shape], values: dict[int, Any]) -> None:
        self.feeds, self.values = self.feeds | feeds, self.values | values

    def rows(self, feeds: dict[int, Shape], values: dict[int, Any]) -> int:
        """The most rows in an output that is a table, or 0 if none is known."""
        trial = self.shapes(feeds, values)
        shapes = [] if trial.objector else [trial.shapes[0].get(tensor) for tensor in self.outputs]
        return max((shape[0] or 0 for shape in shapes if shape and len(shape) == 2), default=0)

    def shapes(self, feeds: dict[int, Shape], values: dict[int, Any], outputs: Sequence[int] = ()) -> Trial:
        if self.count >= self._allowed:
            raise OutOfTrials
        self.count += 1
        return self.outcome(feeds, values, outputs)

    def outcome(self, feeds: dict[int, Shape], values: dict[int, Any], outputs: Sequence[int] = ()) -> Trial:
        """Outside the allowance, for the final answer."""
        feeds, values = self.feeds | feeds, self.values | values
        key = repr((feeds, values, outputs))
        if key not in self._recent:
            # Each holds a whole TensorFlow graph, so only the last few are kept.
            self._recent = dict([*self._recent.items()][-2:])
            self._recent[key] = self._infer(feeds, values, outputs or self.outputs)
        return self._recent[key]

    def verdict(self, feeds: dict[int, Shape], values: dict[int, Any]) -> Trial:
        """Without shapes, and also objecting to the empty tensors that inference lets through."""
        key = repr((self.feeds | feeds, self.values | values))
        if key not in self._verdicts:
            trial = self.shapes(feeds, values)
            empty = None if trial.objector else self._first_empty(trial)
            self._verdicts[key] = Trial(
                {}, empty or trial.objector, "Its output is empty" if empty else trial.objection
            )
        return self._verdicts[key]

    def _first_empty(self, trial: Trial) -> str | None:
        for index in self._windows:
            node = self.flow.nodes[index]
            if any(0 in (trial.shapes[0].get(tensor) or ()) for tensor in node.outputs[:1]):
                return node.name
        return None
