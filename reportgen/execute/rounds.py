"""One model on a round of samples, which takes it several runs if the other model's fixed batch is larger."""

from collections.abc import Collection, Container, Mapping, Sequence

import numpy as np

from reportgen.formats.runner import NOTHING, Array, Runner

Values = Mapping[int, Array]
Runs = Sequence[Values]
"""The feeds of each run."""


def run_round(
    runner: Runner, runs: Runs, wanted: Collection[int], replaced: Values = NOTHING, constants: Container[int] = ()
) -> dict[int, Array]:
    """Values are joined along their first axis, and split along it. `constants` are the same in every run."""
    if len(runs) == 1:
        return runner.run(runs[0], wanted, replaced)
    parts = {tensor: np.split(array, len(runs)) for tensor, array in replaced.items()}
    results = [
        runner.run(feeds, wanted, {tensor: arrays[at] for tensor, arrays in parts.items()})
        for at, feeds in enumerate(runs)
    ]
    given = {tensor: [result[tensor] for result in results if tensor in result] for tensor in wanted}
    return {
        tensor: arrays[0] if tensor in constants else np.concatenate([np.atleast_1d(array) for array in arrays])
        for tensor, arrays in given.items()
        if arrays
    }
