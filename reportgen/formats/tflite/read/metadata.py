"""The metadata entries of a TFLite file and the zip of label files behind it."""

import hashlib
import math
import struct
import zipfile
from collections.abc import Iterable

from reportgen import limits
from reportgen.core.extent import Extent
from reportgen.core.model import Finding, Metadata, PackedFile, PortMetadata
from reportgen.core.text import decode_document, decode_name, some_of
from reportgen.core.zips import ZIP_ERRORS, check_unpacked_size
from reportgen.errors import ModelError
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.read.buffers import Buffers
from reportgen.formats.tflite.read.flat import Flatbuffer, Table
from reportgen.formats.tflite.read.schema import ModelField, PairField

# Field positions in TFLite's metadata_schema.fbs, for which no dependency has bindings.
_CREDITS = {"Name": 0, "Description": 1, "Version": 2, "Author": 4, "Licence": 5}
_MODEL_SUBGRAPHS = 3
_SUBGRAPH_INPUTS, _SUBGRAPH_OUTPUTS = 2, 3
_TENSOR_NAME, _TENSOR_DESCRIPTION, _TENSOR_CONTENT, _TENSOR_STEPS, _TENSOR_FILES = 0, 1, 3, 4, 6
_FILE_NAME, _FILE_TYPE = 0, 2
_UNION_TYPE, _UNION_VALUE = 0, 1
_IMAGE, _BOXES, _AUDIO = 2, 3, 4
_NORMALIZATION = 1
_LABEL_FILE_TYPES = (2, 3)


def read_metadata(root: Table, extent: Extent, buffers: Buffers, model: TfliteModel) -> None:
    entries = {}
    for entry in root.tables(ModelField.METADATA):
        name = entry.text(PairField.NAME)
        if data := buffers.locate(entry.scalar(PairField.INDEX, "I"), f"metadata '{name}'"):
            entries[name] = data
    if entries:
        model.details["Metadata entries"] = some_of(entries, 20)
        model.other_bytes["Metadata"] = sum(data.size for data in entries.values())
    if version := entries.get("min_runtime_version"):
        model.declared_runtime = decode_name(version.read(0, 16).partition(b"\0")[0]) or None
    if plan := entries.get("OfflineMemoryAllocation"):
        raw = plan.read(12, 4 * limits.TENSORS)
        model.offline_offsets = list(struct.unpack_from(f"<{len(raw) // 4}i", raw))
    label_files: set[str] = set()
    if described := entries.get("TFLITE_METADATA"):
        try:
            model.metadata = _decode(Flatbuffer(described.read(0, 64 * limits.MIB)).root(), label_files)
        except (struct.error, ModelError):
            model.findings.append(Finding("metadata-damaged", "warning", "The embedded metadata cannot be read."))
    _read_packed_files(extent, label_files, model)


def _decode(root: Table, label_files: set[str]) -> Metadata:
    credits = {label: text for label, field in _CREDITS.items() if (text := root.text(field))}
    subgraph = next(root.tables(_MODEL_SUBGRAPHS), None)
    inputs, outputs = (
        [_decode_port(table, label_files) for table in subgraph.tables(field)] if subgraph else []
        for field in (_SUBGRAPH_INPUTS, _SUBGRAPH_OUTPUTS)
    )
    return Metadata(credits, inputs, outputs)


def _decode_port(table: Table, label_files: set[str]) -> PortMetadata:
    port = PortMetadata(table.text(_TENSOR_NAME), table.text(_TENSOR_DESCRIPTION))
    if content := table.table(_TENSOR_CONTENT):
        port.content = _describe_content(content)
    for step in table.tables(_TENSOR_STEPS):
        if step.scalar(_UNION_TYPE, "B") == _NORMALIZATION and (options := step.table(_UNION_VALUE)):
            mean, std = options.numbers(0, "f"), options.numbers(1, "f")
            if math.isfinite(sum(mean) + sum(std)):
                port.mean, port.std = mean, std
    for file in table.tables(_TENSOR_FILES):
        port.files.append(file.text(_FILE_NAME))
        if file.scalar(_FILE_TYPE, "b") in _LABEL_FILE_TYPES:
            label_files.add(port.files[-1])
    return port


def _describe_content(content: Table) -> str:
    kind, properties = content.scalar(_UNION_TYPE, "B"), content.table(_UNION_VALUE)
    if properties is None:
        return ""
    if kind == _IMAGE:
        return {1: "RGB image", 2: "Grayscale image"}.get(properties.scalar(0, "b"), "Image")
    if kind == _AUDIO:
        return f"Audio at {properties.scalar(0, 'I')} Hz, channels: {properties.scalar(1, 'I')}"
    return "Bounding boxes" if kind == _BOXES else ""


def _read_packed_files(extent: Extent, label_files: set[str], model: TfliteModel) -> None:
    try:
        with zipfile.ZipFile(extent.stream()) as archive:
            limits.check(len(archive.infolist()), limits.BUNDLE_MEMBERS, "packed files")
            check_unpacked_size(archive, extent.size)
            model.packed_files = [_read_packed(archive, info, label_files) for info in archive.infolist()]
            if archive.infolist():
                start = min(info.header_offset for info in archive.infolist())
                model.other_bytes["Packed files"] = extent.size - start
    except ZIP_ERRORS:
        pass  # Most models have no zip. One that should have is reported below.
    if missing := sorted(label_files - {file.name for file in model.packed_files}):
        message = f"The metadata names label files that are not packed, or are cut off: {some_of(missing)}."
        model.findings.append(Finding("labels-missing", "warning", message))


def _read_packed(archive: zipfile.ZipFile, info: zipfile.ZipInfo, label_files: Iterable[str]) -> PackedFile:
    with archive.open(info) as member:
        digest = hashlib.file_digest(member, "sha256").hexdigest()[:16]  # type: ignore[call-overload]
    packed = PackedFile(info.filename, info.file_size, digest)
    if info.filename in label_files or ("label" in info.filename.lower() and info.filename.lower().endswith(".txt")):
        limits.check(info.file_size, limits.LABEL_FILE_BYTES, "bytes in a label file")
        packed.labels = decode_document(archive.read(info)).splitlines()
    return packed
