"""The architecture picture, as a file of its own and as part of a page."""

from markupsafe import Markup

from reportgen.core.record.report import Report
from reportgen.draw.picture.svg import draw_picture

# What a model's first screen leaves at 1280 x 800.
_INLINE_HEIGHT = 430


def picture_file(report: Report) -> bytes | None:
    return draw_picture(report, report.architecture).encode() if report.architecture else None


def inline_picture(report: Report) -> Markup | None:
    """Each block opens in the viewer."""
    if not report.architecture:
        return None
    return Markup(draw_picture(report, report.architecture, lambda block: f"#block={block.id}", _INLINE_HEIGHT))
