"""Records to and from JSON."""

from typing import Any, TypeVar

import msgspec

from reportgen.core.record.report import SCHEMA_VERSION, Report
from reportgen.errors import UsageError

Stored = TypeVar("Stored")


class _Versioned(msgspec.Struct):
    schema_version: int


def to_json(value: Any) -> bytes:
    # With "<" escaped, the text is inert even where someone pastes it into a page.
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


def record_json(report: Report) -> bytes:
    """As `to_json`. Escaping would copy a whole huge record, so the parts that hold code are escaped first."""
    escaped: dict[str, Any] = {name: msgspec.Raw(to_json(getattr(report, name))) for name in ("snippets", "deployment")}
    return to_json(msgspec.structs.replace(report, **escaped))


def unshared(report: Report) -> Report:
    """A copy for callers, who may change it. Inside reportgen, nodes and tensors share the lists that are equal."""
    return msgspec.msgpack.decode(msgspec.msgpack.encode(report), type=Report)


def read_stored(raw: bytes, kind: type[Stored], name: str) -> Stored:
    """An index or a record that some release of reportgen wrote."""
    try:
        version = msgspec.json.decode(raw, type=_Versioned).schema_version
        if version > SCHEMA_VERSION:
            raise UsageError(f"{name} has schema_version {version}, from a newer reportgen. Upgrade to read it.")
        return msgspec.json.decode(raw, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"{name} is damaged or was not written by reportgen: {error}.") from error
