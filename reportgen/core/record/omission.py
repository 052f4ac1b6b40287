"""A file that has no record, and why."""

from msgspec import Struct


class Omission(Struct):
    source: str
    reason: str
