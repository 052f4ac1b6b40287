"""Verify in the test's own process, and small models to verify."""

import numpy as np

from reportgen.execute.verification import verify_models
from reportgen.settings import ModelSettings
from tests.builders.tflite import Builder, options


def check(reference, model, **stated):
    return verify_models(reference, model, ModelSettings(**stated), ModelSettings())


def saved(path, array):
    np.save(path, array)
    return path


def linear(weights, bias=0.0, batch=1, softmax=False):
    """One dense layer, with weights of shape [outputs, inputs]."""
    weights, builder = np.asarray(weights, "f"), Builder()
    x = builder.tensor("x", [batch, weights.shape[1]])
    operands = [x, builder.tensor("w", weights.shape, data=weights), builder.tensor("b", [len(weights)], data=bias)]
    y = builder.op("FULLY_CONNECTED", operands, [builder.tensor("y", [batch, len(weights)])])
    if softmax:
        y = builder.op("SOFTMAX", [y], [builder.tensor("p", [batch, len(weights)])], options("Softmax", beta=1.0))
    return builder.ends([x], [y])
