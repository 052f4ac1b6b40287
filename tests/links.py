"""Find the broken links of a site."""

import json
import re
from functools import lru_cache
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


def _is_in_record(page, place):
    """Scripts find what a long table leaves out, and the viewer's own places."""
    record = page.with_name("record.json")
    if not record.is_file():
        return False
    if item := re.fullmatch(r"(node|tensor)-(\d+)-(\d+)", place):
        graphs = _record(record)["graphs"]
        return int(item[2]) < len(graphs) and int(item[3]) < len(graphs[int(item[2])][f"{item[1]}s"])
    if graph := re.fullmatch(r"graph-(\d+)", place):
        return int(graph[1]) < len(_record(record)["graphs"])
    return place.startswith("block=") and place[6:] in {
        block["id"] for block in _record(record)["architecture"]["blocks"]
    }


@lru_cache(maxsize=1)
def _record(path):
    return json.loads(path.read_bytes())


def broken_links(site):
    _record.cache_clear()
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
            place = address.fragment.partition("&")[0]  # the rest is the viewer's state
            is_there = not place or (target in pages and (place in pages[target].ids or _is_in_record(target, place)))
            if not address.scheme and (not target.is_file() or not is_there or address.path.startswith("/")):
                broken.append(f"{path.parent.name}/{path.name} links to {address.geturl()}")
    return broken
