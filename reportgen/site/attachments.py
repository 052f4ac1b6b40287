"""Outputs that are one file."""

import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from reportgen.core.record.index import Index
from reportgen.core.stamps import Purpose, blank_stamp, read_stamp, seal
from reportgen.errors import UsageError
from reportgen.site.unstamped import unstamped_purpose


@dataclass(frozen=True)
class Attachment:
    """A file to write. It replaces only one that reportgen wrote whole for the same purpose, and never an input."""

    path: Path
    purpose: Purpose
    inputs: Sequence[Path] = ()

    def check(self) -> None:
        """Writing checks too. This is for refusing before any work is done."""
        refuse_inputs(self.path, self.inputs)
        try:
            objection = self._objection() if os.path.lexists(self.path) else None
        except OSError as error:
            raise cannot_write(self.path, error) from error
        if objection:
            raise UsageError(f"{self.path} exists and {objection}. Delete it or choose another name.")

    def _objection(self) -> str | None:
        if self.path.is_symlink() or not self.path.is_file():
            return "reportgen did not write it"
        if not self.path.stat().st_size:
            return None
        with self.path.open("rb") as file:
            stamp = read_stamp(file)
        purpose = stamp.purpose if stamp else unstamped_purpose(self.path)
        if purpose is None:
            return "reportgen did not write it, or not all of it"
        if purpose != self.purpose:
            return f"is reportgen's {purpose}, not its {self.purpose}"
        return "was changed after reportgen wrote it" if stamp and not stamp.is_intact else None

    @property
    def stamp(self) -> bytes:
        return blank_stamp(self.purpose)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """What is written must end with `stamp`."""
        self.check()
        with replacing(self.path) as file:
            yield file
            seal(file)

    @contextmanager
    def open_zip(self) -> Iterator[zipfile.ZipFile]:
        with self.open() as file, zipfile.ZipFile(file, "w") as archive:
            archive.comment = self.stamp
            yield archive

    def write_text(self, parts: Iterable[str]) -> None:
        """HTML or Markdown."""
        with self.open() as file:
            file.writelines(part.encode() for part in parts)
            file.write(b"\n<!-- " + self.stamp + b" -->\n")


def refuse_inputs(path: Path, inputs: Iterable[Path]) -> None:
    """An input may be named as a member of a container."""
    for given in inputs if path.is_file() else ():
        if any(place.is_file() and place.samefile(path) for place in (given, *given.parents)):
            raise UsageError(f"{path} is one of the inputs. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all."""
    partial = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("x+b") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def cannot_write(path: Path, error: OSError) -> UsageError:
    return UsageError(f"Cannot write {path}: {error.strerror or error}.")


def write_zip(site: Path, index: Index, attachment: Attachment) -> None:
    """With fixed dates and modes, so that the same site gives the same bytes."""
    with attachment.open_zip() as archive:
        for name in index.files:
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o100644 << 16
            archive.writestr(info, (site / name).read_bytes(), zipfile.ZIP_DEFLATED, 4)
