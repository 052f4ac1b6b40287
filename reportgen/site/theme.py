"""The templates and assets of a site: ours, and the user's that override them."""

from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path

from reportgen.core.files import inside
from reportgen.core.text import decode_document
from reportgen.errors import UsageError, nearest
from reportgen.settings import Settings
from reportgen.site.addresses import is_own_path

_THEME_STYLE = "assets/theme.css"
_VIEWER_PARTS = "graph layout wires painter saving gestures minimap address steps search bars stage session"
_JOINED = {
    "site.css": ["site.css", "site-charts.css", "site-summary.css", "site-catalogue.css", "site-card.css"],
    "tables.js": ["site-pages.js", "tables-cells.js", "tables.js", "index-chart.js", "index-catalogue.js"],
    "canvas.js": [*(f"viewer-{part}.js" for part in _VIEWER_PARTS.split()), "model-data.js", "canvas.js"],
}
"""Published as one file each, so that a page makes few requests and a user's own base.html need not list the parts."""


@dataclass(frozen=True)
class Theme:
    title: str
    overrides: tuple[tuple[str, bytes], ...] = ()

    def files(self) -> dict[str, bytes]:
        return default_files() | dict(self.overrides)

    def assets(self) -> dict[str, bytes]:
        """As they are published, by path in the site."""
        assets = {name: content for name, content in self.files().items() if name.startswith("assets/")}
        for name, parts in _JOINED.items():
            texts = [decode_document(assets.pop(f"assets/{part}")) for part in parts]
            assets[f"assets/{name}"] = "\n".join(texts).encode()
        return assets


def _files_in(folder: Path) -> dict[str, Path]:
    """Templates at any depth, and everything under assets/."""
    names = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {
        name: path
        for name, path in names.items()
        if not any(part.startswith(".") for part in name.split("/"))
        and (name.startswith("assets/") or name.endswith((".html", ".css")))
    }


@cache
def default_files() -> dict[str, bytes]:
    return {
        name: path.read_bytes() for name, path in _files_in(Path(str(resources.files("reportgen.templates")))).items()
    }


def load_theme(settings: Settings) -> Theme:
    if settings.templates is None:
        return Theme(settings.title)
    folder = Path(settings.templates)
    if not folder.is_dir():
        siblings = (str(path) for path in folder.parent.glob("*") if path.is_dir())
        raise UsageError(f"The templates folder {folder} does not exist.{nearest(str(folder), siblings)}")
    overrides = {}
    for name, path in _files_in(folder).items():
        if not inside(folder, path):
            raise UsageError(f"{path} is a link out of the templates folder. Put the file itself there.")
        if name.endswith(".css") and "/" not in name:
            name = f"assets/{name}"
        if name.startswith("assets/") and not is_own_path(name):
            raise UsageError(f"{path}: assets lie directly in assets/, named with a-z, 0-9, '-' and '_'.")
        try:
            overrides[name] = path.read_bytes()
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}.") from error
    if _THEME_STYLE in overrides:
        overrides[_THEME_STYLE] = _over_our_theme(overrides[_THEME_STYLE])
    return Theme(settings.title, tuple(overrides.items()))


def _over_our_theme(own: bytes) -> bytes:
    """What it leaves unset keeps our value. It comes first, as an @import must, and a layer makes ours give way."""
    return decode_document(own).encode() + b"\n@layer reportgen {\n" + default_files()[_THEME_STYLE] + b"}\n"
