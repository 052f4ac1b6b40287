"""A built site as one HTML file.

The first page is live. The others wait in <noscript>, which a browser skips as plain text when scripts are on and
shows one after another when they are off.
"""

import base64
import mimetypes
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from reportgen.core.record.index import Index
from reportgen.core.text import decode_document
from reportgen.errors import UsageError
from reportgen.site.addresses import INDEX_PAGE
from reportgen.site.embedding import embed

# Text is escaped, so only the templates' own tags can match these.
_MAIN = re.compile(r"<main\b.*</main>", re.DOTALL)
_STYLESHEET = re.compile(r'<link rel="stylesheet" href="([^":]+)">')
_SCRIPT = re.compile(r'<script src="([^":]+)"></script>')
_REFERENCE = re.compile(r'(<(?:a|img|rect)\b[^<>]*? )((?:data-)?href|src)="([^":]*)"')
_CSS_URL = re.compile(r"""url\(["']?([\w.-]+)["']?\)""")


def single_file(site: Path, index: Index) -> Iterator[str]:
    alone = len(index.models) == 1 and not (index.failed or index.removed)
    pages = [entry.page for entry in index.models] if alone else [INDEX_PAGE, *(entry.page for entry in index.models)]
    packer = _Packer(site, index, pages)
    home, *others = pages
    before, main, after = packer.split(home)
    yield packer.inline_assets(packer.relink(before, home), home)
    yield packer.relink(main, home)
    for page in others:
        content = packer.relink(packer.split(page)[1], page)
        yield f'\n<noscript id="{packer.anchors[page]}" data-page="{page}">{content}</noscript>'
    for name in index.files:
        if name.endswith(".json") or (
            name.endswith((".js", ".svg")) and name.startswith(("reports/", "assets/models"))
        ):
            yield embed(name, (site / name).read_bytes())
    yield packer.inline_assets(packer.relink(after, home), home)


class _Packer:
    def __init__(self, site: Path, index: Index, pages: list[str]) -> None:
        self._site = site
        self._files = set(index.files)
        self._home = pages[0]
        self.anchors = {page: posixpath.basename(posixpath.dirname(page)) for page in pages[1:]}

    def split(self, page: str) -> tuple[str, str, str]:
        text = (self._site / page).read_text("utf-8")
        if not (main := _MAIN.search(text)):
            raise UsageError("A single file needs each page's content inside a <main> element. Keep it in base.html.")
        return text[: main.start()], main[0], text[main.end() :]

    def _resolve(self, page: str, reference: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(page), reference))

    def _data_address(self, path: str) -> str:
        kind = mimetypes.MimeTypes().guess_type(path)[0] or "application/octet-stream"
        return f"data:{kind};base64,{base64.b64encode((self._site / path).read_bytes()).decode()}"

    def relink(self, html: str, page: str) -> str:
        def replace(match: re.Match[str]) -> str:
            start, attribute, reference = match.groups()
            file, _, fragment = reference.partition("#")
            path = self._resolve(page, file) if file else page
            if path not in self._files:
                return match[0]
            if attribute == "src":
                return f'{start}src="{self._data_address(path)}"'
            if path in self.anchors or path in (self._home, INDEX_PAGE):
                return f'{start}{attribute}="#{"~".join(filter(None, (self.anchors.get(path), fragment)))}"'
            return f"{start}hidden" if path.endswith(".html") else f'{start}href="#" data-file="{path}"'

        return _REFERENCE.sub(replace, html)

    def inline_assets(self, html: str, page: str) -> str:
        def asset(match: re.Match[str], tag: str) -> str:
            if (path := self._resolve(page, match[1])) not in self._files:
                return match[0]
            text = re.sub(f"(?i)</(?={tag})", r"<\\/", decode_document((self._site / path).read_bytes()))
            return f"<{tag}>{_CSS_URL.sub(css_url, text) if tag == 'style' else text}</{tag}>"

        def css_url(match: re.Match[str]) -> str:
            path = f"assets/{match[1]}"
            return f"url({self._data_address(path)})" if path in self._files else match[0]

        return _SCRIPT.sub(
            lambda match: asset(match, "script"), _STYLESHEET.sub(lambda match: asset(match, "style"), html)
        )
