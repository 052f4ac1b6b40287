"""The arrays in a .npy or .npz file, read a few rows at a time so that memory does not grow with their number."""

import math
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np

from reportgen.core.zips import ZIP_ERRORS
from reportgen.errors import UsageError
from reportgen.formats.runner import Array

ONLY_ARRAY = ""
"""The name of a .npy file's array."""


class Rows(Protocol):
    """Anything whose first axis counts samples."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: list[int], /) -> Array: ...


class StoredArray:
    def __init__(self, file: IO[bytes], size: int, origin: str) -> None:
        self._file, self._origin = file, origin
        is_first_version = np.lib.format.read_magic(file) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        self.shape, is_by_column, self.dtype = read_header(file)
        self._start = file.tell()
        if self.dtype.hasobject:
            raise UsageError(
                f"{origin} holds pickled Python objects, which could run code and are not loaded. "
                "Save plain arrays whose samples all have one shape."
            )
        if self._start + math.prod(self.shape) * self.dtype.itemsize > size or min(self.shape, default=0) < 0:
            raise UsageError(f"{origin} is cut short. Copy or save it again.")
        self._whole = self._read(0, self.shape[::-1]).T if is_by_column else None

    def __getitem__(self, rows: list[int]) -> Array:
        if self._whole is not None:
            return self._whole[rows]
        read = {row: self._read(row * math.prod(self.shape[1:]), self.shape[1:]) for row in sorted(set(rows))}
        return np.stack([read[row] for row in rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self._read(0, self.shape) if self._whole is None else self._whole

    def _read(self, first: int, shape: Sequence[int]) -> Array:
        try:
            self._file.seek(self._start + first * self.dtype.itemsize)
            return np.frombuffer(self._file.read(math.prod(shape) * self.dtype.itemsize), self.dtype).reshape(shape)
        except ZIP_ERRORS as error:
            raise UsageError(f"{self._origin} is damaged. Copy or save it again.") from error


@contextmanager
def open_arrays(path: Path) -> Iterator[dict[str, StoredArray]]:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}. Name a .npy or .npz file, or a folder of pictures.") from error
        try:
            arrays = _arrays_in(file, path, stack)
        except ZIP_ERRORS as error:
            raise UsageError(f"{path} is not a .npy or .npz file of plain arrays.") from error
        yield arrays


def _arrays_in(file: IO[bytes], path: Path, stack: ExitStack) -> dict[str, StoredArray]:
    start = file.read(2)
    file.seek(0)
    if start.startswith(b"\x80"):
        raise UsageError(f"{path} is a pickle, which could run code and is not loaded. Save it with numpy.save.")
    if start != b"PK":
        return {ONLY_ARRAY: StoredArray(file, path.stat().st_size, str(path))}
    archive = stack.enter_context(zipfile.ZipFile(file))
    return {
        member.filename.removesuffix(".npy"): StoredArray(
            stack.enter_context(archive.open(member)), member.file_size, str(path)
        )
        for member in archive.infolist()
    }
