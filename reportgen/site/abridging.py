"""A model's page, cut down for a large single file. Scripts bring back all that is cut."""

import re
from typing import NamedTuple

FIRST_ROWS = 10

# Text is escaped, and a card keeps no class, so only the templates' own tags can match these.
_DRAWING = re.compile(r'<svg class="first-view".*?</svg>', re.DOTALL)
_CHART = re.compile(r'<figure>(<div class="chart".*?</div>)', re.DOTALL)
_LATER_ROWS = re.compile(
    rf"(?P<kept><tbody>\s(?:<tr id=.*\n){{{FIRST_ROWS}}})(?:<tr id=.*\n)+(?P<end></tbody></table></div>\s)"
    r'(?:<p class="note without-script">[^<>]*<a hidden>[^<>]*</a></p>)?'
)
_NOTE = '<p class="note without-script">In a report of this size, {} scripts.</p>'


class Abridged(NamedTuple):
    html: str
    charts: list[str]
    """site-pages.js puts each in the figure that has its number."""


def abridged(html: str) -> Abridged:
    charts: list[str] = []

    def set_aside(chart: re.Match[str]) -> str:
        charts.append(chart[1])
        return f'<figure class="needs-script" data-chart="{len(charts) - 1}">'

    html = _LATER_ROWS.sub(rf"\g<kept>\g<end>{_NOTE.format('the other rows need')}", html)
    html = _DRAWING.sub(_NOTE.format("the graph needs"), html)
    return Abridged(_CHART.sub(set_aside, html), charts)
