"""Pictures that are scaled to a model's own input range would hide a calibration on the wrong scale.

The reference can tell. With labels, its accuracy does. Without, to a classifier that was trained on 0 to 255, pictures
from 0 to 1 are all black, and its logits hardly move.
"""

from pathlib import Path

import numpy as np

from reportgen.execute.bench import Bench
from reportgen.execute.difference import distance
from reportgen.execute.labels import open_labels
from reportgen.execute.layers.structure import Structure
from reportgen.execute.progress import Tell
from reportgen.execute.units import holds_reals, to_real
from reportgen.formats.refusal import Refusal
from reportgen.formats.runner import Array

_MOST_ROUNDS = 32
_TELLING_SPREAD = 0.7
"""Of a logit across the pictures."""
_SAME = 0.1
_TELLING_GAIN, _FEWEST_GAINED = 0.25, 4
"""In accuracy, and in pictures."""


def takes_the_other_scale(fitted: Bench, other: Bench, labels: Path | None, tell: Tell) -> bool:
    """Whether the reference plainly expects the other bench's pictures."""
    is_smaller = bool(np.abs(other.samples.columns[0][[0]]).max() < np.abs(fitted.samples.columns[0][[0]]).max())
    if labels is None and not is_smaller:
        return False
    if (tensor := _logits_tensor(fitted, labels is not None)) is None:
        return False
    rounds = np.unique(np.linspace(0, fitted.rounds - 1, _MOST_ROUNDS).astype(int)).tolist()
    try:
        at_fitted, at_other = _logits(fitted, tensor, rounds, tell), _logits(other, tensor, rounds, tell)
    except (Refusal, KeyError, ValueError):  # it does not run, or gives no rows of one length
        return False
    with open_labels(labels, fitted.samples, fitted.class_names) as known:
        if known is not None:
            right = known[[fitted.rows(number)[0] for number in rounds]].reshape(len(rounds), -1)
            gained = _count_right(at_other, right) - _count_right(at_fitted, right)
            if abs(gained) >= max(_TELLING_GAIN * len(rounds), _FEWEST_GAINED):
                return gained > 0
    tells_apart = float(at_other.var(axis=0).mean()) > _TELLING_SPREAD**2
    return is_smaller and tells_apart and distance(at_fitted, at_other) > _SAME


def _logits_tensor(bench: Bench, has_labels: bool) -> int | None:
    """Other outputs have no scale of their own. Labels say that the output holds class scores."""
    reference = bench.reference
    if len(reference.outputs) != 1 or not holds_reals(output := reference.outputs[0]):
        return None
    structure = Structure(reference, [slot.ports[0].index for slot in bench.slots])
    last = structure.original.get(output.index, output.index)
    if structure.kind(last) in ("softmax", "logsoftmax", "logistic"):
        return next((tensor for tensor in structure.operands(last) if tensor in structure.observable), None)
    return output.index if has_labels else None


def _logits(bench: Bench, tensor: int, rounds: list[int], tell: Tell) -> Array:
    """A row for the first picture of each round. Only the differences between classes count."""
    rows = []
    for number in rounds:
        tell("Finding the scale of the pictures")
        values = bench.reference.run(bench.runs(number)[0][0], [tensor])[tensor]
        rows.append(to_real(bench.reference.graph.tensors[tensor], values).reshape(bench.batches[0], -1)[0])
    logits = np.stack(rows)
    return np.asarray(logits - logits.mean(axis=1, keepdims=True) if logits.shape[1] > 1 else logits)


def _count_right(logits: Array, labels: Array) -> int:
    """Labels are class numbers or one-hot rows."""
    classes = logits.argmax(axis=1) if logits.shape[1] > 1 else logits[:, 0] > 0
    return int(np.count_nonzero(classes == (labels.argmax(axis=1) if labels.shape[1] > 1 else labels[:, 0])))
