"""Short digests, which stand for what is never published."""

import hashlib

from msgspec import msgpack

DIGEST_LENGTH = 16


def digest_of(data: object) -> str:
    return hashlib.sha256(msgpack.encode(data)).hexdigest()[:DIGEST_LENGTH]


def is_described(option: object) -> bool:
    """Whether any part of an option's value is left out, and only described in angle brackets."""
    if isinstance(option, dict | list):
        return any(map(is_described, option.values() if isinstance(option, dict) else option))
    return isinstance(option, str) and option.startswith("<")
