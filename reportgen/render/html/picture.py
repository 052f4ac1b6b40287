"""The architecture picture, as a file of its own and as part of a page."""

import re

from markupsafe import Markup
from msgspec import Struct

from reportgen.core.record.report import Report
from reportgen.draw.picture.svg import draw_picture

_SCREEN_HEIGHT = 800
_SIZE = re.compile(r'viewBox="0 0 (\d+) (\d+)"')


class InlinePicture(Struct, frozen=True):
    svg: Markup
    width: int
    height: int
    above: int
    """About how many pixels of the page come before it."""


def picture_file(report: Report) -> bytes | None:
    return draw_picture(report, report.architecture).encode() if report.architecture else None


def inline_picture(report: Report, above: int) -> InlinePicture | None:
    """Each block opens in the viewer."""
    if not report.architecture:
        return None
    svg = draw_picture(report, report.architecture, lambda block: f"#block={block.id}", _SCREEN_HEIGHT - above)
    return InlinePicture(Markup(svg), *svg_size(svg), above)


def svg_size(svg: str) -> tuple[int, int]:
    size = _SIZE.search(svg)
    assert size
    return int(size[1]), int(size[2])
