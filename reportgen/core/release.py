"""A set of records, read just now or stored earlier."""

from dataclasses import dataclass, field
from typing import NamedTuple

from reportgen.core.record.omission import Omission


class StoredRecord(NamedTuple):
    source: str
    sha256: str
    json: bytes


@dataclass
class Release:
    records: dict[str, StoredRecord] = field(default_factory=dict)
    failed: list[Omission] = field(default_factory=list)
    lone_file: str | None = None
    """Its source, if the user named one model file or bundle rather than a collection."""
    is_stored: bool = False
