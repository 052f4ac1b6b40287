"""A model card's Markdown as HTML that runs nothing and requests nothing."""

import base64
import hashlib
import html
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup

from reportgen import limits
from reportgen.core.files import inside
from reportgen.core.text import decode_document, printable

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_IMAGE = re.compile(r"""<img((?: [a-z-]+="[^"]*")*)>""")
_ATTRIBUTE = re.compile(r''' ([a-z-]+)="([^"]*)"''')
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg")
_REMOTE = ("https://", "http://", "mailto:")
_PAGE_LANDMARKS = {"nav", "header", "footer", "aside", "map", "area"}


@dataclass
class Card:
    html: Markup = field(default_factory=Markup)
    facts: dict[str, str] = field(default_factory=dict)
    images: dict[str, bytes] = field(default_factory=dict)
    consulted: list[Path] = field(default_factory=list)
    """Image files that the card names, found or not."""


def render_card(path: Path, folder: Path, root: str) -> Card:
    """`folder` bounds where images may come from. `root` leads from the page to the site's top."""
    import markdown
    import nh3

    card = Card()
    if path.stat().st_size > limits.CARD_BYTES:
        card.html = Markup("<p>The card is left out: it is over the limit of {:,} bytes.</p>").format(limits.CARD_BYTES)
        return card
    text = "\n".join(printable(line.expandtabs(4)) for line in decode_document(path.read_bytes()).splitlines())
    if front := _FRONT_MATTER.match(text):
        card.facts, text = _facts(front[1]), text[front.end() :]
    converted = markdown.markdown(
        text,
        extensions=["tables", "fenced_code", "sane_lists"],
        extension_configs={"tables": {"use_align_attribute": True}},
    )
    clean = nh3.clean(converted, tags=nh3.ALLOWED_TAGS - _PAGE_LANDMARKS, attribute_filter=_checked_attribute)
    clean = _IMAGE.sub(lambda match: _image(dict(_ATTRIBUTE.findall(match[1])), path.parent, folder, root, card), clean)
    # The page has its own title and section headings.
    card.html = Markup(re.sub(r"<(/?)h([1-6])\b", lambda match: f"<{match[1]}h{min(int(match[2]) + 2, 6)}", clean))
    return card


def _checked_attribute(tag: str, name: str, value: str) -> str | None:
    """A local link would lead nowhere. Markup in a value could end the element that holds a page in a single file."""
    is_local_link = name == "href" and not value.lower().startswith(_REMOTE)
    return None if is_local_link or "<" in value else value


def _facts(front_matter: str) -> dict[str, str]:
    import yaml

    try:
        table: Any = yaml.load(front_matter, yaml.BaseLoader)  # builds only strings, lists and maps
    except (yaml.YAMLError, RecursionError):
        return {"Front matter": "It is not valid YAML."}
    facts = {}
    for key, value in list(table.items())[:50] if isinstance(table, dict) else ():
        items = value if isinstance(value, list) else [value]
        if shown := ", ".join(item[:300] for item in items[:50] if isinstance(item, str)):
            facts[key] = shown
    return facts


def _image(attributes: dict[str, str], card_folder: Path, folder: Path, root: str, card: Card) -> str:
    address, alternative = (
        html.unescape(attributes.get("src", "")),
        html.escape(html.unescape(attributes.get("alt", ""))),
    )
    relative = unquote(re.split("[?#]", address)[0]).replace("\\", "/")
    file = Path(os.path.normpath(card_folder / relative))
    is_local = not re.match(r"/|\w+:", relative) and file.is_relative_to(folder) and file.suffix.lower() in _PICTURES
    if is_local:
        card.consulted.append(file)
    if not is_local or not inside(folder, file) or file.stat().st_size > limits.CARD_IMAGE_BYTES:
        return f'<span class="left-out">{alternative or "image"}</span>'
    content = file.read_bytes()
    if file.suffix.lower() == ".svg":
        # As a file of its own it could be opened directly, and its scripts would run on the site's origin.
        source = f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}"
    else:
        name = f"assets/cards/{hashlib.sha256(content).hexdigest()[:20]}{file.suffix.lower()}"
        card.images[name], source = content, root + name
    width = f' width="{attributes["width"]}"' if re.fullmatch(r"\d+%?", attributes.get("width", "")) else ""
    return f'<img src="{source}" alt="{alternative}"{width}>'
