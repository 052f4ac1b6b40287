"""Tell what a file is from its first bytes, without loading any model library."""

import re
from pathlib import Path
from typing import Literal

from reportgen.core import wire
from reportgen.core.source import Content
from reportgen.core.text import decode_document, document_encoding
from reportgen.errors import ModelError

Kind = Literal["tflite", "bundle", "graphdef", "metagraph", "saved_model"]

# A MetaGraph lists every op that it uses before its first node.
_HEAD_BYTES = 1 << 16
_OP_NAME = re.compile(rb"[A-Za-z_][\w>.\-]*")
_FIRST_TEXT_FIELD = re.compile(r"(?:\s|#[^\n]*\n)*+(\w+)\s*[:{<]")
_TEXT_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("node", "library", "versions", "version"), "graphdef"),
    **dict.fromkeys(("meta_info_def", "graph_def"), "metagraph"),
    **dict.fromkeys(("saved_model_schema_version", "meta_graphs"), "saved_model"),
}
_UNREAD_FORMATS = {
    ".onnx": "An ONNX model, a format that reportgen does not read.",
    ".h5": "A Keras HDF5 model, a format that reportgen does not read. Export it as a SavedModel or to TFLite.",
    ".keras": "A Keras model, a format that reportgen does not read. Export it as a SavedModel or to TFLite.",
    ".litertlm": "A LiteRT-LM container, a format that reportgen does not read.",
}
_MEDIAPIPE = "A MediaPipe calculator graph, not a model."
EXTENSIONS = frozenset({".tflite", ".lite", ".tfl", ".task", ".pb", ".pbtxt", ".meta", *_UNREAD_FORMATS})


class NotAModel(Exception):
    """The file is to be skipped, for the reason given."""


def sniff(path: Path) -> Content:
    if path.exists() and not path.is_file():
        raise NotAModel("Not a regular file.")
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    suffix = path.suffix.lower()
    if is_tflite(head):
        return Content("tflite")
    if is_zip(head) and suffix != ".keras":
        return Content("bundle")
    if wire.first(wire.first(head, 1), 2).endswith(b"Calculator"):
        raise NotAModel(_MEDIAPIPE)
    if kind := _binary_graph(head):
        return Content(kind)
    text = decode_document(head, "replace")
    first = _FIRST_TEXT_FIELD.match(text)
    is_mediapipe = re.search(r"\bcalculator\s*:", text) is not None
    kind = _TEXT_KINDS.get(first[1]) if first and not is_mediapipe else None
    if kind and (kind != "graphdef" or re.search(r"""\bop\s*:\s*["']""", text)):
        return Content(kind, document_encoding(head))
    if suffix in _UNREAD_FORMATS:
        raise NotAModel(_UNREAD_FORMATS[suffix])
    if text.startswith("version https://git-lfs."):
        raise ModelError(
            "This is a Git LFS pointer, not the model. Run 'git lfs pull', or set 'lfs: true' on actions/checkout."
        )
    if is_mediapipe:
        raise NotAModel(_MEDIAPIPE)
    if first and first[1] == "item":
        raise NotAModel("A label map, not a model.")
    raise NotAModel(_describe_other(head, path.name.lower()))


def is_tflite(head: bytes) -> bool:
    return head[4:8] == b"TFL3"


def is_zip(head: bytes) -> bool:
    # MediaPipe pads the start of a bundle to align its members.
    return head[:8].lstrip(b"\0").startswith(b"PK\x03\x04")


def _binary_graph(head: bytes) -> Kind | None:
    if _holds_node(head):
        return "graphdef"
    if _is_metagraph(head):
        return "metagraph"
    return "saved_model" if _is_metagraph(wire.first(head, 2)) else None


def _holds_node(graph: bytes) -> bool:
    node = wire.first(graph, 1)
    return bool(wire.first(node, 1) and _OP_NAME.fullmatch(wire.first(node, 2)))


def _is_metagraph(message: bytes) -> bool:
    first_op = wire.first(wire.first(wire.first(message, 1), 2), 1)
    return _holds_node(wire.first(message, 2)) or bool(_OP_NAME.fullmatch(wire.first(first_op, 1)))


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
