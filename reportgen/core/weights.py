"""Reduce a constant's bytes to a digest and statistics, a chunk at a time."""

import hashlib
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.core.digest import DIGEST_LENGTH
from reportgen.core.model import DTYPE_BITS, Weights

_NATIVE = {
    **{f"{family}{bits}": np.dtype(f"{family}{bits}") for family in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"q{name}": np.dtype(name) for name in ("int8", "uint8", "int16", "uint16", "int32")},
    **{name: np.dtype(name) for name in ("float16", "float32", "float64", "bool")},
}


def decode_values(raw: bytes, dtype: str) -> NDArray[Any] | None:
    if native := _NATIVE.get(dtype):
        values = np.frombuffer(raw, native, len(raw) // native.itemsize)
        # numpy reduces float16 without vector instructions.
        return values.astype(np.float32) if dtype == "float16" else values
    if dtype == "bfloat16":
        return (np.frombuffer(raw, np.uint16, len(raw) // 2).astype(np.uint32) << 16).view(np.float32)
    if dtype in ("int2", "int4", "uint2", "uint4"):
        bits = DTYPE_BITS[dtype]
        packed = np.frombuffer(raw, np.int8 if dtype[0] == "i" else np.uint8)
        return np.stack([(packed << shift) >> (8 - bits) for shift in range(8 - bits, -1, -bits)], axis=1).ravel()
    return None


def joined_texts(texts: Iterable[bytes]) -> bytes:
    """Different lists give different bytes."""
    return b"\0".join(text.replace(b"\1", b"\1\1").replace(b"\0", b"\1\2") for text in texts)


def summarize(chunks: Iterable[bytes], dtype: str, repeats_of_last: int = 0) -> Weights:
    """`repeats_of_last` stands for the elements that a GraphDef leaves to be filled with its last value."""
    digest = hashlib.sha256()
    stored = count = zeros = non_finite = 0
    low, high, last = math.inf, -math.inf, 0.0
    for chunk in chunks:
        digest.update(chunk)
        stored += len(chunk)
        values = decode_values(chunk, dtype)
        if values is None or not values.size:
            continue
        count += values.size
        last = float(values[-1])
        zeros += int(np.count_nonzero(values == 0))
        least, most = float(values.min()), float(values.max())
        if not math.isfinite(most - least):
            finite = values[np.isfinite(values)]
            non_finite += values.size - finite.size
            least, most = float(finite.min(initial=math.inf)), float(finite.max(initial=-math.inf))
        low, high = min(low, least), max(high, most)
    weights = Weights(digest.hexdigest()[:DIGEST_LENGTH], stored, non_finite=non_finite)
    if count:
        weights.zero_share = round((zeros + repeats_of_last * (last == 0)) / (count + repeats_of_last), 4)
    # The range of one or two values would be the values themselves.
    if low <= high and count + repeats_of_last > 2:
        weights.min, weights.max = low, high
    return weights
