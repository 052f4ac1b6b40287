"""Changes to the files that belong to a model: packed in it, beside it, or in the same bundle."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from reportgen.core.model import PackedFile
from reportgen.core.packed import label_names, role_of
from reportgen.core.record.changes import Change
from reportgen.core.record.report import Report


def file_changes(old: Report, new: Report) -> Iterator[Change]:
    yield from _changes("packed file", old.packed_files, new.packed_files, may_be_renamed=True)
    if old.fingerprint and new.fingerprint:
        # A graph names its assets, and can follow them. A bundle's reader goes by fixed names.
        may_be_renamed = old.sha256 != new.sha256 and not _bundle_member(new)
        yield from _changes("file", _without_variables(old), _without_variables(new), may_be_renamed)
        yield from _variable_changes(old, new)
    yield from surrounding_changes(old, new)


def surrounding_changes(old: Report, new: Report) -> Iterator[Change]:
    """Those that a model can have though all its own files are the same."""
    earlier, later = _nearby(old), _nearby(new)
    for name in earlier:
        if name in later and not _same_content(earlier[name], later[name]):
            yield _edited("file", earlier[name], later[name])
    was, now = _bundle_member(old), _bundle_member(new)
    if was and now and was != now:
        yield Change("packed-file", True, f"Its name in the bundle changed from {was} to {now}.")


def unmatched_labels(old: Report, new: Report) -> list[str]:
    """A file that lies beside only one side may have been another model's, so it is no break."""
    earlier, later = _nearby(old), _nearby(new)
    gone = [f"{file.name}, which is no longer beside it" for name, file in earlier.items() if name not in later]
    unrecorded = [] if old.fingerprint else new.nearby_labels
    return [*gone, *(f"{file.name} beside it, which release 0.1.0 did not record" for file in unrecorded)]


def _nearby(report: Report) -> dict[str, PackedFile]:
    """Under names that stay when the model is renamed."""
    general = dict(zip(label_names(PurePosixPath(report.source).stem), label_names("NAME"), strict=True))
    return {general.get(file.name, file.name): file for file in report.nearby_labels}


def _bundle_member(report: Report) -> str | None:
    return report.container.member if report.container and report.container.sections else None


def _without_variables(report: Report) -> list[PackedFile]:
    return [file for file in report.other_files if file.role != "variables"]


def _variable_changes(old: Report, new: Report) -> Iterator[Change]:
    """A graph's variables are compared one by one. Other files of weights are compared whole."""
    before, after = ([file.digest for file in report.other_files if file.role == "variables"] for report in (old, new))
    if before and not after and new.fingerprint and new.fingerprint.unread:
        yield Change("packed-file", True, "The files that held its variables were removed.")
    elif before != after and _bundle_member(new):
        yield Change("weights", False, "The weights beside it in the bundle changed.")


def _changes(kind: str, old: Sequence[PackedFile], new: Sequence[PackedFile], may_be_renamed: bool) -> Iterator[Change]:
    earlier, later = ({file.name: file for file in files} for files in (old, new))
    added = [file for file in new if file.name not in earlier]
    arrived = {form for file in added for form in _forms(file)}
    for was in old:
        now, is_needed = later.get(was.name), _code(was) != "notes"
        if now is None and not arrived.isdisjoint(_forms(was)):
            yield Change("file-renamed", is_needed and not may_be_renamed, f"The {kind} {was.name} has another name.")
        elif now is None:
            yield Change(_code(was), is_needed, f"The {kind} {was.name} was removed.")
        elif not _same_content(was, now):
            yield _edited(kind, was, now)
    yield from (Change("file-added", False, f"The {kind} {file.name} was added.") for file in added)


def _edited(kind: str, old: PackedFile, new: PackedFile) -> Change:
    return Change(_code(new), _code(new) in ("labels", "vocabulary"), _described(kind, old, new))


def _code(file: PackedFile) -> str:
    # Release 0.1.0 recorded no roles.
    role = role_of(file.name) if file.role == "data" else file.role
    return "labels" if file.labels is not None else {"vocabulary": role, "notes": role}.get(role, "packed-file")


def _forms(file: PackedFile) -> set[object]:
    """Its content, in each way in which it was recorded."""
    forms = file.digest, file.lines_digest, None if file.labels is None else tuple(file.labels)
    return {form for form in forms if form is not None}


def _same_content(old: PackedFile, new: PackedFile) -> bool:
    return not _forms(old).isdisjoint(_forms(new))


def _described(kind: str, old: PackedFile, new: PackedFile) -> str:
    if old.labels is None or new.labels is None:
        return f"The {'vocabulary or labels in' if _code(new) == 'vocabulary' else kind} {old.name} changed."
    pairs = enumerate(zip(old.labels, new.labels, strict=False))
    first = next((f"label {at} was '{was}' and is '{now}'" for at, (was, now) in pairs if was != now), None)
    detail = first or f"there were {len(old.labels):,} and are {len(new.labels):,}"
    return f"The labels in {old.name} changed: {detail[:300]}."
