"""Pictures that are scaled to a model's own input range would hide a calibration on 0 to 255. The reference can tell.

To a classifier that was trained on 0 to 255, pictures from 0 to 1 are all black, and its logits hardly move.
"""

import numpy as np

from reportgen.execute.bench import Bench
from reportgen.execute.difference import distance
from reportgen.execute.layers.structure import Structure
from reportgen.execute.units import holds_reals, to_real
from reportgen.formats.refusal import Refusal
from reportgen.formats.runner import Array

_MOST_ROUNDS = 16
_TELLING_SPREAD = 0.7
"""Of a logit across the pictures."""
_SAME = 0.1


def takes_the_smaller(large: Bench, small: Bench, has_labels: bool) -> bool:
    """Whether the reference tells the pictures apart at the small scale, and gives something else at the large one."""
    if (tensor := _logits_tensor(large, has_labels)) is None:
        return False
    try:
        at_large, at_small = _logits(large, tensor), _logits(small, tensor)
    except (Refusal, KeyError, ValueError):  # it does not run, or gives no rows of one length
        return False
    return float(at_small.var(axis=0).mean()) > _TELLING_SPREAD**2 and distance(at_large, at_small) > _SAME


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


def _logits(bench: Bench, tensor: int) -> Array:
    """A row for each of a few pictures. Only the differences between classes count."""
    rows = []
    for number in np.unique(np.linspace(0, bench.rounds - 1, _MOST_ROUNDS).astype(int)):
        values = bench.reference.run(bench.runs(int(number))[0][0], [tensor])[tensor]
        rows.append(to_real(bench.reference.graph.tensors[tensor], values).reshape(bench.batches[0], -1))
    logits = np.concatenate(rows)
    return np.asarray(logits - logits.mean(axis=1, keepdims=True) if logits.shape[1] > 1 else logits)
