"""The metadata entries of a TFLite file and the zip of label files behind it."""

import struct
import zipfile

from reportgen import limits
from reportgen.core.digest import digest_of
from reportgen.core.extent import Extent
from reportgen.core.flat import Flatbuffer, Table
from reportgen.core.model import FileRole, Finding, PackedFile
from reportgen.core.packed import describe_file
from reportgen.core.text import decode_document, decode_name, some_of
from reportgen.core.zips import ZIP_ERRORS, check_unpacked_size
from reportgen.errors import ModelError
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.read.buffers import Buffers
from reportgen.formats.tflite.read.described import DESCRIPTION_FILE, LABEL_FILES, VOCABULARY_FILE, MetadataReader
from reportgen.formats.tflite.read.provenance import read_provenance
from reportgen.formats.tflite.read.schema import ModelField, PairField

# Runtimes act on these, so they decide results.
_ACTED_ON = (
    "OfflineMemoryAllocation",
    "COMPRESSION_METADATA",
    "LiteRtStamp",
    "model_control_dependencies",
    "reduced_precision_support",
)
_ROLES: dict[int | None, FileRole] = {
    DESCRIPTION_FILE: "notes",
    **dict.fromkeys((*LABEL_FILES, VOCABULARY_FILE), "vocabulary"),
}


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
    read_provenance(entries, model)
    if plan := entries.get("OfflineMemoryAllocation"):
        raw = plan.read(12, 4 * limits.TENSORS)
        model.offline_offsets = list(struct.unpack_from(f"<{len(raw) // 4}i", raw))
    model.other_settings += (digest_of((name, entries[name].sha256())) for name in _ACTED_ON if name in entries)
    reader = MetadataReader()
    if described := entries.get("TFLITE_METADATA"):
        try:
            model.metadata = reader.read(Flatbuffer(described.read(0, 64 * limits.MIB)).root())
        except (struct.error, ModelError):
            model.findings.append(Finding("metadata-damaged", "warning", "The embedded metadata cannot be read."))
    _read_packed_files(extent, reader.file_types, model)


def _read_packed_files(extent: Extent, file_types: dict[str, int], model: TfliteModel) -> None:
    try:
        with zipfile.ZipFile(extent.stream()) as archive:
            limits.check(len(archive.infolist()), limits.BUNDLE_MEMBERS, "packed files")
            check_unpacked_size(archive, extent.size)
            model.packed_files = [
                _read_packed(archive, info, file_types.get(info.filename)) for info in archive.infolist()
            ]
            if archive.infolist():
                start = min(info.header_offset for info in archive.infolist())
                model.other_bytes["Packed files"] = extent.size - start
    except ZIP_ERRORS:
        pass  # Most models have no zip. One that should have is reported below.
    label_files = {name for name, kind in file_types.items() if kind in LABEL_FILES}
    if missing := sorted(label_files - {file.name for file in model.packed_files}):
        message = f"The metadata names label files that are not packed, or are cut off: {some_of(missing)}."
        model.findings.append(Finding("labels-missing", "warning", message))


def _read_packed(archive: zipfile.ZipFile, info: zipfile.ZipInfo, file_type: int | None) -> PackedFile:
    with archive.open(info) as member:
        packed = describe_file(info.filename, info.file_size, member, _ROLES.get(file_type))
    if file_type in LABEL_FILES or ("label" in info.filename.lower() and info.filename.lower().endswith(".txt")):
        limits.check(info.file_size, limits.LABEL_FILE_BYTES, "bytes in a label file")
        packed.labels = decode_document(archive.read(info)).splitlines()
    return packed
