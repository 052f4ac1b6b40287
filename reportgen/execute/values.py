"""Run a model so that every tensor keeps its value, and describe those values."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

from reportgen.core.model import Tensor
from reportgen.core.topology import Wiring
from reportgen.errors import ModelError, UsageError
from reportgen.execute.feeds import Inputs, make_feeds
from reportgen.execute.subject import Subject, open_subject

SATURATED_SHARE = 0.05
_WITHOUT_VALUES = ("resource", "variant", "int2", "int4", "uint4")


@dataclass(frozen=True)
class Statistics:
    """Of real values: a quantized tensor's are dequantized."""

    index: int
    name: str
    op: str
    dtype: str
    shape: list[int]
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    std: float | None = None
    non_finite: int = 0
    saturated_share: float = 0


@dataclass(frozen=True)
class Probe:
    values: dict[int, NDArray[Any]]
    """By tensor index, as the model holds them."""
    statistics: list[Statistics]
    """In the order of execution, constants last."""
    first_non_finite: Statistics | None
    saturated: list[Statistics]


def probe_model(
    path: str | os.PathLike[str],
    inputs: Inputs = "zeros",
    *,
    tensors: Sequence[int | str] = (),
    signature: str | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    seed: int = 0,
) -> Probe:
    """`inputs` is "zeros", "random", a .npy or .npz file, or arrays by name. No `tensors` means all."""
    with open_subject(Path(path), signature) as subject:
        wanted = subject.tensor_indices(tensors)
        interpreter = _run(subject, make_feeds(subject, inputs, shapes or {}, seed))
    wiring = Wiring(subject.graph)
    values, statistics, computed = {}, [], []
    for tensor in sorted(wiring.tensors, key=lambda tensor: (tensor.kind == "constant", _step(wiring, tensor))):
        is_wanted = not wanted or tensor.index in wanted
        if not is_wanted and tensor.kind == "constant":
            continue
        if (value := _value(interpreter, subject, wiring, tensor)) is None:
            if tensor.index in wanted:
                raise UsageError(
                    f"The Interpreter gives no value for tensor {tensor.index} of {path} ({tensor.dtype})."
                )
            continue
        step = _step(wiring, tensor)
        described = _describe(tensor, wiring.nodes[step].op if step >= 0 else tensor.kind, value)
        if tensor.kind != "constant":
            computed.append(described)
        if is_wanted:
            values[tensor.index] = value
            statistics.append(described)
    first = next((described for described in computed if described.non_finite), None)
    return Probe(
        values, statistics, first, [described for described in computed if described.saturated_share >= SATURATED_SHARE]
    )


def _step(wiring: Wiring, tensor: Tensor) -> int:
    producer = wiring.producer[tensor.index]
    return -1 if producer is None else producer


def _run(subject: Subject, feeds: dict[int, NDArray[Any]]) -> Any:
    source: dict[str, Any] = (
        {"model_path": str(subject.path)} if subject.path.is_file() else {"model_content": subject.extent.read()}
    )
    try:
        # Preserving tensors alone leaves XNNPACK on, whose int8 values drift from the plain kernels'.
        interpreter = Interpreter(
            **source,
            experimental_preserve_all_tensors=True,
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        )
        if signature := subject.signature:
            interpreter.get_signature_runner(signature.key)(
                **{key: feeds[index] for key, index in signature.inputs.items()}
            )
            return interpreter
        for index, array in feeds.items():
            if list(array.shape) != subject.graph.tensors[index].working_shape:
                interpreter.resize_tensor_input(index, array.shape)
        interpreter.allocate_tensors()
        for index, array in feeds.items():
            interpreter.set_tensor(index, array)
        interpreter.invoke()
    except (ValueError, RuntimeError, KeyError) as error:
        raise ModelError(
            f"{subject.path}: the LiteRT Interpreter refuses to run it: {' '.join(str(error).split())[:400]}"
        ) from error
    return interpreter


def _value(interpreter: Any, subject: Subject, wiring: Wiring, tensor: Tensor) -> NDArray[Any] | None:
    is_unused = wiring.producer[tensor.index] is None and tensor.kind == "intermediate"
    if is_unused or tensor.dtype in _WITHOUT_VALUES or (tensor.weights and tensor.weights.sparse):
        return None
    try:
        value = np.asarray(interpreter.get_tensor(tensor.index, subject.graph_index))
    except ValueError:
        return None
    return value.astype(bytes) if value.dtype.kind == "O" else value


def _describe(tensor: Tensor, op: str, value: NDArray[Any]) -> Statistics:
    identity = tensor.index, tensor.name, op, tensor.dtype, list(value.shape)
    if value.dtype.kind not in "biufc" or not value.size:
        return Statistics(*identity)
    real = np.abs(value) if value.dtype.kind == "c" else value.astype(np.float64)
    saturated = 0.0
    quantization = tensor.quantization
    if quantization and quantization.is_affine and value.dtype.kind in "iu":
        along = [-1 if axis == quantization.axis else 1 for axis in range(value.ndim)]
        real = (real - np.reshape(quantization.zero_point, along)) * np.reshape(quantization.scale, along)
        # An end of the range that stands for zero is a ReLU at work, not clipping.
        ends = [
            end for end in (np.iinfo(value.dtype).min, np.iinfo(value.dtype).max) if end not in quantization.zero_point
        ]
        saturated = float(np.isin(value, ends).mean()) if op != "constant" else 0
    finite = real[np.isfinite(real)]
    if not finite.size:
        return Statistics(*identity, non_finite=real.size)
    low, high, mean, std = (float(measure(finite)) for measure in (np.min, np.max, np.mean, np.std))
    return Statistics(*identity, low, high, mean, std, real.size - finite.size, saturated)
