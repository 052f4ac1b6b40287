"""A copy of a model with inner tensors among its outputs, which no runtime reuses."""

import os
import struct
import zipfile
from collections.abc import Sequence
from pathlib import Path

from reportgen.core.flat import Flatbuffer
from reportgen.errors import UsageError
from reportgen.execute.subject import Subject, open_subject
from reportgen.formats.tflite.read.schema import ModelField, SubgraphField
from reportgen.site.attachments import MARK, check_replaceable, replacing

_LARGEST_FLATBUFFER = (1 << 31) - 1
_LONGEST_ZIP_COMMENT = 0xFFFF


def expose_tensors(
    path: str | os.PathLike[str],
    copy: str | os.PathLike[str],
    tensors: Sequence[int | str],
    *,
    signature: str | None = None,
) -> list[int]:
    """Returns the copy's output tensors: the original's, then the new ones.

    The new list goes at the end of the file and one offset changes. So everything else survives byte for byte,
    even fields that the schema does not know.
    """
    target = Path(copy)
    if not tensors:
        raise UsageError("Say which tensors to expose, with --tensor.")
    with open_subject(Path(path), signature) as subject:
        if target.exists() and os.path.samestat(target.stat(), os.fstat(subject.extent.file.fileno())):
            raise UsageError(f"{target} is the original. Give the copy another name.")
        check_replaceable(target)
        outputs = subject.graph.outputs + [
            index for index in subject.tensor_indices(tensors) if index not in subject.graph.outputs
        ]
        size = subject.extent.size
        padding = -size % 4
        tail = bytes(padding) + struct.pack(f"<I{len(outputs)}i", len(outputs), *outputs) + MARK.encode()
        subgraph = Flatbuffer(subject.extent.mapped()).root().table_at(ModelField.SUBGRAPHS, subject.graph_index)
        if size + len(tail) > _LARGEST_FLATBUFFER or not subgraph.fields[SubgraphField.OUTPUTS]:
            raise UsageError(
                f"{path} cannot be exposed: it is over 2 GiB or has no list of outputs. Use probe -o instead."
            )
        field = subgraph.position + subgraph.fields[SubgraphField.OUTPUTS]
        patches = {field: struct.pack("<I", size + padding - field)} | _zip_comment_patch(subject, len(tail))
        with replacing(target) as file:
            file.writelines(subject.extent.chunks())
            file.write(tail)
            for position, replacement in patches.items():
                file.seek(position)
                file.write(replacement)
    return outputs


def _zip_comment_patch(subject: Subject, added: int) -> dict[int, bytes]:
    """Packed label files stay readable if the zip's comment covers what follows it."""
    if not subject.model.packed_files:
        return {}
    with zipfile.ZipFile(subject.extent.stream()) as archive:
        length = len(archive.comment)
    return {subject.extent.size - length - 2: struct.pack("<H", min(length + added, _LONGEST_ZIP_COMMENT))}
