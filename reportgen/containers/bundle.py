"""The TFLite models inside a MediaPipe `.task` bundle, which is a zip and may hold further bundles."""

import shutil
import struct
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from reportgen import limits
from reportgen.core.extent import Extent, whole_file
from reportgen.core.zips import ZIP_ERRORS, check_unpacked_size
from reportgen.discover.sniff import is_tflite, is_zip
from reportgen.errors import ModelError, damaged

_LOCAL_HEADER = struct.Struct("<26xHH")


def members(bundle: Extent, depth: int = 1) -> Iterator[tuple[str, Extent]]:
    """Each extent is valid until the next is taken. No member's name is ever used as a path."""
    limits.check(depth, limits.BUNDLE_DEPTH, "bundles nested in one another")
    try:
        with zipfile.ZipFile(bundle.stream()) as archive:
            limits.check(len(archive.infolist()), limits.BUNDLE_MEMBERS, "members")
            check_unpacked_size(archive, bundle.size)
            for name, info in sorted({_plain_name(info.filename): info for info in archive.infolist()}.items()):
                with archive.open(info) as member:
                    head = member.read(8)
                if is_tflite(head):
                    with _opened(bundle, archive, info) as extent:
                        yield name, extent
                elif is_zip(head):
                    with _opened(bundle, archive, info) as extent:
                        yield from ((f"{name}/{inner}", found) for inner, found in members(extent, depth + 1))
    except ZIP_ERRORS as error:
        raise damaged("its zip directory or a member cannot be read") from error


def _plain_name(name: str) -> str:
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")) or "unnamed"


@contextmanager
def _opened(bundle: Extent, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[Extent]:
    if info.compress_type == zipfile.ZIP_STORED:
        name_length, extra_length = _LOCAL_HEADER.unpack(bundle.read(info.header_offset, _LOCAL_HEADER.size))
        start = info.header_offset + _LOCAL_HEADER.size + name_length + extra_length
        yield bundle.part(start, info.file_size, "a member")
        return
    with tempfile.TemporaryFile() as unpacked, archive.open(info) as member:
        try:
            shutil.copyfileobj(member, unpacked)
            unpacked.flush()
        except OSError as error:
            raise ModelError(f"A member cannot be unpacked: {error.strerror or error}.") from error
        yield whole_file(unpacked)
