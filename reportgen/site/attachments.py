"""Outputs that are one file."""

import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from reportgen.core.record.index import Index
from reportgen.errors import UsageError

MARK = "Written by reportgen"
"""Near the start or the end of each such file, so that a later run can tell it from someone else's."""
_MARKED_WITHIN = 1024


def is_marked(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_MARKED_WITHIN)
        file.seek(max(path.stat().st_size - _MARKED_WITHIN, 0))
        return not head or MARK.encode() in head + file.read()


def check_replaceable(path: Path, is_ours: Callable[[Path], bool] = is_marked) -> None:
    if os.path.lexists(path) and (path.is_symlink() or not path.is_file() or not is_ours(path)):
        raise UsageError(f"{path} exists and reportgen did not write it. Delete it or choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all."""
    partial = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def cannot_write(path: Path, error: OSError) -> UsageError:
    return UsageError(f"Cannot write {path}: {error.strerror or error}.")


def write_markdown(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(f"{text}\n<!-- {MARK} -->\n".encode())


def write_zip(site: Path, index: Index, file: BinaryIO) -> None:
    """With fixed dates and modes, so that the same site gives the same bytes."""
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = MARK.encode()
        for name in index.files:
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o100644 << 16
            archive.writestr(info, (site / name).read_bytes(), zipfile.ZIP_DEFLATED, 4)
