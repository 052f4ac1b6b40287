"""What a model is called in a report, which must not give away where it lay on the machine."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from reportgen.core.text import path_text

_PARENTS_OF_HOMES = ("home", "users")


class Naming:
    """Files go by their path from the given paths' common folder.

    Where that would spell out an absolute path or a home folder, each given path goes by its own name instead.
    """

    def __init__(self, given: Sequence[Path]) -> None:
        folders = [path if path.is_dir() else path.parent for path in given]
        self.root = Path(os.path.commonpath(folders)) if len({path.anchor for path in given}) == 1 else None
        self._home = Path(os.path.expanduser("~"))
        if self.root and not (self.root == self.root.parent and len(given) > 1) and not self._passes_home(given):
            self._labels = {self.root: ""}
        else:
            self._labels = self._own_names(given)

    def source(self, path: Path) -> str:
        top = next((top for top in self._labels if path.is_relative_to(top)), None)
        if top is None:  # the card of a file that was named
            return path_text(path.name)
        parts = [self._labels[top], *(self._name(step) for step in _steps(top, path))]
        return path_text("/".join(filter(None, parts)) or self._name(path))

    def folder_source(self, path: Path) -> str:
        """The source of the folder that this file is in."""
        return self.source(path).rpartition("/")[0] or path_text(self._name(path.parent))

    def _is_home(self, folder: Path) -> bool:
        # Such as /home/ann. Further down, as in /mnt/c/Users/ann, a project's own `users` is told by the name.
        may_be_account = len(folder.parts) == 3 or folder.name.lower() == self._home.name.lower()
        is_in_homes = folder.parent.name.lower() in _PARENTS_OF_HOMES and may_be_account
        return folder == self._home or (is_in_homes and folder.is_dir())

    def _name(self, path: Path) -> str:
        if not self._is_home(path):
            return path.name
        homes = [self._home, *sorted(path.parent.iterdir())]
        return "~" if path == self._home else f"~{homes.index(path)}"

    def _passes_home(self, given: Sequence[Path]) -> bool:
        assert self.root
        return any(self._is_home(step) for path in given for step in _steps(self.root, path))

    def _own_names(self, given: Sequence[Path]) -> dict[Path, str]:
        paths = set(given)
        tops = sorted(path for path in paths if paths.isdisjoint(path.parents))
        names = [self._name(top) for top in tops]
        labels: dict[Path, str] = {}
        for top, name in zip(tops, names, strict=True):
            label = f"{self._name(top.parent)}/{name}".lstrip("/") if names.count(name) > 1 else name
            numbered = (label if number == 1 else f"{number}/{label}" for number in count(1))
            labels[top] = next(free for free in numbered if free not in labels.values())
        return labels


def _steps(top: Path, path: Path) -> list[Path]:
    """Each folder on the way down from `top`, and then the path itself."""
    return [*reversed(path.parents), path][len(top.parts) :]
