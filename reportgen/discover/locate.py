"""A path that names one model: a file, a SavedModel's folder, or `bundle.task/member.tflite`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from reportgen.core.record.omission import Omission
from reportgen.discover.file import ModelFile
from reportgen.discover.walk import discover
from reportgen.errors import ModelError, UsageError, nearest
from reportgen.settings import Settings

Found = TypeVar("Found")


@dataclass(frozen=True)
class Located:
    path: Path
    file: ModelFile
    member: str | None

    def choose(self, by_source: Mapping[str, Found], failed: Sequence[Omission]) -> list[Found]:
        """What the path asked for, out of what reading the file gave."""
        for failure in failed:
            if self.member in (None, failure.source) or failure.source == self.file.source:
                raise ModelError(
                    f"{self.path if failure.source == self.file.source else failure.source}: {failure.reason}"
                )
        if not by_source:
            raise UsageError(f"No model found in {self.path}.")
        if self.member and self.member not in by_source:
            raise UsageError(f"There is no {self.member}.{nearest(self.member, by_source)}")
        return [by_source[self.member]] if self.member else [by_source[source] for source in sorted(by_source)]


def locate_model(path: Path) -> Located:
    container = next((parent for parent in path.parents if parent.is_file()), path)
    found = discover([container], Settings())
    if not found.files:
        raise ModelError(f"{container}: {found.failed[0].reason}")
    files = [file for file in found.files if file.location == found.top] or found.files
    if len(files) > 1:
        raise UsageError(f"{path} holds {len(files)} models. Name one, or use 'reportgen build'.")
    member = None if container == path else f"{files[0].source}/{path.relative_to(container).as_posix()}"
    return Located(path, files[0], member)
