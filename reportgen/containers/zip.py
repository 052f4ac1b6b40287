"""Zip archives, which Android's apps and libraries are too."""

import bz2
import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, BinaryIO, cast

from reportgen import limits
from reportgen.containers.allowance import Allowance
from reportgen.containers.base import MAGIC_BYTES, Container, Entry, Trouble
from reportgen.containers.names import is_fit_to_quote, plain_name
from reportgen.containers.streams import guarded
from reportgen.core.extent import Extent
from reportgen.core.stamps import MARK
from reportgen.core.zips import ZIP_ERRORS, is_zip
from reportgen.errors import ModelError

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_LZMA_HEADER = struct.Struct("<4xBI")
_ENCRYPTED = 1
# Past the longest table of codes that a deflate block can start with.
_PACKED_HEAD_BYTES = 1024
_LARGEST_LZMA_DICTIONARY = 256 * limits.MIB


class Zip(Container):
    name = "zip"
    title = "zip archive"
    extensions = frozenset({".zip", ".apk", ".aar", ".aab"})
    when_empty = "A zip archive with no model in it."
    imports = ("import zipfile",)
    setup = "archive = zipfile.ZipFile(file)"

    def recognise(self, head: bytes, suffix: str) -> bool:
        # An empty or spanned archive starts with another mark.
        return is_zip(head) or (suffix in self.extensions and head.startswith(b"PK"))

    def entries(self, whole: Extent, file_name: str, allowance: Allowance) -> Iterator[Entry | Trouble]:
        archive = open_zip(whole)
        # In our own attachments, only a member that someone added can be a model, and its name will say so.
        is_own = archive.comment.startswith(MARK.encode())
        return zip_entries(archive, whole, allowance, peek=not is_own)


def open_zip(whole: Extent) -> zipfile.ZipFile:
    return zipfile.ZipFile(guarded(whole.stream(), whole.size, limits.ZIP_DIRECTORY_BYTES))


def zip_entries(archive: zipfile.ZipFile, whole: Extent, allowance: Allowance, peek: bool = True) -> Iterator[Entry]:
    for position, info in enumerate(archive.infolist()):
        allowance.count_entry()
        if info.filename.endswith(("/", "\\")):
            continue
        head, stored = _look_into(whole, info) if peek else (b"", None)
        key = repr(info.filename) if is_fit_to_quote(info.filename) else f"archive.infolist()[{position}]"
        opener = partial(_open, archive, whole, info)
        yield Entry(plain_name(info.filename), info.file_size, head, opener, f"archive.read({key})", stored)


def _look_into(whole: Extent, info: zipfile.ZipInfo) -> tuple[bytes, Extent | None]:
    """Its first bytes, without the cost of opening it. Damage shows if the member is ever opened."""
    if info.flag_bits & _ENCRYPTED:
        return b"", None
    try:
        packed = _packed(whole, info)
        if info.compress_type == zipfile.ZIP_STORED:
            return packed.read(0, MAGIC_BYTES), packed.part(0, info.file_size, "a member")
        if info.compress_type == zipfile.ZIP_DEFLATED:
            inflater = zlib.decompressobj(-zlib.MAX_WBITS)
            return inflater.decompress(packed.read(0, _PACKED_HEAD_BYTES), MAGIC_BYTES), None
    except (*ZIP_ERRORS, ModelError):
        pass
    return b"", None


def _packed(whole: Extent, info: zipfile.ZipInfo) -> Extent:
    if info.header_offset < 0:
        raise zipfile.BadZipFile
    mark, name_length, extra_length = _LOCAL_HEADER.unpack(whole.read(info.header_offset, _LOCAL_HEADER.size))
    if not is_zip(mark):
        raise zipfile.BadZipFile
    start = info.header_offset + _LOCAL_HEADER.size + name_length + extra_length
    return whole.part(start, info.compress_size, "a member")


def _open(archive: zipfile.ZipFile, whole: Extent, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & _ENCRYPTED:
        raise ModelError("It is encrypted. Unpack it with its password.")
    if info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return archive.open(info)
    # zipfile sets no bound on what one read of these may unfold to.
    packed = _packed(whole, info).stream()
    if info.compress_type == zipfile.ZIP_BZIP2:
        unpacked: IO[bytes] = bz2.BZ2File(packed)
    elif info.compress_type == zipfile.ZIP_LZMA:
        unpacked = _open_lzma(packed)
    else:
        raise ModelError(f"It is packed by zip method {info.compress_type}, which reportgen does not read. Unpack it.")
    return Extent(cast(BinaryIO, unpacked), 0, info.file_size).stream()


def _open_lzma(packed: BinaryIO) -> IO[bytes]:
    settings, dictionary = _LZMA_HEADER.unpack(packed.read(_LZMA_HEADER.size))
    limits.check(dictionary, _LARGEST_LZMA_DICTIONARY, "bytes of LZMA dictionary")
    bits = {"lc": settings % 9, "lp": settings // 9 % 5, "pb": settings // 45}
    filters = [{"id": lzma.FILTER_LZMA1, "dict_size": dictionary, **bits}]
    return lzma.LZMAFile(packed, format=lzma.FORMAT_RAW, filters=filters)
