"""Find the models under the paths that the user gave."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reportgen import limits
from reportgen.core.record.omission import Omission
from reportgen.discover.file import ModelFile
from reportgen.discover.naming import Naming
from reportgen.discover.sniff import EXTENSIONS, sniff
from reportgen.errors import ModelError, NotAModel, UsageError
from reportgen.formats.table import FORMATS
from reportgen.settings import Settings

# Installed packages ship models of their own.
_PACKAGE_FOLDERS = frozenset({"site-packages", "dist-packages"})
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_LABEL_FILES = ("labels.txt", "labelmap.txt", "label_map.txt", "vocab.txt", "{}.labels", "{}_labels.txt")


@dataclass
class Discovery:
    naming: Naming
    top: Path | None
    """The folder that the user gave and that holds all else, if there is one."""
    files: list[ModelFile] = field(default_factory=list)
    failed: list[Omission] = field(default_factory=list)
    skipped: list[Omission] = field(default_factory=list)


def discover(paths: Sequence[Path], settings: Settings, output: Path | None = None) -> Discovery:
    """Raises UsageError if the paths hold no model, sound or damaged."""
    found = search(paths, settings, output)
    if not found.files and not found.failed:
        raise no_model_found(paths, found.skipped)
    return found


def search(paths: Sequence[Path], settings: Settings, output: Path | None = None) -> Discovery:
    if not paths:
        raise UsageError("No path was given. Name a model or a folder of models.")
    given = [_resolved(path) for path in paths]
    naming = Naming(given)
    found = Discovery(naming, naming.root if naming.root in given else None)
    candidates: dict[Path, Path | None] = dict.fromkeys(path for path in given if not path.is_dir())
    for folder in reversed([path for path in given if path.is_dir()]):
        candidates |= dict.fromkeys(_walk(folder, output, found), folder)
    sources: set[str] = set()
    for file in sorted(candidates):
        source = naming.source(file)
        if not settings.admits(source):
            continue
        try:
            found.files.append(_model_file(file, candidates[file], naming, sources))
            sources.add(found.files[-1].source)
        except NotAModel as reason:
            found.skipped.append(Omission(source, str(reason)))
        except ModelError as error:
            found.failed.append(Omission(source, str(error)))
        except OSError as error:
            found.failed.append(Omission(source, f"Cannot open the file: {error.strerror}."))
    return found


def no_model_found(paths: Sequence[Path], skipped: Sequence[Omission]) -> UsageError:
    reasons = "".join(f"\n  {omission.source}: {omission.reason}" for omission in skipped[:20])
    return UsageError(f"No model found in {', '.join(map(str, paths))}.{reasons}")


def is_passed_over(name: str) -> bool:
    return name.startswith(".") or name in _PACKAGE_FOLDERS


def _resolved(path: Path) -> Path:
    if not path.is_dir():
        path = next((file for row in FORMATS.values() if (file := row.file_for(path))), path)
    if not os.path.lexists(path):
        raise UsageError(f"{path}: no such file or folder.")
    return Path(os.path.abspath(path))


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
            found.failed.append(Omission(found.naming.source(folder), f"Cannot list the folder: {error.strerror}."))
            continue
        if folder != top and any(entry.name in _ENVIRONMENT_MARKS for entry in entries):
            continue
        for entry in entries:
            if is_passed_over(entry.name):
                continue
            if os.path.isdir(entry):
                # Links wait, so that a folder reached both ways goes by its own name.
                (pending.append if entry.is_symlink() else pending.appendleft)(Path(entry))
            elif os.path.splitext(entry.name)[1].lower() in EXTENSIONS:
                yield Path(entry)


def _model_file(path: Path, folder: Path | None, naming: Naming, taken: set[str]) -> ModelFile:
    """`folder` is the given one that it was found in."""
    content = sniff(path)
    row = FORMATS.get(content.kind)
    companions = row.folder_files(path) if row else None
    if companions is not None and naming.folder_source(path) in taken:
        companions = None  # the same model in text form
    size = sum(file.stat().st_size for file in (path, *(companions or ())))
    limits.check(size, limits.MODEL_BYTES, "bytes")
    if row:
        row.check_size(content, path.stat().st_size)
    labels = (path.with_name(name.replace("{}", path.stem)) for name in _LABEL_FILES)
    return ModelFile(
        source=naming.source(path) if companions is None else naming.folder_source(path),
        path=path,
        content=content,
        folder=folder or path.parent,
        location=path if companions is None else path.parent,
        companions=tuple(companions or ()),
        bytes=size,
        other_files=tuple(row.other_files(path) if row else ()),
        nearby_labels=tuple(filter(os.path.isfile, labels)),
        is_named=folder is None,
    )
