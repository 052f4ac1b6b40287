"""The stamp that ends each single file that reportgen writes: what it is for, and a digest of all before it."""

import codecs
import hashlib
import re
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from reportgen.core.extent import whole_file

Purpose = Literal["report", "summary", "diff", "verification", "set of values", "exposed copy"]

MARK = "Written by reportgen"
_DIGEST_LENGTH = 32
# Only what closes a comment may follow.
_STAMP = re.compile(rf"{MARK} as its ([a-z ]+), ([0-9a-f]{{{_DIGEST_LENGTH}}})(?: -->)?\s*\Z".encode())
_LONGEST_STAMP = 200


class Stamp(NamedTuple):
    purpose: str
    is_intact: bool


def blank_stamp(purpose: Purpose) -> bytes:
    """What a writer ends its file with. `seal` fills in the digest."""
    return f"{MARK} as its {purpose}, {'0' * _DIGEST_LENGTH}".encode()


def seal(file: BinaryIO) -> None:
    start, match = _find(file)
    assert match, "the writer left out the stamp"
    digest = _digest(file, start + match.start(2))
    file.seek(start + match.start(2))
    file.write(digest)


def is_stamped(path: Path) -> bool:
    """Quick: only the end of the file is read."""
    try:
        with path.open("rb") as file:
            return _find(file)[1] is not None
    except OSError:
        return False


def ends_with_stamp(content: bytes) -> bool:
    return _STAMP.search(content[-_LONGEST_STAMP:]) is not None


def read_stamp(file: BinaryIO) -> Stamp | None:
    start, match = _find(file)
    if match is None:
        return None
    return Stamp(match[1].decode(), match[2] == _digest(file, start + match.start(2)))


def _find(file: BinaryIO) -> tuple[int, re.Match[bytes] | None]:
    whole = whole_file(file)
    start = max(whole.size - _LONGEST_STAMP, 0)
    return start, _STAMP.search(whole.read(start))


def _digest(file: BinaryIO, size: int) -> bytes:
    """Blind to the line ends and the byte-order mark that Git or an editor may give a text file."""
    digest = hashlib.sha256()
    for chunk in whole_file(file).part(0, size, "the stamp").chunks():
        digest.update(chunk.removeprefix(codecs.BOM_UTF8).replace(b"\r", b""))
    return digest.hexdigest()[:_DIGEST_LENGTH].encode()
