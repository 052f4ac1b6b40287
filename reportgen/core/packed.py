"""What is recorded of a file that belongs to a model: never its content, unless it holds labels."""

import hashlib
import re
from pathlib import Path
from typing import IO

from reportgen import limits
from reportgen.core.model import FileRole, PackedFile
from reportgen.core.text import decode_document, path_text

_DIGEST_LENGTH = 16
_ROLES: dict[FileRole, str] = {
    "notes": r"(.*/)?((readme|licen[cs]e|notice|copying)[^/]*|[^/]*\.md|\.ds_store|\._[^/]*)",
    # A SavedModel's assets are the files that its tables are filled from.
    "vocabulary": r"assets/.*|.*(label|vocab|token|s(entence)?piece|merges|classes).*",
}
_LABEL_FILES = ("labels.txt", "labelmap.txt", "label_map.txt", "vocab.txt", "{}.labels", "{}_labels.txt")


def label_names(model_stem: str) -> list[str]:
    """What a file of labels beside a model may be called."""
    return [name.replace("{}", model_stem) for name in _LABEL_FILES]


def role_of(name: str) -> FileRole:
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name, re.I | re.S)), "data")


def describe_file(name: str, size: int, content: IO[bytes], role: FileRole | None = None) -> PackedFile:
    role = role or role_of(name)
    if role != "vocabulary" or size > limits.LABEL_FILE_BYTES:
        digest = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
        return PackedFile(name, size, digest[:_DIGEST_LENGTH], role=role)
    raw = content.read(size)
    lines = decode_document(raw).replace("\r\n", "\n").removesuffix("\n").encode(errors="backslashreplace")
    digest, lines_digest = (hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH] for data in (raw, lines))
    return PackedFile(name, size, digest, role=role, lines_digest=lines_digest)


def describe_neighbour(model: Path, path: Path) -> PackedFile:
    name = path_text(path.relative_to(model.parent).as_posix())
    # A checkpoint's files are named after its graph. An old one is one file.
    is_checkpoint = re.fullmatch(rf"{re.escape(path_text(model.stem))}(\.index|\.data-\d+-of-\d+)?", name)
    role: FileRole | None = "variables" if is_checkpoint else None
    with path.open("rb") as file:
        return describe_file(name, path.stat().st_size, file, role)
