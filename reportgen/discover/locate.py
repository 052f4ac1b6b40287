"""A path that names a model: a file, a SavedModel's folder, a checkpoint's prefix, or `container/member`."""

from collections.abc import Sequence
from pathlib import Path

from reportgen.core.record.omission import Omission
from reportgen.core.text import some_of
from reportgen.discover.file import ModelFile
from reportgen.discover.walk import discover
from reportgen.errors import ModelError, UsageError
from reportgen.settings import Settings


def locate_models(path: Path) -> list[ModelFile]:
    """The one model, or each in the container."""
    found = discover([path], Settings())
    if not path.is_dir() or not found.files:
        refuse_failure(path, found.failed)
    files = [file for file in found.files if file.location == found.top] or found.files
    if len({file.path for file in files}) > 1:
        raise UsageError(f"{path} holds {len(files)} models. Name one, or use 'reportgen build'.")
    return files


def locate_model(path: Path) -> ModelFile:
    files = locate_models(path)
    if len(files) > 1:
        members = some_of((file.source for file in files), 10)
        raise UsageError(f"{path} holds {len(files)} models. Name one of {members}.")
    return files[0]


def refuse_failure(path: Path, failed: Sequence[Omission]) -> None:
    """Names the model as the user did, and a member by its source if the user named only its container."""
    for failure in failed:
        is_as_named = "/" not in failure.source or path.as_posix().endswith(failure.source)
        raise ModelError(f"{path if is_as_named else failure.source}: {failure.reason}")
