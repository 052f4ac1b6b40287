"""A card's images. Only those inside the input folder come along, since a page makes no outside request."""

import base64
import hashlib
import html
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from reportgen import limits
from reportgen.core.files import inside

_IMAGE = re.compile(r"""<img((?: [a-z-]+="[^"]*")*)>""")
_ATTRIBUTE = re.compile(r''' ([a-z-]+)="([^"]*)"''')
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg")
_LENGTH = r"\d+(\.\d+)?(%|px)?"
_KEPT = {"width": _LENGTH, "height": _LENGTH, "align": "left|right|center|top|middle|bottom", "title": ".+"}


@dataclass
class Images:
    card_folder: Path
    folder: Path
    """Bounds where images may come from."""
    root: str
    """Leads from the page to the site's top."""
    files: dict[str, bytes] = field(default_factory=dict)
    consulted: list[Path] = field(default_factory=list)
    """Files that the card names, found or not."""

    def carry(self, markup: str) -> str:
        """Takes HTML as nh3 writes it."""
        return _IMAGE.sub(lambda match: self._tag(dict(_ATTRIBUTE.findall(match[1]))), markup)

    def _tag(self, attributes: dict[str, str]) -> str:
        alternative = attributes.get("alt", "")
        if not (file := self._find(html.unescape(attributes.get("src", "")))):
            return f'<span class="left-out">{alternative or "image"}</span>'
        kept = (name for name, form in _KEPT.items() if re.fullmatch(form, attributes.get(name, "")))
        more = "".join(f' {name}="{attributes[name]}"' for name in kept)
        return f'<img src="{self._source(file)}" alt="{alternative}"{more}>'

    def _find(self, address: str) -> Path | None:
        relative = unquote(re.split("[?#]", address)[0]).replace("\\", "/")
        file = Path(os.path.normpath(self.card_folder / relative))
        if re.match(r"/|\w+:", relative) or not file.is_relative_to(self.folder):
            return None
        if file.suffix.lower() not in _PICTURES:
            return None
        self.consulted.append(file)
        return file if inside(self.folder, file) and file.stat().st_size <= limits.CARD_IMAGE_BYTES else None

    def _source(self, file: Path) -> str:
        content = file.read_bytes()
        if file.suffix.lower() == ".svg":
            # As a file of its own it could be opened directly, and its scripts would run on the site's origin.
            return f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}"
        name = f"assets/cards/{hashlib.sha256(content).hexdigest()[:20]}{file.suffix.lower()}"
        self.files[name] = content
        return self.root + name
