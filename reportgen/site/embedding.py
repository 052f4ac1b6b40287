"""Content as gzip in base64, in a script or in a single HTML file. No byte of that can end what holds it."""

import base64
import posixpath
import re
import zlib
from collections.abc import Callable
from functools import partial

from reportgen import limits
from reportgen.site.addresses import DATA_FILE, RECORD_FILE
from reportgen.site.shared_scales import has_pointers, with_pointers, with_rows

_GZIP = 31
_EMBEDDED = re.compile(rb'<script type="application/gzip" data-file="([^"]+)">([A-Za-z0-9+/=]*)</script>')
_DATA_SCRIPT = re.compile(rb'reportgen\.receive\("([A-Za-z0-9+/=]*)"\);\n')


def _pack(content: bytes, level: int = 6) -> bytes:
    return base64.b64encode(zlib.compress(content, level, _GZIP))


def _unpack(packed: bytes) -> bytes:
    content = zlib.decompressobj(_GZIP).decompress(base64.b64decode(packed), limits.RECORD_BYTES + 1)
    limits.check(len(content), limits.RECORD_BYTES, "or more bytes in one record")
    return content


def as_script(json: bytes) -> bytes:
    # Every build does this. On rows of digits, the usual level takes half as long again for 2% less.
    return b'reportgen.receive("' + _pack(json, level=5) + b'");\n'


def is_data_script(content: bytes) -> bool:
    return _DATA_SCRIPT.fullmatch(content) is not None


def script_json(content: bytes) -> bytes:
    """What `as_script` was given."""
    return _unpack(content.split(b'"')[1])


def embed(path: str, content: bytes) -> str:
    """A data script is packed already, and goes in as its JSON."""
    packed = content.split(b'"')[1] if is_data_script(content) else _pack(content)
    return f'<script type="application/gzip" data-file="{path}">{packed.decode()}</script>\n'


def embed_record(path: str, read: Callable[[str], bytes]) -> str:
    return embed(path, with_pointers(read(path), script_json(read(_data_beside(path)))))


def _data_beside(path: str) -> str:
    return posixpath.join(posixpath.dirname(path), DATA_FILE)


def embedded_files(page: bytes) -> dict[str, Callable[[], bytes]]:
    packed = {match[1].decode(): match[2] for match in _EMBEDDED.finditer(page)}

    def read(path: str) -> bytes:
        content = _unpack(packed[path])
        if posixpath.basename(path) == RECORD_FILE and has_pointers(content):
            return with_rows(content, _unpack(packed[_data_beside(path)]))
        return content

    return {path: partial(read, path) for path in packed}
