"""A card's Markdown as HTML that runs nothing, and that fits inside a page."""

import html
import re
import string
from collections import Counter
from functools import lru_cache
from urllib.parse import quote, unquote

import nh3
from markdown import Markdown
from markdown.extensions import Extension
from pymdownx import emoji

from reportgen.render.cards.blocks import TABLE_PIPE, GithubBlocks

_REMOTE = ("https://", "http://", "mailto:")
_TAGS = nh3.ALLOWED_TAGS - {"nav", "header", "footer", "aside", "map", "area"}
_HEADINGS = [f"h{level}" for level in range(1, 7)]
_MORE_ATTRIBUTES = {tag: {"align", "id"} for tag in ("p", "div", *_HEADINGS)} | {
    "a": {"id", "name", "title"},
    "details": {"open"},
    "img": {"title"},
    "li": {"id"},
    "sup": {"id"},
}
_ALERTS = {f"alert-{kind}" for kind in ("note", "tip", "important", "warning", "caution")}
_HEADING = re.compile(r"<h([1-6])([^>]*)>(.*?)</h\1>", re.DOTALL)
_ANCHOR = re.compile(r'(<[a-z][^<>]*? )(?:id|name)="(card-[^"]*)"')
_LINK = re.compile(r'(<a\b[^<>]*?) href="#(card-[^"]*)"')
_PARAGRAPH = re.compile(r"<p\b[^>]*>(.*?)</p>", re.DOTALL)


class _Blocks(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.deregister("html_block")
        md.parser = GithubBlocks(md)
        md.ESCAPED_CHARS = list(string.punctuation)


def to_html(text: str) -> str:
    """As GitHub would render it, before any cleaning."""
    extensions: list[str | Extension] = [_Blocks(), "footnotes", "pymdownx.betterem", "pymdownx.magiclink"]
    extensions.append("pymdownx.tilde")
    if re.search(r":[a-z0-9_+-]+:", text):  # its table takes a while to load
        extensions.append("pymdownx.emoji")
    settings = {
        "pymdownx.tilde": {"subscript": False, "smart_delete": False},
        "pymdownx.emoji": {"emoji_index": emoji.gemoji, "emoji_generator": emoji.to_alt},
    }
    converter = Markdown(extensions=extensions, extension_configs=settings)
    return converter.convert(text).replace(TABLE_PIPE, "|")


@lru_cache(maxsize=4)  # a folder's README serves each of its models
def clean_html(text: str) -> str:
    attributes = {
        tag: nh3.ALLOWED_ATTRIBUTES.get(tag, set()) | _MORE_ATTRIBUTES.get(tag, set())
        for tag in {*nh3.ALLOWED_ATTRIBUTES, *_MORE_ATTRIBUTES}
    }
    clean = nh3.clean(
        to_html(text),
        tags=_TAGS,
        attributes=attributes,
        attribute_filter=_checked_attribute,
        allowed_classes={"blockquote": _ALERTS},
    )
    # Code and tables may scroll, and a keyboard must reach what does.
    return re.sub(r"<(pre|table)\b", r'<\1 tabindex="0"', _with_live_links(_with_our_headings(clean)))


def _checked_attribute(tag: str, name: str, value: str) -> str | None:
    if "<" in value or ">" in value:  # it could end the element that holds a page in a single file
        return None
    if name in ("id", "name"):
        return _anchor(value)
    if name != "href" or value.lower().startswith(_REMOTE):
        return value
    # A link to a local file would lead nowhere.
    return f"#{_anchor(unquote(value[1:]))}" if value.startswith("#") else None


def _anchor(name: str) -> str:
    """Apart from the page's own ids, and the same in an address as in the document."""
    return "card-" + re.sub("[%~]", ".", quote(name.lower(), safe=""))


def plain_text(markup: str) -> str:
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def _with_our_headings(markup: str) -> str:
    """Two levels down, under the page's title and the section's, and with the anchors that GitHub gives."""
    seen: Counter[str] = Counter()

    def rewrite(heading: re.Match[str]) -> str:
        slug = re.sub(r"[^\w\- ]", "", plain_text(heading[3]).lower()).replace(" ", "-")
        anchor = _anchor(f"{slug}-{seen[slug]}" if seen[slug] else slug)
        seen[slug] += 1
        tag = f"h{min(int(heading[1]) + 2, 6)}"
        attributes = heading[2] if ' id="' in heading[2] else f'{heading[2]} id="{anchor}"'
        return f"<{tag}{attributes}>{heading[3]}</{tag}>"

    return _HEADING.sub(rewrite, markup)


def _with_live_links(markup: str) -> str:
    markup = _ANCHOR.sub(r'\1id="\2"', markup)
    anchors = {anchor for _, anchor in _ANCHOR.findall(markup)}
    return _LINK.sub(lambda link: link[0] if link[2] in anchors else link[1], markup)


def title_of(markup: str) -> str:
    """The card's top heading, if no text comes before it."""
    heading = _HEADING.search(markup)
    is_title = heading and heading[1] == "3" and not plain_text(markup[: heading.start()])
    return plain_text(heading[3]) if heading and is_title else ""


def first_lines(markup: str) -> str:
    """The first paragraph that is more than badges and links."""
    for paragraph in _PARAGRAPH.findall(re.sub(r"<blockquote\b.*?</blockquote>", "", markup, flags=re.DOTALL)):
        if re.search(r"\w", plain_text(re.sub(r"<a\b.*?</a>", "", paragraph, flags=re.DOTALL))):
            return plain_text(paragraph)
    return ""
