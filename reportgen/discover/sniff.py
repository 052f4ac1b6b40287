"""Tell what a file is from its first bytes, without loading any model library."""

import os
from pathlib import Path

from reportgen.containers.arrays.container import Arrays
from reportgen.containers.base import Container, by_magic
from reportgen.containers.table import CONTAINERS
from reportgen.core import wire
from reportgen.core.extent import Extent, whole_file
from reportgen.core.source import HEAD_BYTES, Content
from reportgen.core.text import decode_document
from reportgen.errors import ModelError, NotAModel
from reportgen.formats.base import Format
from reportgen.formats.table import FORMATS

_UNREAD_FORMATS = {
    ".onnx": "An ONNX model, a format that reportgen does not read.",
    ".h5": "A Keras HDF5 model, a format that reportgen does not read. Export it as a SavedModel or to TFLite.",
    ".keras": "A Keras model, a format that reportgen does not read. Export it as a SavedModel or to TFLite.",
}
_UNKNOWN = "Its content is neither a TFLite model nor a TensorFlow graph."
_LFS_POINTER = "version https://git-lfs."
_ROWS: list[Format | Container] = [*FORMATS.values(), *CONTAINERS.values()]
_VAGUE_EXTENSIONS = frozenset[str]().union(*(row.vague_extensions for row in FORMATS.values()))
EXTENSIONS = _VAGUE_EXTENSIONS.union(_UNREAD_FORMATS, *(row.extensions for row in _ROWS))
OWN_EXTENSIONS = frozenset[str]().union(*(row.extensions for row in _ROWS if row.owns_extensions))
MODEL_EXTENSIONS = OWN_EXTENSIONS.union(_UNREAD_FORMATS, *(row.extensions for row in FORMATS.values()))
"""A file under any other is mentioned only if it seems to hold a model."""
_ARCHIVE_EXTENSIONS = EXTENSIONS - MODEL_EXTENSIONS - _VAGUE_EXTENSIONS - Arrays.extensions
# Installed packages ship models of their own.
_PASSED_OVER = frozenset({"site-packages", "dist-packages", "__MACOSX"})


class Ordinary(NotAModel):
    """Nobody took this file for a model, so it is mentioned only to a user who named it."""


class Unopened(NotAModel):
    """An archive that may hold models, but cannot be opened."""


def is_passed_over(name: str) -> bool:
    return name.startswith(".") or name in _PASSED_OVER


def suffix_of(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def sniff(path: Path, is_named: bool) -> Content:
    """Raises NotAModel for a file to skip, and ModelError for one that should have been a model."""
    if not path.is_file() and path.exists():
        raise (NotAModel if suffix_of(path.name) in MODEL_EXTENSIONS else Ordinary)("Not a regular file.")
    with path.open("rb") as file:
        whole = whole_file(file)
        try:
            content = identify(whole.read(0, HEAD_BYTES), path.name, is_named)
        except NotAModel as reason:
            # A file that the user names is judged by its content alone.
            if not (is_named and str(reason) == _UNKNOWN and _is_source_with_array(whole)):
                raise
            return Content(Arrays.name)
        container = CONTAINERS.get(content.kind)
        if container and not container.may_hold_models(whole):
            raise Ordinary(container.when_empty)
    return content


def _is_source_with_array(whole: Extent) -> bool:
    return b"\0" not in whole.read(0, HEAD_BYTES) and CONTAINERS[Arrays.name].may_hold_models(whole)


def identify(head: bytes, name: str, is_named: bool = False) -> Content:
    """As `sniff`, from a file's first bytes and its name."""
    suffix = suffix_of(name)
    if content := by_magic(head):
        return content
    # Someone stored this source file as a large one, so it may well be a model's array.
    if suffix in Arrays.extensions and head.startswith(_LFS_POINTER.encode()):
        raise Unopened(_failed_download(head, False))
    for container in CONTAINERS.values():
        # An archive under a model's extension is a download gone wrong, or another format.
        if (container.owns_extensions or suffix not in MODEL_EXTENSIONS) and container.recognise(head, suffix):
            return Content(container.name)
    if suffix in _VAGUE_EXTENSIONS and not is_named:
        raise Ordinary(_UNKNOWN)
    try:
        for row in FORMATS.values():
            if content := row.recognise(head):
                return content
    except NotAModel as look_alike:
        description = str(look_alike)
    else:
        description = _describe_unrecognised(head, name.lower(), suffix)
    if suffix in OWN_EXTENSIONS or name.lower() == "saved_model.pb":
        raise ModelError(f"It is named like a model, but it is none. {description}")
    raise NotAModel(description)


def _describe_unrecognised(head: bytes, name: str, suffix: str) -> str:
    if suffix in _UNREAD_FORMATS:
        return _UNREAD_FORMATS[suffix]
    if suffix in _ARCHIVE_EXTENSIONS:
        raise Unopened(_failed_download(head, False) or "It is named like an archive, but does not start as one.")
    # Keras leaves its metadata empty when it has none.
    is_expected = suffix in OWN_EXTENSIONS or (suffix == ".pb" and "metadata" not in name)
    if failure := _failed_download(head, is_expected):
        raise ModelError(failure)
    return _describe_other(head, name)


def _failed_download(head: bytes, is_expected: bool) -> str | None:
    """What the file is instead, and what to do. `is_expected` says that its extension promises a model."""
    text = decode_document(head, "replace").lstrip().lower()
    if text.startswith(_LFS_POINTER):
        return "This is a Git LFS pointer, not the model. Run 'git lfs pull', or set 'lfs: true' on actions/checkout."
    if text.startswith(("<!doctype html", "<html", "<head")):
        return "This is a web page, not the model. Download the file from its raw address."
    if head and not head.strip(b"\0"):
        return "The file starts with nothing but zeros. Its download or copy failed."
    if not is_expected:
        return None
    if head.startswith(b"\x1f\x8b"):
        return "This is gzip data, not the model itself. Unpack it."
    if text.startswith(("<?xml", "<error", "{")):
        return "This is XML or JSON text, such as a server's error message, not the model. Download it again."
    return None if head else "The file is empty. Its download or export failed."


def _describe_other(head: bytes, name: str) -> str:
    if not head:
        return "An empty file."
    if head.startswith(b"\x89HDF"):
        return _UNREAD_FORMATS[".h5"]
    if head.startswith(b"\x08") and wire.first(wire.first(head, 7), 1):
        return _UNREAD_FORMATS[".onnx"]
    if name.endswith("fingerprint.pb"):
        return "A SavedModel's fingerprint, not a model."
    if b"_tf_keras" in head:
        return "Keras metadata of a SavedModel, not a model."
    return _UNKNOWN
