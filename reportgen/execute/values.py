"""Run a model so that every tensor keeps its value, and describe those values."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reportgen.errors import UsageError
from reportgen.execute.feeds import Inputs, ProbeFeeds
from reportgen.execute.opening import open_model, require_signature, tensor_indices
from reportgen.execute.progress import Tell, tell_no_one
from reportgen.execute.stated import stated_for
from reportgen.execute.statistics import Statistics, Tally
from reportgen.formats.runner import Array, Runner
from reportgen.settings import Settings

SATURATED_SHARE = 0.05


@dataclass(frozen=True)
class Probe:
    values: dict[int, Array]
    """By tensor index, as the model holds them. After several runs, a new first axis counts those."""
    statistics: list[Statistics]
    """In the order of execution, constants last."""
    first_non_finite: Statistics | None
    saturated: list[Statistics]
    runs: int = 1
    notes: Sequence[str] = ()


def probe_model(
    path: str | os.PathLike[str],
    inputs: Inputs = "zeros",
    *,
    tensors: Sequence[int | str] = (),
    signature: str | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    seed: int = 0,
    settings: Settings | None = None,
    keep_values: bool = True,
    tell: Tell = tell_no_one,
) -> Probe:
    """`inputs` is "zeros", "random", a .npy or .npz file, a folder of pictures, or arrays by name.

    No `tensors` means all. Without `keep_values`, memory does not grow with the number of samples.
    """
    stated = stated_for(Path(path), settings or Settings())
    with open_model(Path(path), stated, signature) as runner:
        require_signature(runner, signature)
        watch = _Watch(runner, tensor_indices(runner, tensors), keep_values)
        feeds = ProbeFeeds(runner, inputs, shapes or {}, seed, stated)
        for one in feeds:
            watch.run(one)
            tell(f"Run {watch.runs:,}, of {feeds.samples:,} samples in all")
        return watch.result(feeds.notes)


class _Watch:
    def __init__(self, runner: Runner, chosen: list[int], keep_values: bool) -> None:
        self._runner, self._chosen, self._keep_values = runner, chosen, keep_values
        self._shown = set(chosen or runner.observable)
        tensors, nodes = runner.graph.tensors, runner.graph.nodes
        self._require(lacking=[index for index in chosen if not runner.can_give(index)])
        self._constants = {tensor.index for tensor in tensors if tensor.kind == "constant"}
        self._computed = set(runner.observable).union(chosen) - self._constants
        self._step = {tensor: step for step, node in enumerate(runner.steps) for tensor in nodes[node].outputs}
        self._ops = {tensor: node.op for node in nodes for tensor in node.outputs if tensors[tensor].kind != "input"}
        self._tallies: dict[int, Tally] = {}
        self._values: dict[int, list[Array]] = {}
        self.runs = 0

    def run(self, feeds: Mapping[int, Array]) -> None:
        values = self._runner.run(feeds, sorted(self._computed if self.runs else self._computed | self._shown))
        if not self.runs:
            self._require(lacking=[index for index in self._chosen if index not in values])
        self.runs += 1
        for index, value in values.items():
            if index not in self._tallies:
                tensor = self._runner.graph.tensors[index]
                self._tallies[index] = Tally(tensor, self._ops.get(index, tensor.kind))
            self._tallies[index].add(value)
            if self._keep_values and index in self._shown:
                self._values.setdefault(index, []).append(value)

    def _require(self, lacking: list[int]) -> None:
        for index in lacking:
            dtype = self._runner.graph.tensors[index].dtype
            raise UsageError(f"The runtime gives no value for tensor {index} of {self._runner.name} ({dtype}).")

    def result(self, notes: Sequence[str]) -> Probe:
        order = sorted(self._tallies, key=lambda index: (index in self._constants, self._step.get(index, -1), index))
        described = [self._tallies[index].result() for index in order]
        computed = [one for one in described if one.index in self._computed]
        return Probe(
            {index: self._joined(index) for index in order if index in self._values},
            [one for one in described if one.index in self._shown],
            next((one for one in computed if one.non_finite), None),
            [one for one in computed if one.saturated_share >= SATURATED_SHARE],
            self.runs,
            notes,
        )

    def _joined(self, index: int) -> Array:
        values = self._values.pop(index)
        if len({value.shape for value in values}) > 1:
            raise UsageError(
                f"Tensor {index} of {self._runner.name} changes its shape from sample to sample, so its values "
                "make no array. Choose other tensors, or give one sample."
            )
        return values[0] if len(values) == 1 else np.stack(values)
