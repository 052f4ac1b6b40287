"""Files on disk that belong to a model."""

import hashlib
from collections.abc import Sequence
from pathlib import Path


def digest_files(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb", buffering=0) as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def inside(folder: Path, path: Path) -> bool:
    """Whether this is a regular file within the folder, once links are followed."""
    try:
        return path.is_file() and path.resolve().is_relative_to(folder.resolve())
    except (OSError, ValueError):
        return False
