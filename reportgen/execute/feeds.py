"""The arrays to feed: zeros, seeded random data or the user's own."""

import os
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reportgen.core.model import Tensor
from reportgen.core.text import shape_text
from reportgen.errors import UsageError
from reportgen.execute.subject import Subject

Inputs = str | os.PathLike[str] | Mapping[str, ArrayLike]


def make_feeds(
    subject: Subject, inputs: Inputs, shapes: Mapping[str, Sequence[int]], seed: int
) -> dict[int, NDArray[Any]]:
    tensors = [subject.graph.tensors[index] for index in subject.graph.inputs]
    stated = dict(zip(_input_indices(subject, shapes), shapes.values(), strict=True))
    if inputs in ("zeros", "random"):
        generator = np.random.default_rng(seed) if inputs == "random" else None
        chosen = {tensor.index: _checked_shape(tensor, stated.get(tensor.index), "--shape") for tensor in tensors}
        return {tensor.index: _generated(tensor, chosen[tensor.index], generator) for tensor in tensors}
    origin = "The input" if isinstance(inputs, Mapping) else os.fspath(inputs)
    arrays = inputs if isinstance(inputs, Mapping) else _load(origin, tensors)
    if len(arrays) == len(tensors) == 1:
        given = {tensors[0].index: next(iter(arrays.values()))}
    else:
        given = dict(zip(_input_indices(subject, arrays), arrays.values(), strict=True))
    if missing := [tensor.name for tensor in tensors if tensor.index not in given]:
        raise UsageError(f"{origin} has no array for {', '.join(missing)}. Save each under its name, key or index.")
    return {tensor.index: _fitted(tensor, np.asarray(given[tensor.index]), origin) for tensor in tensors}


def _input_indices(subject: Subject, named: Mapping[str, object]) -> list[int]:
    indices = [subject.tensor_indices([name])[0] for name in named]
    for name, index in zip(named, indices, strict=True):
        if index not in subject.graph.inputs:
            inputs = ", ".join(f"{subject.graph.tensors[at].name} ({at})" for at in subject.graph.inputs)
            raise UsageError(f"'{name}' is no input of {subject.path}. Its inputs are {inputs}.")
    return indices


def _load(path: str, tensors: list[Tensor]) -> Mapping[str, ArrayLike]:
    try:
        loaded = np.load(path, allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            with loaded:
                return dict(loaded)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. --input takes zeros, random, or a .npy or .npz file.") from error
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise UsageError(f"{path} is not a .npy or .npz file of plain arrays.") from error
    if len(tensors) != 1:
        raise UsageError(f"{path} holds one array, but the model has {len(tensors)} inputs. Use a .npz file.")
    return {"": loaded}


def _checked_shape(tensor: Tensor, shape: Sequence[int] | None, origin: str) -> list[int]:
    if shape is None:
        return [size or 0 for size in tensor.working_shape or []]
    declared = [None] * len(shape) if tensor.shape is None else tensor.shape
    if len(declared) != len(shape) or any(
        size not in (None, given) for size, given in zip(declared, shape, strict=True)
    ):
        hint = " Add the batch axis." if len(declared) == len(shape) + 1 else ""
        raise UsageError(
            f"{origin} has shape {shape_text(shape)}, but input '{tensor.name}' takes {shape_text(declared)}.{hint}"
        )
    return list(shape)


def _numpy_type(tensor: Tensor) -> np.dtype[Any]:
    try:
        return np.dtype("S" if tensor.dtype == "string" else tensor.dtype)
    except TypeError as error:
        raise UsageError(f"Input '{tensor.name}' has type {tensor.dtype}, which cannot be fed from numpy.") from error


def _generated(tensor: Tensor, shape: list[int], generator: np.random.Generator | None) -> NDArray[Any]:
    dtype = _numpy_type(tensor)
    if generator is None or dtype.kind == "S":
        # Real zeros: on a quantized input that is the zero point.
        zero = tensor.quantization.zero_point[0] if tensor.quantization and tensor.quantization.zero_point else 0
        return np.full(shape, b"" if dtype.kind == "S" else zero).astype(dtype)
    if dtype.kind in "fc":
        return generator.uniform(-1, 1, shape).astype(dtype)
    if dtype.kind != "b" and dtype.itemsize <= 2:
        return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, endpoint=True).astype(dtype)
    return generator.integers(0, 2, shape).astype(dtype)  # wider integers are ids, and every table has rows 0 and 1


def _fitted(tensor: Tensor, array: NDArray[Any], origin: str) -> NDArray[Any]:
    _checked_shape(tensor, array.shape, origin)
    dtype, quantization = _numpy_type(tensor), tensor.quantization
    if dtype.kind == "S" and array.dtype.kind in "SU":
        return array if array.dtype.kind == "S" else np.char.encode(array, "utf-8")
    if array.dtype.kind == "f" and dtype.kind in "iu" and quantization and quantization.scheme == "per-tensor":
        levels = np.round(array / quantization.scale[0]) + quantization.zero_point[0]
        return np.asarray(np.clip(levels, np.iinfo(dtype).min, np.iinfo(dtype).max), dtype)
    if dtype.kind != "S" and array.dtype.kind in "biufc":
        converted = array.astype(dtype, order="C")
        if dtype.kind in "fc" or np.array_equal(converted, array):
            return converted
    raise UsageError(
        f"{origin} holds {array.dtype} values that do not fit input '{tensor.name}', which is {tensor.dtype}."
    )
