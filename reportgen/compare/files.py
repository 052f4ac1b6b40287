"""Changes to the files that belong to a model: packed in it, beside it, or in the same bundle."""

from collections.abc import Iterator, Sequence

from reportgen.core.model import PackedFile
from reportgen.core.packed import role_of
from reportgen.core.record.changes import Change
from reportgen.core.record.report import Report


def file_changes(old: Report, new: Report) -> Iterator[Change]:
    yield from _changes("packed file", old.packed_files, new.packed_files)
    if old.fingerprint and new.fingerprint:
        yield from _changes("file", _without_variables(old.other_files), _without_variables(new.other_files))
    yield from nearby_changes(old, new)


def nearby_changes(old: Report, new: Report) -> Iterator[Change]:
    """A file that lies beside only one side may have been another model's."""
    beside = {file.name for file in new.nearby_labels}
    yield from _changes(
        "file", [file for file in old.nearby_labels if file.name in beside], new.nearby_labels, tell_added=False
    )


def _without_variables(files: Sequence[PackedFile]) -> list[PackedFile]:
    """Those are compared one by one, as weights."""
    return [file for file in files if file.role != "variables"]


def _changes(
    kind: str, old: Sequence[PackedFile], new: Sequence[PackedFile], tell_added: bool = True
) -> Iterator[Change]:
    earlier, later = ({file.name: file for file in files} for files in (old, new))
    added = [file for file in new if file.name not in earlier]
    for was in old:
        now = later.get(was.name)
        if now is None and any(_same_content(was, file) for file in added):
            yield Change("file-renamed", False, f"The {kind} {was.name} has another name.")
        elif now is None:
            yield Change(_code(was), _code(was) != "notes", f"The {kind} {was.name} was removed.")
        elif not _same_content(was, now):
            code = _code(now)
            yield Change(code, code in ("labels", "vocabulary"), _described(kind, was, now))
    for file in added if tell_added else ():
        yield Change("file-added", False, f"The {kind} {file.name} was added.")


def _code(file: PackedFile) -> str:
    # Release 0.1.0 recorded no roles.
    role = role_of(file.name) if file.role == "data" else file.role
    return "labels" if file.labels is not None else {"vocabulary": role, "notes": role}.get(role, "packed-file")


def _same_content(old: PackedFile, new: PackedFile) -> bool:
    if old.labels is not None and new.labels is not None:
        return old.labels == new.labels
    return old.digest == new.digest or (old.lines_digest is not None and old.lines_digest == new.lines_digest)


def _described(kind: str, old: PackedFile, new: PackedFile) -> str:
    if old.labels is None or new.labels is None:
        return f"The {'vocabulary or labels in' if _code(new) == 'vocabulary' else kind} {old.name} changed."
    pairs = enumerate(zip(old.labels, new.labels, strict=False))
    first = next((f"label {at} was '{was}' and is '{now}'" for at, (was, now) in pairs if was != now), None)
    detail = first or f"there were {len(old.labels):,} and are {len(new.labels):,}"
    return f"The labels in {old.name} changed: {detail[:300]}."
