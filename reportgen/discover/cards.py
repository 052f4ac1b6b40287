"""Which Markdown file belongs on which page."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.core.files import inside
from reportgen.core.stamps import is_stamped

if TYPE_CHECKING:  # a worker that renders needs only CardFile
    from reportgen.discover.file import ModelFile
    from reportgen.discover.walk import Discovery
    from reportgen.settings import Settings

_README = "readme.md"


@dataclass(frozen=True)
class CardFile:
    source: str
    path: Path
    folder: Path


class CardFinder:
    def __init__(self, found: Discovery, settings: Settings) -> None:
        self._found = found
        self._settings = settings
        self._listings: dict[Path, dict[str, Path]] = {}

    def for_model(self, file: ModelFile) -> CardFile | None:
        location = file.path if file.member else file.location
        stem = location.stem if location == file.path else location.name
        places = [(location.parent, f"{stem}.md"), (location.parent, f"{location.name}.md")]
        # A README beside a model that was named alone may be about anything.
        if not file.is_named:
            places += [(file.path.parent, _README), (location.parent, _README)]
        return next((card for directory, name in places if (card := self._find(directory, name, file))), None)

    def for_index(self) -> CardFile | None:
        top = self._found.top
        path = self._listed(top, _README, top) if top else None
        return self._card(self._found.naming.source(path), path, top) if path and top else None

    def _find(self, directory: Path, name: str, file: ModelFile) -> CardFile | None:
        if (path := self._listed(directory, name, file.folder)) is None:
            return None
        return self._card(self._found.naming.source(path), path, file.folder)

    def _listed(self, directory: Path, name: str, folder: Path) -> Path | None:
        """In any letter case, the exact one first."""
        if not directory.is_relative_to(folder):
            return None
        if directory not in self._listings:
            cards = sorted(directory.glob("*.[mM][dD]"), reverse=True)
            self._listings[directory] = {path.name.lower(): path for path in cards} | {
                path.name: path for path in cards
            }
        listing = self._listings[directory]
        return listing.get(name) or listing.get(name.lower())

    def _card(self, source: str, path: Path, folder: Path) -> CardFile | None:
        if not inside(folder, path) or self._settings.excludes(source) or is_stamped(path):
            return None
        return CardFile(source, path, folder)
