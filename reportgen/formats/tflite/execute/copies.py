"""Copies of a model that have further outputs, or further inputs."""

import copy
import struct
import zipfile
from collections.abc import Sequence
from typing import Any, BinaryIO

import flatbuffers

from reportgen.core.extent import Extent
from reportgen.core.flat import Flatbuffer
from reportgen.core.source import ModelSource
from reportgen.errors import UsageError
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.read.schema import ModelField, SubgraphField, bindings

_LARGEST_FLATBUFFER = (1 << 31) - 1
_LONGEST_ZIP_COMMENT = 0xFFFF
_ALIGNMENT = 64


def write_with_outputs(
    source: ModelSource, model: TfliteModel, number: int, outputs: Sequence[int], file: BinaryIO, mark: bytes
) -> None:
    """The subgraph's new list of outputs goes at the end of the file and one offset changes.

    So everything else survives byte for byte, even fields that the schema does not know.
    """
    extent = source.extent
    padding = -extent.size % 4
    tail = bytes(padding) + struct.pack(f"<I{len(outputs)}i", len(outputs), *outputs) + mark
    subgraph = Flatbuffer(extent.mapped()).root().table_at(ModelField.SUBGRAPHS, number)
    if extent.size + len(tail) > _LARGEST_FLATBUFFER or not subgraph.fields[SubgraphField.OUTPUTS]:
        raise UsageError(
            f"{source.source} cannot be exposed: it is over 2 GiB or has no list of outputs. Use probe -o instead."
        )
    field = subgraph.position + subgraph.fields[SubgraphField.OUTPUTS]
    patches = {field: struct.pack("<I", extent.size + padding - field)}
    if model.packed_files:
        patches |= _zip_comment_patch(extent, len(tail))
    file.writelines(extent.chunks())
    file.write(tail)
    for position, replacement in patches.items():
        file.seek(position)
        file.write(replacement)


def _zip_comment_patch(extent: Extent, added: int) -> dict[int, bytes]:
    """Packed label files stay readable if the zip's comment covers what follows it."""
    with zipfile.ZipFile(extent.stream()) as archive:
        length = len(archive.comment)
    return {extent.size - length - 2: struct.pack("<H", min(length + added, _LONGEST_ZIP_COMMENT))}


def replacement_key(tensor: int) -> str:
    return f"replaced tensor {tensor}"


def with_replaceable(content: bytes, number: int, tensors: Sequence[int]) -> bytes:
    """The ops that read each of these tensors read a new input instead. Those follow the subgraph's other tensors."""
    model = bindings.ModelT.InitFromPackedBuf(content)
    subgraph = model.subgraphs[number]
    stand_ins = {tensor: index for index, tensor in enumerate(tensors, len(subgraph.tensors))}
    subgraph.tensors += [copy.copy(subgraph.tensors[tensor]) for tensor in tensors]
    subgraph.inputs = [*subgraph.inputs, *stand_ins.values()]
    for operator in subgraph.operators:
        if operator.inputs is not None:
            operator.inputs = [stand_ins.get(tensor, tensor) for tensor in operator.inputs]
    for signature in model.signatureDefs or ():
        if signature.subgraphIndex == number:
            signature.inputs += [bindings.TensorMapT(replacement_key(old), new) for old, new in stand_ins.items()]
    return _with_outside_data(model, content)


def _with_outside_data(model: Any, original: bytes) -> bytes:
    """Data that lies behind the flatbuffer is found by its offset in the file, so the whole original follows."""
    packed = _packed(model, len(original))
    buffers = [buffer for buffer in model.buffers or () if buffer.offset > 1]
    operators = [op for graph in model.subgraphs for op in graph.operators or () if op.largeCustomOptionsOffset > 1]
    if not buffers and not operators:
        return packed
    shift = len(packed) + -len(packed) % _ALIGNMENT
    for buffer in buffers:
        buffer.offset += shift
    for operator in operators:
        operator.largeCustomOptionsOffset += shift
    return _packed(model, len(packed)).ljust(shift, b"\0") + original


def _packed(model: Any, expected_size: int) -> bytes:
    builder = flatbuffers.Builder(min(expected_size + (1 << 16), 1 << 28))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
