"""A short digest of a network's layers that conversion, quantization and renaming leave alone."""

import hashlib
import math

from reportgen.architecture.roles import LAYERS
from reportgen.architecture.units import Unit


def signature_of(units: list[Unit]) -> str | None:
    """From each layer's kernel area and number of weights.

    Converters reorder branches, transpose and reshape weights, fold biases and norms, and turn a dense layer into a
    convolution or back. They also split a recurrent cell's matrices, so those count only as a sum.
    """
    layers = []
    recurrent = 0
    for unit in units:
        ops = [op for op in unit.ops if op.role in LAYERS and op.weights]
        if unit.kind == "recurrent":
            # An unrolled cell uses its weights again at each step.
            recurrent += sum(op.weights or 0 for op in ops if op.role != "dense" or op.placed.node.parameters)
        else:
            layers += [(math.prod(op.kernel), op.weights) for op in ops]
    if not layers and not recurrent:
        return None
    return hashlib.sha256(repr((sorted(layers), recurrent)).encode()).hexdigest()[:12]
