"""The records in a report that was built earlier: a site, its .zip or .html form, or one JSON record."""

import posixpath
import zipfile
from collections.abc import Callable
from pathlib import Path

import msgspec

from reportgen import limits
from reportgen.core.files import inside
from reportgen.core.record.index import Index
from reportgen.core.record.report import Report
from reportgen.core.release import Release, StoredRecord
from reportgen.core.serial import read_stored, to_json
from reportgen.core.text import decode_document
from reportgen.core.zips import ZIP_ERRORS, check_unpacked_size, is_zip
from reportgen.errors import ModelError, UsageError
from reportgen.site.addresses import INDEX_DATA
from reportgen.site.embedding import embedded_files


def load_stored(path: Path) -> Release | None:
    """None if the path holds models instead."""
    try:
        if path.is_dir():
            index = path / INDEX_DATA
            is_site = index.is_file() and b'"schema_version"' in _head(index) and b'"models"' in index.read_bytes()
            return _site(path, lambda name: _read_inside(path, name)) if is_site else None
        head = _head(path) if path.is_file() else b""
        if is_zip(head):
            return _zipped_site(path)
        start = decode_document(head, "replace").lstrip().lower()
        if start.startswith("<!doctype html"):
            files = embedded_files(path.read_bytes())
            return _site(path, lambda name: files[name]())
        if start.startswith(("{", "[")) and path.suffix.lower() == ".json":
            return load_stored(path.parent) if path.name == INDEX_DATA else _records(path)
    except KeyError as error:
        raise UsageError(f"{path} is not a whole reportgen report: it lacks {error}.") from error
    except (*ZIP_ERRORS, ModelError, msgspec.DecodeError) as error:
        raise UsageError(f"{path} cannot be read as a report: {error}") from error
    return None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def _read_inside(folder: Path, name: str) -> bytes:
    if not inside(folder, folder / name):
        raise KeyError(name)
    return (folder / name).read_bytes()


def _site(path: Path, read: Callable[[str], bytes]) -> Release:
    index = read_stored(read(INDEX_DATA), Index, f"{path}: {INDEX_DATA}")
    records = {entry.source: StoredRecord(entry.source, entry.sha256, read(entry.data)) for entry in index.models}
    return Release(records, index.failed)


def _zipped_site(path: Path) -> Release | None:
    if not zipfile.is_zipfile(path) and path.suffix.lower() != ".zip":
        return None  # a damaged bundle, which is reported as a model
    with zipfile.ZipFile(path) as archive:
        # People also zip the folder rather than its contents.
        indexes = [name for name in archive.namelist() if posixpath.basename(name) == INDEX_DATA]
        if not indexes:
            return None
        check_unpacked_size(archive, path.stat().st_size)
        top = posixpath.dirname(min(indexes, key=len))

        def read(name: str) -> bytes:
            info = archive.getinfo(posixpath.join(top, name))
            limits.check(info.file_size, limits.RECORD_BYTES, "bytes in one record")
            return archive.read(info)

        return _site(path, read)


def _records(path: Path) -> Release:
    """What `show --json` printed: one record, or a list for a bundle."""
    raw = decode_document(path.read_bytes()).encode()
    parts = msgspec.json.decode(raw, type=list[msgspec.Raw]) if raw.lstrip().startswith(b"[") else [msgspec.Raw(raw)]
    reports = [read_stored(bytes(part), Report, str(path)) for part in parts]
    records = {report.source: StoredRecord(report.source, report.sha256, to_json(report)) for report in reports}
    return Release(records, lone_file=posixpath.commonpath(list(records)))
