"""Files inside a single HTML file, as gzip in base64. No byte of that can end the element that holds it."""

import base64
import re
import zlib
from collections.abc import Callable
from functools import partial

from reportgen import limits

_GZIP = 31
_EMBEDDED = re.compile(rb'<script type="application/gzip" data-file="([^"]+)">([A-Za-z0-9+/=]*)</script>')


def embed(path: str, content: bytes) -> str:
    packed = base64.b64encode(zlib.compress(content, 4, _GZIP)).decode()
    return f'<script type="application/gzip" data-file="{path}">{packed}</script>\n'


def embedded_files(page: bytes) -> dict[str, Callable[[], bytes]]:
    return {match[1].decode(): partial(_unpack, match[2]) for match in _EMBEDDED.finditer(page)}


def _unpack(packed: bytes) -> bytes:
    content = zlib.decompressobj(_GZIP).decompress(base64.b64decode(packed), limits.RECORD_BYTES + 1)
    limits.check(len(content), limits.RECORD_BYTES, "or more bytes in one record")
    return content
