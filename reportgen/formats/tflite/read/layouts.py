"""The parts of a tensor's table that are only digested: sparsity, and the details of its quantization."""

import struct
from typing import Any

from reportgen.core.digest import digest_of
from reportgen.core.flat import Table
from reportgen.formats.tflite.read.schema import QuantizationField, TensorField, bindings, enum_names, has_newer_fields

# These are tensor indices, which go with storage order. The tensors themselves are in the fingerprint.
_INDICES = ("scales", "zeroPoints")
_DETAILS = enum_names("QuantizationDetails")


class LayoutReader:
    def __init__(self) -> None:
        self.understood_all = True

    def read(self, tensor: Table) -> str | None:
        quantization = tensor.table(TensorField.QUANTIZATION)
        has_details = quantization is not None and bool(quantization.fields[QuantizationField.DETAILS])
        kind = quantization.scalar(QuantizationField.DETAILS_TYPE, "B") if quantization else 0
        if kind not in _DETAILS or has_newer_fields(tensor, "Tensor"):
            self.understood_all = False
        return _digest(tensor, has_details) if has_details or tensor.fields[TensorField.SPARSITY] else None


def _digest(tensor: Table, has_details: bool) -> str:
    view = bindings.Tensor()
    view.Init(tensor.buffer.data, tensor.position)
    try:
        unpacked = bindings.TensorT.InitFromObj(view)
    except (TypeError, ValueError, IndexError) as error:
        raise struct.error from error
    return digest_of(
        [_plain(part, tensor) for part in (unpacked.sparsity, has_details and unpacked.quantization.details)]
    )


def _plain(value: Any, owner: Table) -> Any:
    if hasattr(value, "tobytes"):
        owner.buffer.spend(value.nbytes)
        return value.tobytes()
    if isinstance(value, list):
        return [_plain(item, owner) for item in value]
    if hasattr(value, "__dict__"):
        return {name: _plain(item, owner) for name, item in vars(value).items() if name not in _INDICES}
    return value
