"""A graph file as its protobuf message."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from google.protobuf import text_format
from google.protobuf.message import DecodeError

from reportgen import limits
from reportgen.core.source import ModelSource
from reportgen.core.text import decode_document
from reportgen.errors import damaged
from reportgen.formats.graphdef.read.runtime import GraphDef, MetaGraphDef, SavedModel, tf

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
    try:
        parts = _native_parser(message.DESCRIPTOR)(raw)
    except tf.errors.OpError:
        return False
    for name, values in parts.items():
        field = getattr(message, name)
        for value in values:
            (field.add() if hasattr(field, "add") else field).MergeFromString(value)
    return True


@cache
def _native_parser(descriptor: Any) -> Callable[[bytes], dict[str, list[bytes]]]:
    """TensorFlow's C++ text parser, which Python reaches only as an op. Gives each sub-message in binary."""
    names = [field.name for field in descriptor.fields if field.message_type]
    with tf.Graph().as_default() as graph:
        text = tf.compat.v1.placeholder(tf.string, [])
        decoded = tf.io.decode_proto(text, descriptor.full_name, names, [tf.string] * len(names), message_format="text")
    session = tf.compat.v1.Session(graph=graph, config=tf.compat.v1.ConfigProto(device_count={"GPU": 0}))

    def run(raw: bytes) -> dict[str, list[bytes]]:
        counts, values = session.run(decoded, {text: raw})
        return {name: list(found[:count]) for name, count, found in zip(names, counts, values, strict=True)}

    return run
