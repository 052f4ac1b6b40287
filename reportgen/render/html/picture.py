"""The architecture picture, as a file of its own and as part of a page."""

import re
from dataclasses import dataclass

from markupsafe import Markup

from reportgen.core.record.report import Report
from reportgen.draw.picture.svg import draw_picture

# What the first screen has left at 1280 x 800.
_HEIGHT = 400
_SIZE = re.compile(r'viewBox="0 0 (\d+) (\d+)"')


@dataclass(frozen=True)
class InlinePicture:
    svg: Markup
    width: int
    height: int


def picture_file(report: Report) -> bytes | None:
    return draw_picture(report, report.architecture).encode() if report.architecture else None


def inline_picture(report: Report) -> InlinePicture | None:
    """Each block opens in the viewer."""
    if not report.architecture:
        return None
    svg = draw_picture(report, report.architecture, lambda block: f"#block={block.id}", height=_HEIGHT)
    size = _SIZE.search(svg)
    assert size
    return InlinePicture(Markup(svg), int(size[1]), int(size[2]))
