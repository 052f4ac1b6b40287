"""Compiled templates, kept between runs. Compiling them takes longer than rendering a small site."""

import contextlib
import hashlib
import os
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket, FileSystemBytecodeCache


class _Cache(FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):  # a full or read-only disk only costs time
            super().dump_bytecode(bucket)


def template_cache(configuration: bytes) -> FileSystemBytecodeCache | None:
    """jinja notices a changed template or Python by itself, but not a change in its own release or `configuration`."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "reportgen"
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):  # the latter where there is no home
        return None
    digest = hashlib.sha256(jinja2.__version__.encode() + configuration).hexdigest()[:12]
    return _Cache(str(folder), f"{digest}-%s.cache")
