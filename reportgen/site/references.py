"""The addresses in a page, rewritten for a file that stands alone."""

import base64
import mimetypes
import posixpath
import re
from collections.abc import Callable, Collection
from html import unescape
from urllib.parse import unquote

from reportgen.core.text import decode_document

# Text is escaped, so only tags can match these.
_ATTRIBUTE = re.compile(r"""(<([a-z]+)\b[^<>]*?\s)((?:data-)?href|src)=(["'])([^<>]*?)\4""")
_STYLESHEET = re.compile(r"""<link\b(?=[^<>]*\brel=["']?stylesheet)([^<>]*?)\shref=(["'])([^<>]*?)\2([^<>]*)>""")
_SCRIPT = re.compile(r"""<script\b([^<>]*?)\ssrc=(["'])([^<>]*?)\2([^<>]*)>\s*</script>""")
_CSS_URL = re.compile(r"""url\((["']?)([\w./-]+)([?#][^"')]*)?\1\)""")
_RELATIVE = re.compile(r"(?![a-zA-Z][\w+.-]*:|/)([^?#]*)(.*)", re.DOTALL)


class Inliner:
    """Puts the files that a page loads inside it."""

    def __init__(self, files: Collection[str], read: Callable[[str], bytes]) -> None:
        self._files = files
        self._read = read

    def path_of(self, page: str, address: str) -> str | None:
        """None for what is no file of the site."""
        if not (relative := _RELATIVE.match(address)):
            return None
        path = from_top(page, unquote(unescape(relative[1]))) if relative[1] else page
        return path if path in self._files else None

    def data_address(self, path: str) -> str:
        kind = mimetypes.MimeTypes().guess_type(path)[0] or "application/octet-stream"
        return f"data:{kind};base64,{base64.b64encode(self._read(path)).decode()}"

    def styles_and_scripts(self, html: str, page: str) -> str:
        def inline(match: re.Match[str], tag: str) -> str:
            if not (path := self.path_of(page, match[3])):
                return match[0]
            text = re.sub(f"(?i)</(?={tag}|noscript)", r"<\\/", decode_document(self._read(path)))
            kept = "".join(re.findall(r"""\s(?:media=(?:"[^"]*"|'[^']*')|type=["']module["'])""", match[1] + match[4]))
            return f"<{tag}{kept}>{self.css(text, path) if tag == 'style' else text}</{tag}>"

        styled = _STYLESHEET.sub(lambda match: inline(match, "style"), html)
        return _SCRIPT.sub(lambda match: inline(match, "script"), styled)

    def css(self, text: str, path: str) -> str:
        def inline(match: re.Match[str]) -> str:
            found = self.path_of(path, match[2])
            return f"url({self.data_address(found)})" if found else match[0]

        return _CSS_URL.sub(inline, text)

    def whole_page(self, html: str, page: str) -> str:
        """For a page that has no others beside it."""

        def inline(tag: str, name: str, address: str) -> str | None:
            if not (path := self.path_of(page, address)) or tag == "script" or path.endswith(".css"):
                return None
            saved = f' download="{posixpath.basename(path)}"' if tag == "a" else ""
            return f'{name}="{self.data_address(path)}"{saved}'

        return self.styles_and_scripts(rewrite_addresses(html, inline), page)


def from_top(page: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), relative))


def rebased(page: str, address: str) -> str:
    """The same place, as seen from the site's top."""
    relative = _RELATIVE.match(address)
    if not relative or not relative[1]:
        return address
    return from_top(page, relative[1]) + ("/" if relative[1].endswith("/") else "") + relative[2]


def rewrite_addresses(html: str, rewrite: Callable[[str, str, str], str | None]) -> str:
    """`rewrite` takes a tag, an attribute and its address. It gives what stands in the attribute's place, or None."""

    def replace(match: re.Match[str]) -> str:
        attributes = rewrite(match[2], match[3], match[5])
        return match[0] if attributes is None else match[1] + attributes

    return _ATTRIBUTE.sub(replace, html)
