"""Which Markdown file belongs on which page."""

from dataclasses import dataclass
from pathlib import Path

from reportgen.core.files import inside
from reportgen.discover.file import ModelFile

_README = "readme.md"


@dataclass(frozen=True)
class CardFile:
    path: Path
    folder: Path


class CardFinder:
    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, Path]] = {}

    def _find(self, directory: Path, name: str, folder: Path) -> CardFile | None:
        """In any letter case, the exact one first."""
        if directory not in self._listings:
            cards = sorted(directory.glob("*.[mM][dD]"), reverse=True)
            self._listings[directory] = {path.name.lower(): path for path in cards} | {
                path.name: path for path in cards
            }
        listing = self._listings[directory]
        path = listing.get(name) or listing.get(name.lower())
        return CardFile(path, folder) if path and inside(folder, path) else None

    def for_model(self, file: ModelFile) -> CardFile | None:
        location = file.location
        stem = location.stem if location == file.path else location.name
        places = [
            (location.parent, f"{stem}.md"),
            (location.parent, f"{location.name}.md"),
            (file.path.parent, _README),
            (location.parent, _README),
        ]
        return next((card for directory, name in places if (card := self._find(directory, name, file.folder))), None)

    def for_index(self, root: Path) -> CardFile | None:
        return self._find(root, _README, root)
