"""Where each model can be downloaded."""

from collections.abc import Sequence
from urllib.parse import quote, urlsplit

from reportgen.core.files import digest_files
from reportgen.core.text import some_of
from reportgen.discover.file import ModelFile


class Downloads:
    def __init__(self, base: str | None, files: Sequence[ModelFile]) -> None:
        sharers: dict[str, list[ModelFile]] = {}
        for file in files:
            if base and (file.member or file.location == file.path):  # no link can download a folder
                sharers.setdefault(_link(base, file.outer_source), []).append(file)
        self.links: dict[str, str] = {}
        """By source."""
        self.warnings: list[str] = []
        for link, sharing in sharers.items():
            paths = {file.path for file in sharing}
            if len(paths) == 1 or len({digest_files([path]) for path in paths}) == 1:
                self.links |= {file.source: link for file in sharing}
            else:
                sources = dict.fromkeys(file.outer_source for file in sharing)
                self.warnings.append(
                    f"{some_of(sources)} differ but would get the same download link, "
                    "so they get none. Rename them, or leave {name} out of download_url."
                )


def _link(base: str, source: str) -> str:
    if "{name}" in base:
        return base.replace("{name}", quote(source.rpartition("/")[2]))
    address = urlsplit(base)
    return address._replace(path=f"{address.path.rstrip('/')}/{quote(source)}").geturl()
