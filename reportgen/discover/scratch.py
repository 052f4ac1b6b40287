"""Temporary files for the models that are packed, or that need files of their own."""

import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reportgen.errors import ModelError

_NOT_PORTABLE = re.compile(r'[\x00-\x1f<>:"|?*\\]|[. ]\Z|\A(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|\Z))', re.I)
_LONGEST_NAME_BYTES = 240


class NoRoom(ModelError):
    """Unpacking failed through no fault of the container."""


class Scratch:
    """Its folder goes when the last reference to it does. A copy in another process owns nothing."""

    def __init__(self) -> None:
        self._top: Path | None = None
        self._count = 0

    def new_folder(self) -> Path:
        with writing():
            if self._top is None:
                self._top = Path(tempfile.mkdtemp(prefix=".reportgen-"))
                weakref.finalize(self, shutil.rmtree, self._top, ignore_errors=True)
            self._count += 1
            folder = self._top / str(self._count)
            folder.mkdir()
        return folder


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except (FileExistsError, NotADirectoryError) as error:
        raise ModelError("Two of its files have names that clash here.") from error
    except OSError as error:
        raise NoRoom(f"A member cannot be unpacked to the temporary folder: {error.strerror}.") from error


def safe_name(name: str) -> str:
    """A relative path that stays inside its folder on every system. `name` is from `plain_name`."""
    parts = (part.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore") for part in name.split("/"))
    return "/".join(_NOT_PORTABLE.sub("_", part) for part in parts)
