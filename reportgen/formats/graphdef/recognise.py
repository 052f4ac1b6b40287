"""Which of TensorFlow's messages a file starts with. None of them has a magic number."""

import re

from reportgen.core import wire
from reportgen.core.source import Content
from reportgen.core.text import decode_document, document_encoding
from reportgen.errors import NotAModel

_OP_NAME = re.compile(rb"[A-Za-z_][\w>.\-]*")
_FIRST_TEXT_FIELD = re.compile(r"(?:\s|#[^\n]*\n)*+(\w+)\s*[:{<]")
_TEXT_KINDS = {
    **dict.fromkeys(("node", "library", "versions", "version"), "graphdef"),
    **dict.fromkeys(("meta_info_def", "graph_def"), "metagraph"),
    **dict.fromkeys(("saved_model_schema_version", "meta_graphs"), "saved_model"),
}
_MEDIAPIPE = "A MediaPipe calculator graph, not a model."


def recognise_graph(head: bytes) -> Content | None:
    """Raises NotAModel for other messages that are saved under the same extensions."""
    if wire.first(wire.first(head, 1), 2).endswith(b"Calculator"):
        raise NotAModel(_MEDIAPIPE)
    if kind := _binary_graph(head):
        return Content(kind)
    text = decode_document(head, "replace")
    if re.search(r"""(^|[\s{])calculator\s*:\s*["']""", text):
        raise NotAModel(_MEDIAPIPE)
    first_field = match[1] if (match := _FIRST_TEXT_FIELD.match(text)) else ""
    if first_field == "item":
        raise NotAModel("A label map, not a model.")
    kind = _TEXT_KINDS.get(first_field)
    if kind and (kind != "graphdef" or re.search(r"""\bop\s*:\s*["']""", text)):
        return Content(kind, document_encoding(head))
    return None


def _binary_graph(head: bytes) -> str | None:
    if _holds_node(head):
        return "graphdef"
    if is_binary_metagraph(head):
        return "metagraph"
    return "saved_model" if is_binary_metagraph(wire.first(head, 2)) else None


def _holds_node(graph: bytes) -> bool:
    node = wire.first(graph, 1)
    return bool(wire.first(node, 1) and _OP_NAME.fullmatch(wire.first(node, 2)))


def is_binary_metagraph(message: bytes) -> bool:
    first_op = wire.first(wire.first(wire.first(message, 1), 2), 1)
    return _holds_node(wire.first(message, 2)) or bool(_OP_NAME.fullmatch(wire.first(first_op, 1)))
