"""A graph file as its protobuf message."""

import re
from typing import Any

import numpy as np
from google.protobuf import text_format
from google.protobuf.message import DecodeError

from reportgen import limits
from reportgen.core.source import ModelSource
from reportgen.core.text import decode_document
from reportgen.errors import damaged
from reportgen.formats.graphdef.read.private_api import ImportedGraph, OpError
from reportgen.formats.graphdef.read.runtime import DataType, GraphDef, MetaGraphDef, SavedModel

_MESSAGES = {"graphdef": GraphDef, "metagraph": MetaGraphDef, "saved_model": SavedModel}
_STRING_OR_COMMENT = re.compile(rb""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|\#[^\n]*+""")
# Starting TensorFlow's parser takes as long as Python's needs for this much text.
_NATIVE_PARSER_FROM = 100_000


def parse(source: ModelSource) -> Any:
    message = _MESSAGES[source.content.kind]()
    if source.content.text_encoding:
        _parse_text(decode_document(source.extent.read()), message)
        return message
    try:
        message.ParseFromString(source.extent.read())
    except DecodeError as error:
        raise damaged("it starts as a TensorFlow graph, then stops being one") from error
    return message


def _parse_text(text: str, message: Any) -> None:
    raw = text.encode()
    limits.check(_nesting(raw), limits.MESSAGE_DEPTH, "levels of nesting")
    if len(raw) >= _NATIVE_PARSER_FROM and _parse_natively(raw, message):
        return
    try:
        # Twenty times slower, but it passes over fields of newer versions and says where an error is.
        text_format.Parse(text, message, allow_unknown_field=True)
    except (text_format.ParseError, ValueError) as error:
        # The parser's message quotes the file, which may be a string constant.
        line = error.GetLine() if isinstance(error, text_format.ParseError) else None
        raise damaged("the text graph has a syntax error" + (f" on line {line}" if line else "")) from error


def _nesting(raw: bytes) -> int:
    marks = np.frombuffer(re.sub(rb"[^{}<>]++", b"", _STRING_OR_COMMENT.sub(b"", raw)), np.uint8)
    return int(np.where((marks == ord("{")) | (marks == ord("<")), 1, -1).cumsum().max(initial=0))


def _parse_natively(raw: bytes, message: Any) -> bool:
    """TensorFlow's C++ text parser, which Python reaches only as an op. That gives each sub-message in binary."""
    names = [field.name for field in message.DESCRIPTOR.fields if field.message_type]
    try:
        parser = ImportedGraph(_parser_graph(message.DESCRIPTOR.full_name, names))
        counts, *parts = parser.run({"text": np.array(raw, object)}, "parse", range(len(names) + 1))
    except OpError:
        return False
    for name, count, values in zip(names, counts, parts, strict=True):
        field = getattr(message, name)
        for value in values[:count]:
            (field.add() if hasattr(field, "add") else field).MergeFromString(value)
    return True


def _parser_graph(message_type: str, fields: list[str]) -> Any:
    string = DataType.Value("DT_STRING")
    settings = {
        "message_type": {"s": message_type.encode()},
        "message_format": {"s": b"text"},
        "field_names": {"list": {"s": [name.encode() for name in fields]}},
        "output_types": {"list": {"type": [string] * len(fields)}},
    }
    text = {"name": "text", "op": "Placeholder", "attr": {"dtype": {"type": string}}}
    return GraphDef(node=[text, {"name": "parse", "op": "DecodeProtoV2", "input": ["text"], "attr": settings}])
