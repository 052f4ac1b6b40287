"""Find the broken links of a site."""

from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.loads, self.tags = set(), set(), set(), set()
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        for name, value in attributes:
            if name == "id":
                self.ids.add(value)
            elif name in ("href", "data-href", "src") and not value.startswith("data:"):
                (self.links if tag in ("a", "rect") else self.loads).add(value)


def broken_links(site):
    pages = {path.resolve(): Page(path) for path in site.rglob("*.html")}
    broken = [
        f"{path.name} loads {address}"
        for path, page in pages.items()
        for address in page.loads
        if urlsplit(address).scheme
    ]
    for path, page in pages.items():
        for address in map(urlsplit, page.links | page.loads):
            target = (path.parent / unquote(address.path)).resolve() if address.path else path
            if address.fragment.startswith("block="):  # the viewer's
                continue
            # Past the first rows of a long table, the script finds the row. The listing has it too.
            ids = [pages[found].ids for found in (target, target.with_name("listing.html")) if found in pages]
            is_missing = not target.is_file() or (
                address.fragment and not any(address.fragment in found for found in ids)
            )
            if not address.scheme and (is_missing or address.path.startswith("/")):
                broken.append(f"{path.parent.name}/{path.name} links to {address.geturl()}")
    return broken
