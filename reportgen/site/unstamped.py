"""Single files that are reportgen's though no stamp ends them: those cut short, and those of release 0.1.0."""

import re
import zipfile
from pathlib import Path

from reportgen.core.extent import Extent, whole_file
from reportgen.core.stamps import MARK, Purpose
from reportgen.core.text import decode_document
from reportgen.core.zips import ZIP_ERRORS
from reportgen.site.addresses import NO_JEKYLL, is_own_path

_END_BYTES = 1024
_LONGEST_MARKDOWN = 200_000
_PAGE_START = re.compile(rf"<!doctype html>\s*<!-- {MARK} -->".encode())
_LINKED_SCRIPT = re.compile(rb'<script src="(\.\./)*assets/')
# Every line that release 0.1.0 wrote below its heading. A line of any other form is someone's own.
_MARKDOWN_LINE = re.compile(
    r"\|.*\||### (`|<code>).*|- \*\*(Could not read|Breaking|info|warning|error)\*\*.*|[\d,]+ bytes, .*"
    r"|(No|[\d,]+) changes? breaks? callers\. .*|And [\d,]+ more .*|The rest is left out .*"
    r"|- (Signature|The (minimum runtime|packed file|stored variables)|Quantization changed|New weights) .*|"
)


def unstamped_purpose(path: Path) -> Purpose | None:
    with path.open("rb") as file:
        whole = whole_file(file)
        head, tail = whole.read(0, _END_BYTES), whole.read(max(whole.size - _END_BYTES, 0))
        if _PAGE_START.match(head):
            return _page(head, tail)
        if head.startswith(b"PK"):
            return _zip(whole, head)
        if tail.rstrip().endswith(f"<!-- {MARK} -->".encode()) and whole.size < _LONGEST_MARKDOWN:
            return _markdown(decode_document(whole.read()).strip().splitlines())
        return "exposed copy" if head[4:8] == b"TFL3" and tail.endswith(MARK.encode()) else None


def _page(head: bytes, tail: bytes) -> Purpose | None:
    if tail.partition(b"</html>")[2].strip():
        return None  # someone added to it
    if _LINKED_SCRIPT.search(head):
        return None  # a page of a site
    return "diff" if b"<title>Changes: " in head else "report"


def _zip(whole: Extent, head: bytes) -> Purpose | None:
    try:
        with zipfile.ZipFile(whole.stream()) as archive:
            names, comment = archive.namelist(), archive.comment
    except ZIP_ERRORS:
        return "report" if head[30:].startswith(NO_JEKYLL.encode()) else None
    if comment != MARK.encode():
        return None
    if all(map(is_own_path, names)):
        return "report"
    return "set of values" if all(re.fullmatch(r"\d+\.npy", name) for name in names) else None


def _markdown(lines: list[str]) -> Purpose | None:
    if not lines[0].startswith("## ") or not all(map(_MARKDOWN_LINE.fullmatch, lines[1:-1])):
        return None
    return "diff" if lines[0] == "## Model changes" else "summary"
