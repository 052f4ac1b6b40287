"""Which files in the output folder are reportgen's, and whether the folder is someone else's site."""

import re
from collections.abc import Callable
from pathlib import Path

import msgspec

from reportgen.core.stamps import MARK, ends_with_stamp
from reportgen.errors import UsageError
from reportgen.site.addresses import INDEX_DATA, INDEX_PAGE, MANIFEST, NO_JEKYLL, RECORD_SCHEMA, is_own_path

_JEKYLL_FILES = re.compile(r"_config\.(ya?ml|toml)|_layouts|_includes|_posts|index\.(md|markdown)", re.IGNORECASE)
_FILE_LIST = re.compile(rb'"files"\s*:\s*\[([^\]]*)')


class FileList(msgspec.Struct):
    files: list[str]


def listed_files(listing: bytes | None) -> set[str]:
    """Also from a list that is cut short or has a merge conflict in it."""
    try:
        files = msgspec.json.decode(listing or b"", type=FileList).files
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        lists = b"".join(_FILE_LIST.findall(listing or b""))
        files = [name.decode("latin-1") for name in re.findall(rb'"([^"]*)"', lists)]
    # Someone else's index.json may list files too.
    return set(filter(is_own_path, files)) if RECORD_SCHEMA in files else set()


def is_marked_page(name: str, content: bytes | None) -> bool:
    """Of a site. A report or a diff in one file is marked too, but also stamped."""
    page = content or b""
    return name.endswith(".html") and MARK.encode() in page[:1024] and not ends_with_stamp(page)


def has_lost_its_lists(read: Callable[[str], bytes | None]) -> bool:
    """Asked of a folder in which no list of files is left: whether reportgen built a site in it all the same."""
    return read(MANIFEST) is not None or (is_marked_page(INDEX_PAGE, read(INDEX_PAGE)) and read(INDEX_DATA) is not None)


def pages_in(folder: Path) -> set[str]:
    """The files whose address alone shows that they are reportgen's."""
    return set(filter(is_own_path, (path.relative_to(folder).as_posix() for path in folder.glob("reports/*/*"))))


def refuse_jekyll_site(folder: Path) -> None:
    """A report's .nojekyll would stop GitHub Pages from building it."""
    names = sorted(path.name for path in folder.iterdir())
    if NO_JEKYLL not in names and (sign := next(filter(_JEKYLL_FILES.fullmatch, names), None)):
        raise UsageError(
            f"{folder} is a Jekyll site (it has {sign}), which a report would break. "
            f"Build into a subfolder, such as {folder / 'models'}."
        )
