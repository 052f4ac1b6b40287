"""Warnings about a build as a whole."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reportgen.core.record.index import Index
from reportgen.core.text import size_text
from reportgen.discover.walk import Discovery
from reportgen.errors import nearest
from reportgen.settings import Settings

PAGES_SITE_BYTES = 1_000_000_000
GIT_FILE_BYTES = 100 << 20
_NEAR = 0.8


def unused_settings(settings: Settings, found: Discovery, index: Index) -> Iterator[str]:
    used = {settings.key_for(file.location) for file in found.files}
    used |= {settings.key_for(Path(entry.source)) for entry in index.models}
    for key in settings.models:
        if key not in used:
            yield f"The settings for '{key}' match no model here.{nearest(key, (file.source for file in found.files))}"
    held = {pattern for entry in index.models for pattern in settings.budgets_for(entry.source)}
    for pattern in settings.budgets:
        if pattern not in held:
            yield f"The budget for '{pattern}' matches no model here."


def size_warnings(site: Path, files: Sequence[str]) -> Iterator[str]:
    sizes = {name: (site / name).stat().st_size for name in files}
    if (total := sum(sizes.values())) > _NEAR * PAGES_SITE_BYTES:
        yield f"The site is {size_text(total)}, and GitHub Pages takes 1 GB at most. Use --exclude."
    for name, size in sizes.items():
        if size > GIT_FILE_BYTES // 2:
            yield f"{name} is {size_text(size)}. A branch takes no file over 100 MiB, so deploy as an artifact."
