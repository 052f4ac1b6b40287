"""Guards for zip files that other people made."""

import lzma
import struct
import zipfile
import zlib

from reportgen import limits

# zipfile lets each of these out for one kind of damage or another.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, EOFError, OSError, RuntimeError, ValueError)


def is_zip(head: bytes) -> bool:
    # MediaPipe pads the start of a bundle to align its members.
    return head[:8].lstrip(b"\0").startswith(b"PK\x03\x04")


def check_unpacked_size(archive: zipfile.ZipFile, packed_size: int) -> None:
    unpacked = sum(info.file_size for info in archive.infolist())
    limits.check(unpacked, most_written(packed_size), "bytes once unpacked")


def most_inflated(packed_size: int) -> int:
    return packed_size * limits.PACKING_RATIO + 64 * limits.MIB


def most_written(packed_size: int) -> int:
    return min(most_inflated(packed_size), packed_size + limits.UNPACKED_BYTES)
