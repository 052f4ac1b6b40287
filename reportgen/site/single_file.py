"""A built site as one HTML file.

The first page is live. The others wait in <noscript>, which a browser skips as plain text when scripts are on and
shows one after another when they are off. Whatever several pages share is held once. site-pages.js turns them.
In a large report, the waiting pages are abridged.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reportgen.core.record.index import Index
from reportgen.core.serial import to_json
from reportgen.errors import UsageError
from reportgen.site.abridging import abridged
from reportgen.site.addresses import INDEX_PAGE, RECORD_FILE
from reportgen.site.embedding import embed, embed_record, is_data_script
from reportgen.site.references import Inliner, rebased, rewrite_addresses

_MOST_UNABRIDGED_LETTERS = 500_000

# Text is escaped, so only the templates' own tags can match these.
_BODY = re.compile(r"<body\b[^<>]*>|(?=<main\b)")
_BODY_END = re.compile(r"</body>|</html>|\Z")
_IN_HEAD = re.compile(r"<style\b.*?</style>|<script\b.*?</script>|<link\b[^<>]*>", re.DOTALL)
_LINKED_SCRIPT = re.compile(r"<script\b[^<>]*\ssrc=[^<>]*>\s*</script>\n?")
_SKIPPED = re.compile(r'<section id="skipped">.*?</section>', re.DOTALL)
_IMAGE = re.compile(r'(<img\b[^<>]*?\s)src="([^"]*)"')


@dataclass
class _Page:
    path: str
    head: str
    """Up to the start of the body's content."""
    body: str
    end: str

    @property
    def resources(self) -> list[str]:
        return _IN_HEAD.findall(self.head) + _LINKED_SCRIPT.findall(self.body)


def single_file(site: Path, index: Index) -> Iterator[str]:
    is_alone = len(index.models) == 1 and not (index.failed or index.removed)
    paths = [*([] if is_alone else [INDEX_PAGE]), *(entry.page for entry in index.models)]
    packer = _Packer(site, index, paths)
    home, *others = pages = [packer.page(path) for path in paths]
    if is_alone and (skipped := _SKIPPED.search(packer.page(INDEX_PAGE).body)):
        home.body = home.body.replace("</main>", f"{skipped[0]}</main>")
    charts = _abridge(others) if sum(len(page.body) for page in others) > _MOST_UNABRIDGED_LETTERS else []
    images = packer.inline_images(pages)

    shared = set(home.resources).intersection(*(page.resources for page in others))
    # In the body, the first page's own styles leave with it.
    own = [style for style in _IN_HEAD.findall(home.head) if style not in shared and not style.startswith("<script")]
    yield packer.inline(_IN_HEAD.sub(lambda match: "" if match[0] in own else match[0], home.head) + "".join(own))
    scripts = _LINKED_SCRIPT.search(home.body, home.body.rindex("</main>"))
    cut = scripts.start() if scripts else len(home.body)
    yield packer.inline(home.body[:cut])
    yield f'<div id="other-pages">{images}'
    yield from packer.waiting(others, set(home.resources) - set(own))
    yield from charts
    yield from packer.embedded()
    yield "</div>\n" + packer.inline(home.body[cut:]) + home.end


def _abridge(pages: list[_Page]) -> list[str]:
    """Gives their charts, packed."""
    packed = []
    for page in pages:
        page.body, charts = abridged(page.body)
        if charts:
            packed.append(embed(f"{posixpath.dirname(page.path)}/charts.json", to_json(charts)))
    return packed


class _Packer:
    """Once a page is read, its addresses start at the site's top."""

    def __init__(self, site: Path, index: Index, pages: list[str]) -> None:
        self._site = site
        self._files = index.files
        self._inliner = Inliner(set(index.files), self._read)
        self._anchors = {page: posixpath.basename(posixpath.dirname(page)) for page in pages[1:]}
        self._first_pages = (pages[0], INDEX_PAGE)
        self._linked: set[str] = set()

    def _read(self, path: str) -> bytes:
        return (self._site / path).read_bytes()

    def page(self, path: str) -> _Page:
        text = rewrite_addresses(self._read(path).decode(), lambda *attribute: self._relinked(path, *attribute))
        start = _BODY.search(text)
        if not start or "</main>" not in text:
            raise UsageError("A single file needs each page's content inside a <main> element. Keep it in base.html.")
        end = _BODY_END.search(text, text.rindex("</main>"))
        assert end
        return _Page(path, text[: start.end()], text[start.end() : end.start()], text[end.start() :])

    def _relinked(self, page: str, tag: str, name: str, address: str) -> str | None:
        path = self._inliner.path_of(page, address)
        if path is None or tag in ("img", "script") or (tag == "link" and path.endswith(".css")):
            moved = rebased(page, address)
            return None if moved == address else f'{name}="{moved}"'
        if path in self._anchors or path in self._first_pages:
            place = "~".join(filter(None, (self._anchors.get(path), address.partition("#")[2])))
            return f'{name}="#{place}"' if tag != "use" else None
        if tag != "a":
            return f'{name}="{self._inliner.data_address(path)}"'
        if path.startswith("reports/") and path.endswith(".html"):
            return "hidden"
        self._linked.add(path)
        return f'href="#" data-file="{path}"'

    def inline(self, html: str) -> str:
        styled = re.sub(
            r"<style\b.*?</style>", lambda css: self._inliner.css(css[0], INDEX_PAGE), html, flags=re.DOTALL
        )
        return self._inliner.styles_and_scripts(styled, INDEX_PAGE)

    def inline_images(self, pages: list[_Page]) -> str:
        """Gives the style that holds those which show more than once. It needs no script."""
        uses = Counter(address for page in pages for _, address in _IMAGE.findall(page.body))
        inside = {address: self._image_data(address) for address in uses}
        numbers = {address: number for number, address in enumerate(uses) if uses[address] > 1 and inside[address]}

        def place(image: re.Match[str]) -> str:
            start, address = image.groups()
            if address in numbers:
                return f'{start}src="data:," data-image="{numbers[address]}"'
            return f'{start}src="{inside[address] or address}"'

        for page in pages:
            page.body = _IMAGE.sub(place, page.body)
        rules = (f'[data-image="{number}"]{{content:url("{inside[address]}")}}' for address, number in numbers.items())
        return f"<style>{''.join(rules)}</style>" if numbers else ""

    def _image_data(self, address: str) -> str | None:
        if address.startswith("data:"):
            return address
        path = self._inliner.path_of(INDEX_PAGE, address)
        return self._inliner.data_address(path) if path else None

    def waiting(self, pages: list[_Page], present: set[str]) -> Iterator[str]:
        """Each page, after the styles and scripts that it adds to those present."""
        parts: dict[str, str] = {}
        for page in pages:
            needed = [resource for resource in page.resources if resource not in present]
            for resource in needed:
                if resource not in parts:
                    parts[resource] = f"part-{len(parts)}"
                    yield f'\n<noscript data-part="{parts[resource]}">{_as_text(self.inline(resource))}</noscript>'
            names = " ".join(parts[resource] for resource in needed)
            body = _as_text(self.inline(_LINKED_SCRIPT.sub("", page.body)))
            yield f'\n<noscript id="{self._anchors[page.path]}" data-page="{page.path}" data-parts="{names}">'
            yield f"{body}</noscript>"

    def embedded(self) -> Iterator[str]:
        for name in self._files:
            if posixpath.basename(name) == RECORD_FILE and name.startswith("reports/"):
                yield embed_record(name, self._read)
            elif name.endswith((".json", ".js")) or name in self._linked:
                content = self._read(name)
                if name.endswith(".json") or name in self._linked or is_data_script(content):
                    yield embed(name, content)


def _as_text(html: str) -> str:
    """A user's own <noscript> would end the one that holds the page."""
    return re.sub(r"(?is)<noscript\b.*?</noscript>", "", html)
