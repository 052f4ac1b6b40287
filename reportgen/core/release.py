"""A set of records, read just now or stored earlier."""

from dataclasses import dataclass, field
from typing import NamedTuple

from reportgen.core.record.omission import Omission


class StoredRecord(NamedTuple):
    source: str
    sha256: str
    json: bytes
    failure: str | None = None
    """Why there is no record, for a file that could not be read."""


@dataclass
class Release:
    records: dict[str, StoredRecord] = field(default_factory=dict)
    failed: list[Omission] = field(default_factory=list)
    lone_file: str | None = None
    """Its source, if the user named one model file or bundle rather than a collection."""
    is_stored: bool = False
    skipped: list[Omission] = field(default_factory=list)
    out_of_scope: set[str] = field(default_factory=set)
    """Sources that today's settings would not find, so that their absence is no removal."""
