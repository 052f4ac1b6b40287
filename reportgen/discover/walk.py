"""Find the models under the paths that the user gave."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reportgen import limits
from reportgen.core.record.omission import Omission
from reportgen.core.text import path_text
from reportgen.discover.file import ModelFile
from reportgen.discover.sniff import EXTENSIONS, sniff
from reportgen.errors import ModelError, NotAModel, UsageError
from reportgen.formats.table import FORMATS
from reportgen.settings import Settings


@dataclass
class Discovery:
    root: Path
    files: list[ModelFile] = field(default_factory=list)
    failed: list[Omission] = field(default_factory=list)
    skipped: list[Omission] = field(default_factory=list)


def discover(paths: Sequence[Path], settings: Settings, output: Path | None = None) -> Discovery:
    """Raises UsageError if the paths hold no model, sound or damaged."""
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"{path}: no such file or folder.")
    given = [Path(os.path.abspath(path)) for path in paths]
    folders = [path if path.is_dir() else path.parent for path in given]
    try:
        found = Discovery(Path(os.path.commonpath(folders)))
    except ValueError as error:
        raise UsageError(f"The paths need a common parent folder: {error}.") from error
    candidates: dict[Path, Path] = {}
    for path, folder in zip(given, folders, strict=True):
        for file in _walk(path, output, found) if path == folder else [path]:
            candidates.setdefault(file, folder)
    sources: set[str] = set()
    for file in sorted(candidates):
        if settings.admits(_source(file, found.root)):
            _classify(file, candidates[file], found, sources)
    if not found.files and not found.failed:
        raise no_model_found(paths, found.skipped)
    return found


def no_model_found(paths: Sequence[Path], skipped: Sequence[Omission]) -> UsageError:
    reasons = "".join(f"\n  {omission.source}: {omission.reason}" for omission in skipped[:20])
    return UsageError(f"No model found in {', '.join(map(str, paths))}.{reasons}")


def _source(path: Path, root: Path) -> str:
    return path_text(path.name if path == root else path.relative_to(root).as_posix())


def _walk(top: Path, output: Path | None, found: Discovery) -> Iterator[Path]:
    seen = {os.path.realpath(output)} if output else set()
    pending = deque([top])
    while pending:
        folder = pending.popleft()
        real = os.path.realpath(folder)
        if real in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            found.failed.append(Omission(_source(folder, found.root), f"Cannot list the folder: {error.strerror}."))
            continue
        for entry in entries:
            if not os.path.isdir(entry):
                if os.path.splitext(entry.name)[1].lower() in EXTENSIONS:
                    yield Path(entry)
            elif not entry.name.startswith("."):
                # Links wait, so that a folder reached both ways goes by its own name.
                (pending.append if entry.is_symlink() else pending.appendleft)(Path(entry))


def _classify(path: Path, folder: Path, found: Discovery, sources: set[str]) -> None:
    location = path
    try:
        content = sniff(path)
        row = FORMATS.get(content.kind)
        companions = row.folder_files(path) if row and _source(path.parent, found.root) not in sources else None
        if companions is not None:
            location = path.parent
        size = sum(file.stat().st_size for file in (path, *(companions or ())))
        limits.check(size, limits.MODEL_BYTES, "bytes")
        if row:
            row.check_size(content, path.stat().st_size)
    except NotAModel as reason:
        found.skipped.append(Omission(_source(path, found.root), str(reason)))
    except ModelError as error:
        found.failed.append(Omission(_source(path, found.root), str(error)))
    except OSError as error:
        found.failed.append(Omission(_source(path, found.root), f"Cannot open the file: {error.strerror}."))
    else:
        source = _source(location, found.root)
        sources.add(source)
        found.files.append(ModelFile(source, path, content, folder, location, tuple(companions or ()), size))
