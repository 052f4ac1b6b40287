"""Tell what a file is from its first bytes, without loading any model library."""

from pathlib import Path

from reportgen.containers.table import CONTAINERS
from reportgen.core import wire
from reportgen.core.source import Content
from reportgen.core.text import decode_document
from reportgen.errors import ModelError, NotAModel
from reportgen.formats.table import FORMATS

# A MetaGraph lists every op that it uses before its first node.
_HEAD_BYTES = 1 << 16
_UNREAD_FORMATS = {
    ".onnx": "An ONNX model, a format that reportgen does not read.",
    ".h5": "A Keras HDF5 model, a format that reportgen does not read. Export it as a SavedModel or to TFLite.",
    ".keras": "A Keras model, a format that reportgen does not read. Export it as a SavedModel or to TFLite.",
    ".litertlm": "A LiteRT-LM container, a format that reportgen does not read.",
}
EXTENSIONS = frozenset(_UNREAD_FORMATS).union(
    *(row.extensions for row in FORMATS.values()), *(row.extensions for row in CONTAINERS.values())
)


def sniff(path: Path) -> Content:
    """Raises NotAModel for a file to skip, and ModelError for one that should have been a model."""
    if path.exists() and not path.is_file():
        raise NotAModel("Not a regular file.")
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    suffix = path.suffix.lower()
    for container in CONTAINERS.values():
        if container.recognise(head, suffix):
            return Content(container.name)
    for row in FORMATS.values():
        if content := row.recognise(head):
            return content
    if suffix in _UNREAD_FORMATS:
        raise NotAModel(_UNREAD_FORMATS[suffix])
    if decode_document(head, "replace").startswith("version https://git-lfs."):
        raise ModelError(
            "This is a Git LFS pointer, not the model. Run 'git lfs pull', or set 'lfs: true' on actions/checkout."
        )
    raise NotAModel(_describe_other(head, path.name.lower()))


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
