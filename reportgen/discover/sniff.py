"""Tell what a file is from its first bytes, without loading any model library."""

from pathlib import Path

from reportgen.containers.base import Container
from reportgen.containers.table import CONTAINERS
from reportgen.core import wire
from reportgen.core.source import HEAD_BYTES, Content
from reportgen.core.text import decode_document
from reportgen.errors import ModelError, NotAModel
from reportgen.formats.base import Format
from reportgen.formats.table import FORMATS

_UNREAD_FORMATS = {
    ".onnx": "An ONNX model, a format that reportgen does not read.",
    ".h5": "A Keras HDF5 model, a format that reportgen does not read. Export it as a SavedModel or to TFLite.",
    ".keras": "A Keras model, a format that reportgen does not read. Export it as a SavedModel or to TFLite.",
    ".litertlm": "A LiteRT-LM container, a format that reportgen does not read.",
}
_ROWS: list[Format | Container] = [*FORMATS.values(), *CONTAINERS.values()]
EXTENSIONS = frozenset(_UNREAD_FORMATS).union(*(row.extensions for row in _ROWS))
_OWN_EXTENSIONS = frozenset[str]().union(*(row.extensions for row in _ROWS if row.owns_extensions))


def sniff(path: Path) -> Content:
    """Raises NotAModel for a file to skip, and ModelError for one that should have been a model."""
    if path.exists() and not path.is_file():
        raise NotAModel("Not a regular file.")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    suffix = path.suffix.lower()
    # Keras leaves its metadata empty when it has none.
    is_expected = suffix in _OWN_EXTENSIONS or (suffix == ".pb" and "metadata" not in path.name.lower())
    for container in CONTAINERS.values():
        if container.recognise(head, suffix):
            return Content(container.name)
    try:
        for row in FORMATS.values():
            if content := row.recognise(head):
                return content
    except NotAModel as look_alike:
        description = str(look_alike)
    else:
        if suffix in _UNREAD_FORMATS:
            raise NotAModel(_UNREAD_FORMATS[suffix])
        if failure := _failed_download(head, is_expected):
            raise ModelError(failure)
        description = _describe_other(head, path.name.lower())
    if suffix in _OWN_EXTENSIONS or path.name.lower() == "saved_model.pb":
        raise ModelError(f"It is named like a model, but it is none. {description}")
    raise NotAModel(description)


def _failed_download(head: bytes, is_expected: bool) -> str | None:
    """What the file is instead, and what to do. `is_expected` says that its extension promises a model."""
    text = decode_document(head, "replace").lstrip().lower()
    if text.startswith("version https://git-lfs."):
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
    return "Its content is neither a TFLite model nor a TensorFlow graph."
