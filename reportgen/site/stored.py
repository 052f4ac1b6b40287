"""The records in a report that was built earlier: a site, its .zip or .html form, or one JSON record."""

import posixpath
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from reportgen import limits
from reportgen.core.files import inside
from reportgen.core.record.index import Index
from reportgen.core.record.report import Report
from reportgen.core.release import Release, StoredRecord
from reportgen.core.serial import read_stored, to_json
from reportgen.core.text import decode_document
from reportgen.core.zips import ZIP_ERRORS, check_unpacked_size, is_zip
from reportgen.discover.sniff import is_passed_over
from reportgen.errors import ModelError, UsageError
from reportgen.formats.table import FORMATS
from reportgen.settings import Settings
from reportgen.site.addresses import INDEX_DATA, MANIFEST, RECORD_SCHEMA
from reportgen.site.embedding import embedded_files
from reportgen.site.held import HELD_BASELINE, read_held


class Stored(NamedTuple):
    release: Release
    """The models that the report describes."""
    baseline: Release
    """What the next release is compared with. It differs after a failed gate or a failed model."""


def load_stored(path: Path, settings: Settings) -> Stored | None:
    """None if the path is no report."""
    try:
        if path.is_dir():
            return _site(path, partial(_read_inside, path), settings) if is_site(path) else None
        head = _head(path) if path.is_file() else b""
        if is_zip(head):
            return _zipped_site(path, settings)
        start = decode_document(head, "replace").lstrip().lower()
        if start.startswith("<!doctype html") or (head and path.suffix.lower() in (".html", ".htm")):
            files = embedded_files(path.read_bytes())
            return _site(path, lambda name: files[name](), settings)
        if start.startswith(("{", "[")) and path.suffix.lower() == ".json":
            return load_stored(path.parent, settings) if path.name == INDEX_DATA else _records(path)
    except KeyError as error:
        raise UsageError(f"{path} is not a whole reportgen report: it lacks {error}.") from error
    except (*ZIP_ERRORS, ModelError, msgspec.DecodeError) as error:
        raise UsageError(f"{path} cannot be read as a report: {error}") from error
    return None


def is_site(folder: Path) -> bool:
    """Whole or damaged."""
    index = folder / INDEX_DATA
    if (folder / MANIFEST).is_file() or (folder / RECORD_SCHEMA).is_file():
        return True
    return index.is_file() and b'"schema_version"' in _head(index) and b'"models"' in index.read_bytes()


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def _read_inside(folder: Path, name: str) -> bytes:
    if not inside(folder, folder / name):
        raise KeyError(name)
    return (folder / name).read_bytes()


def _site(path: Path, read: Callable[[str], bytes], settings: Settings) -> Stored:
    index = read_stored(read(INDEX_DATA), Index, f"{path}: {INDEX_DATA}")
    records = {entry.source: StoredRecord(entry.source, entry.sha256, read(entry.data)) for entry in index.models}
    own = baseline = Release(records, index.failed, skipped=index.skipped)
    if HELD_BASELINE in index.files:
        baseline = read_held(read(HELD_BASELINE), records, f"{path}: {HELD_BASELINE}")
    for release in (own, baseline):
        release.is_stored = True
        release.out_of_scope = {
            source for source, record in release.records.items() if not _is_sought(record, settings)
        }
    return Stored(own, baseline)


class _Outline(msgspec.Struct):
    format: str
    fingerprint: dict[str, Any] | None = None


def _is_sought(record: StoredRecord, settings: Settings) -> bool:
    """Whether a build would find this model today, if it were still there."""
    is_hidden = any(map(is_passed_over, record.source.split("/")))
    if not (is_hidden or settings.include or settings.exclude):
        return True
    outline = msgspec.json.decode(record.json, type=_Outline)
    if is_hidden and outline.fingerprint is None:  # release 0.1.0 took those
        return False
    files = [f"{record.source}/{name}" for name in FORMATS[outline.format].folder_names] or [record.source]
    return any(map(settings.admits, files)) and not any(map(settings.excludes, files))


def _zipped_site(path: Path, settings: Settings) -> Stored | None:
    if not zipfile.is_zipfile(path) and path.suffix.lower() != ".zip":
        return None  # a damaged bundle, which is reported as a model
    with zipfile.ZipFile(path) as archive:
        # People also zip the folder rather than its contents.
        names = set(archive.namelist())
        # Apps and data sets have an index.json of their own.
        indexes = [name for name in sorted(names) if name.endswith(INDEX_DATA) and _is_beside_schema(name, names)]
        if not indexes:
            return None
        check_unpacked_size(archive, path.stat().st_size)
        top = posixpath.dirname(min(indexes, key=len))

        def read(name: str) -> bytes:
            info = archive.getinfo(posixpath.join(top, name))
            limits.check(info.file_size, limits.RECORD_BYTES, "bytes in one record")
            return archive.read(info)

        return _site(path, read, settings)


def _is_beside_schema(name: str, names: set[str]) -> bool:
    folder, file = posixpath.split(name)
    return file == INDEX_DATA and posixpath.join(folder, RECORD_SCHEMA) in names


def _records(path: Path) -> Stored:
    """What `show --json` printed: one record, or a list for a bundle."""
    raw = decode_document(path.read_bytes()).encode()
    parts = msgspec.json.decode(raw, type=list[msgspec.Raw]) if raw.lstrip().startswith(b"[") else [msgspec.Raw(raw)]
    reports = [read_stored(bytes(part), Report, str(path)) for part in parts]
    records = {report.source: StoredRecord(report.source, report.sha256, to_json(report)) for report in reports}
    release = Release(records, lone_file=posixpath.commonpath(list(records)), is_stored=True)
    return Stored(release, release)
