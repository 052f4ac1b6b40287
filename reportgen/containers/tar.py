"""Tar archives, plain or packed by gzip."""

import tarfile
from collections.abc import Iterator
from functools import partial
from typing import IO, cast

from reportgen import limits
from reportgen.containers.allowance import Allowance
from reportgen.containers.base import MAGIC_BYTES, Container, Entry, Trouble
from reportgen.containers.gz import inflated_head, is_gzip
from reportgen.containers.names import is_fit_to_quote, plain_name
from reportgen.containers.streams import Inflated, guarded
from reportgen.core.extent import CHUNK_BYTES, Extent
from reportgen.core.text import path_text
from reportgen.errors import damaged

_CAUSE = "a header or a member of the tar archive cannot be read"


class Tar(Container):
    name = "tar"
    title = "tar archive"
    extensions = frozenset({".tar", ".tgz"})
    when_empty = "A tar archive with no model in it."
    imports = ("import tarfile",)
    setup = 'archive = tarfile.open(fileobj=file, encoding="utf-8")'

    def recognise(self, head: bytes, suffix: str) -> bool:
        block = inflated_head(head, tarfile.BLOCKSIZE) if is_gzip(head) else head[: tarfile.BLOCKSIZE]
        try:
            tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
        except tarfile.HeaderError:
            return False
        return True

    def entries(self, whole: Extent, file_name: str, allowance: Allowance) -> Iterator[Entry | Trouble]:
        is_packed = is_gzip(whole.read(0, 2))
        stream = cast(IO[bytes], Inflated(whole, allowance)) if is_packed else whole.stream()
        try:
            archive = tarfile.TarFile(fileobj=guarded(stream, None, limits.HEADER_BYTES), encoding="utf-8")
            yield from _entries(archive, stream, None if is_packed else whole, allowance)
        except tarfile.TarError as error:
            raise damaged(_CAUSE) from error
        # tarfile takes a damaged header for the end.
        stream.seek(archive.offset)
        if stream.read(tarfile.BLOCKSIZE).strip(b"\0"):
            raise damaged(_CAUSE)
        while is_packed and stream.read(CHUNK_BYTES):
            pass  # gzip's checksum comes last


def _entries(
    archive: tarfile.TarFile, stream: IO[bytes], plain: Extent | None, allowance: Allowance
) -> Iterator[Entry]:
    """Symbolic links are passed over. A hard link is how tar stores a second copy."""
    files: dict[str, Entry] = {}
    for position, info in enumerate(archive):
        allowance.count_entry()
        if info.size < 0:
            raise damaged(_CAUSE)
        name = plain_name(path_text(info.name))
        if info.islnk() and info.linkname in files:
            yield files[info.linkname]._replace(name=name, repeats=files[info.linkname].name)
        elif info.isreg():
            key = repr(info.name) if is_fit_to_quote(info.name) else f"archive.getmembers()[{position}]"
            opener = partial(_open, archive, info)
            stored = plain.part(info.offset_data, info.size, "a member") if plain and not info.issparse() else None
            stream.seek(info.offset_data)
            head = stream.read(min(info.size, MAGIC_BYTES))
            files[info.name] = Entry(name, info.size, head, opener, f"archive.extractfile({key}).read()", stored)
            yield files[info.name]


def _open(archive: tarfile.TarFile, info: tarfile.TarInfo) -> IO[bytes]:
    member = archive.extractfile(info)
    assert member
    return member
