"""The TFLite models inside a MediaPipe `.task` bundle, which is a zip and may hold further bundles."""

import shutil
import struct
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from reportgen import limits
from reportgen.containers.base import Container, Member
from reportgen.core.extent import Extent, whole_file
from reportgen.core.model import PackedFile
from reportgen.core.packed import describe_file
from reportgen.core.zips import ZIP_ERRORS, check_unpacked_size, is_zip
from reportgen.errors import ModelError, damaged
from reportgen.formats.table import FORMATS

_LOCAL_HEADER = struct.Struct("<26xHH")


class Bundle(Container):
    name = "bundle"
    extensions = frozenset({".task"})
    when_empty = "A zip archive with no TFLite model in it."

    def recognise(self, head: bytes, suffix: str) -> bool:
        return is_zip(head) and suffix != ".keras"

    def members(self, extent: Extent) -> Iterator[Member]:
        return _members(extent, "", (), 1)


def _members(bundle: Extent, prefix: str, outer_files: tuple[PackedFile, ...], depth: int) -> Iterator[Member]:
    limits.check(depth, limits.BUNDLE_DEPTH, "bundles nested in one another")
    try:
        with zipfile.ZipFile(bundle.stream()) as archive:
            limits.check(len(archive.infolist()), limits.BUNDLE_MEMBERS, "members")
            check_unpacked_size(archive, bundle.size)
            held, files = [], list(outer_files)
            for name, info in sorted({_plain_name(info.filename): info for info in archive.infolist()}.items()):
                with archive.open(info) as member:
                    head = member.peek(8)[:8]  # type: ignore[attr-defined]
                    if (content := FORMATS["tflite"].recognise(head)) or is_zip(head):
                        held.append((prefix + name, info, content))
                    elif not info.is_dir():
                        files.append(describe_file(prefix + name, info.file_size, member))
            for name, info, content in held:
                opening = _opening(info)
                with _opened(bundle, archive, info) as extent:
                    if content:
                        yield Member(name, content, extent, tuple(files), opening)
                    else:
                        inner = _members(extent, f"{name}/", tuple(files), depth + 1)
                        yield from (member._replace(opening=opening + member.opening) for member in inner)
    except ZIP_ERRORS as error:
        raise damaged("its zip directory or a member cannot be read") from error


def _opening(info: zipfile.ZipInfo) -> tuple[str, ...]:
    return "import io", "import zipfile", f"content = zipfile.ZipFile(io.BytesIO(content)).read({info.filename!r})"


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
