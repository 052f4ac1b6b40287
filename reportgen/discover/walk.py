"""Find the models under the paths that the user gave."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from threading import Event

from reportgen import limits
from reportgen.containers.table import CONTAINERS
from reportgen.core.packed import label_names
from reportgen.core.record.omission import Omission
from reportgen.core.source import Content
from reportgen.core.text import path_text
from reportgen.discover.file import ModelFile
from reportgen.discover.holder import Holder
from reportgen.discover.listing import Memory
from reportgen.discover.naming import Naming
from reportgen.discover.sniff import EXTENSIONS, MODEL_EXTENSIONS, Ordinary, Unopened, is_passed_over, sniff, suffix_of
from reportgen.errors import ModelError, NotAModel, UsageError
from reportgen.formats.table import FORMATS
from reportgen.settings import Settings

_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_MOST_THREADS = 4


@dataclass
class Discovery:
    naming: Naming
    top: Path | None
    """The folder that the user gave and that holds all else, if there is one."""
    files: list[ModelFile] = field(default_factory=list)
    failed: list[Omission] = field(default_factory=list)
    skipped: list[Omission] = field(default_factory=list)
    holders: dict[Path, Holder] = field(default_factory=dict)
    lone_file: str | None = None
    """The source of the one model or container that the user named, if that is what they did."""

    def unpacked(self, file: ModelFile) -> ModelFile:
        """Ready to be read. Raises ModelError if it cannot be."""
        return self.holders[file.path].unpacked(file) if file.member and not file.stored else file


def discover(
    paths: Sequence[Path], settings: Settings, output: Path | None = None, memory: Memory | None = None
) -> Discovery:
    """Raises UsageError if the paths hold no model, sound or damaged."""
    found = search(paths, settings, output, memory)
    if not found.files and not found.failed:
        raise no_model_found(paths, found.skipped)
    return found


def search(
    paths: Sequence[Path], settings: Settings, output: Path | None = None, memory: Memory | None = None
) -> Discovery:
    if not paths:
        raise UsageError("No path was given. Name a model or a folder of models.")
    given: dict[Path, list[str]] = {}
    for path, member in map(_resolved, paths):
        given.setdefault(path, []).append(member)
    naming = Naming(list(given))
    found = Discovery(naming, naming.root if naming.root in given else None)
    candidates: dict[Path, Path | None] = dict.fromkeys(path for path in given if not path.is_dir())
    for folder in reversed([path for path in given if path.is_dir()]):
        candidates |= dict.fromkeys(_walk(folder, output, found), folder)
    sources: set[str] = set()
    for file in sorted(candidates, key=attrgetter("parts")):
        members = given[file] if candidates[file] is None and all(given[file]) else []
        _add(found, file, candidates[file], members, settings, sources)
    _open_all(list(found.holders.values()), memory or Memory())
    for holder in found.holders.values():
        _add_members(found, holder, settings)
    found.files.sort(key=lambda file: file.path.parts)
    if len(paths) == 1:
        found.lone_file = _lone_file(found)
    return found


def no_model_found(paths: Sequence[Path], skipped: Sequence[Omission]) -> UsageError:
    reasons = "".join(f"\n  {omission.source}: {omission.reason}" for omission in skipped[:20])
    return UsageError(f"No model found in {', '.join(map(str, paths))}.{reasons}")


def _add(
    found: Discovery, path: Path, folder: Path | None, members: list[str], settings: Settings, sources: set[str]
) -> None:
    """Most source files end at the first step, so even their names are not worked out before it."""
    if settings.exclude and settings.excludes(found.naming.source(path)):
        return
    is_named = folder is None
    try:
        content = sniff(path, is_named)
        if container := CONTAINERS.get(content.kind):
            found.holders[path] = Holder(path, found.naming.source(path), container, folder, members, settings)
        elif members:
            raise UsageError(f"There is no {path / members[0]}: {path.name} is itself a model, and holds no others.")
        elif settings.admits(found.naming.source(path)):
            found.files.append(_model_file(path, content, folder, found.naming, sources))
            sources.add(found.files[-1].source)
        return
    except NotAModel as skipping:
        if isinstance(skipping, Ordinary) and not is_named:
            return
        omissions, reason = (
            found.failed if is_named and isinstance(skipping, Unopened) else found.skipped,
            str(skipping),
        )
    except ModelError as error:
        omissions, reason = found.failed, str(error)
    except OSError as error:
        if not is_named and suffix_of(path.name) not in MODEL_EXTENSIONS:
            return
        omissions, reason = found.failed, f"Cannot open the file: {error.strerror}."
    if settings.admits(source := found.naming.source(path)):
        omissions.append(Omission(source, reason))


def _open_all(holders: list[Holder], memory: Memory) -> None:
    """Side by side, since inflating and hashing let other threads run."""
    stop = Event()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        try:
            list(threads.map(lambda holder: holder.open(memory, stop), holders))
        finally:
            stop.set()


def _add_members(found: Discovery, holder: Holder, settings: Settings) -> None:
    found.files += holder.files()
    for trouble in holder.listing.troubles:
        source = f"{holder.source}/{trouble.name}".removesuffix("/")
        if settings.admits(source):
            fails = trouble.fails == "always" or (trouble.fails == "if promised" and holder.is_strict)
            (found.failed if fails else found.skipped).append(Omission(source, trouble.reason))
    is_filtered = bool(settings.include or settings.exclude)
    if holder.is_strict and not (holder.listing.members or holder.listing.troubles or is_filtered):
        found.skipped.append(Omission(holder.source, holder.container.when_empty))


def _lone_file(found: Discovery) -> str | None:
    if found.top is not None:
        return next((file.source for file in found.files if file.location == found.top and len(found.files) == 1), None)
    for holder in found.holders.values() if found.files else ():
        if not holder.named_members:
            return holder.source
        return found.files[0].source if len(found.files) == 1 else f"{holder.source}/{holder.named_members[0]}"
    return found.files[0].source if found.files else None


def _resolved(path: Path) -> tuple[Path, str]:
    """What is on disk, and the rest of the path if that is a container."""
    if not os.path.isdir(path):
        path = next((file for row in FORMATS.values() if (file := row.file_for(path))), path)
    if os.path.lexists(path):
        return Path(os.path.abspath(path)), ""
    if container := next((parent for parent in path.parents if os.path.isfile(parent)), None):
        return Path(os.path.abspath(container)), path_text(path.relative_to(container).as_posix())
    raise UsageError(f"{path}: no such file or folder.")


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
            if _is_folder(entry):
                # Links wait, so that a folder reached both ways goes by its own name.
                (pending.append if entry.is_symlink() else pending.appendleft)(Path(entry))
            elif suffix_of(entry.name) in EXTENSIONS:
                yield Path(entry)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _model_file(path: Path, content: Content, folder: Path | None, naming: Naming, taken: set[str]) -> ModelFile:
    """`folder` is the given one that it was found in."""
    row = FORMATS[content.kind]
    companions = row.folder_files(path)
    if companions is not None and naming.folder_source(path) in taken:
        companions = None  # the same model in text form
    size = sum(file.stat().st_size for file in (path, *(companions or ())))
    limits.check(size, limits.MODEL_BYTES, "bytes")
    row.check_size(content, path.stat().st_size)
    labels = map(path.with_name, label_names(path.stem))
    return ModelFile(
        source=naming.source(path) if companions is None else naming.folder_source(path),
        path=path,
        content=content,
        folder=folder or path.parent,
        location=path if companions is None else path.parent,
        companions=tuple(companions or ()),
        bytes=size,
        other_files=tuple(row.other_files(path)),
        nearby_labels=tuple(filter(os.path.isfile, labels)),
        is_named=folder is None,
    )
