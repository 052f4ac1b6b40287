"""The row of links from a model's page to its variants. No template writes it: the parent process loads no jinja2."""

from collections.abc import Iterator
from html import escape

from reportgen.core.record.index import Entry
from reportgen.core.text import printable
from reportgen.render.facts.families import Family, families
from reportgen.render.facts.variants import figure_difference, variant_labels
from reportgen.site.addresses import INDEX_PAGE, PAGE_TO_TOP, family_anchor

_MOST_LINKS = 8


def variant_links(entries: list[Entry]) -> Iterator[tuple[str, bytes]]:
    """Each page, and what goes in its slot."""
    for family in families(entries):
        labels = variant_labels(family)
        for entry in family.members:
            yield entry.page, _row(family, labels, entry).encode() if len(labels) > 1 else b""


def _row(family: Family, labels: dict[str, str], current: Entry) -> str:
    shown = family.members[:_MOST_LINKS]
    if not any(entry is current for entry in shown):
        shown[-1] = current
    links = "".join(_link(entry, labels[entry.source], family.reference, entry is current) for entry in shown)
    compare = "Compare" if len(shown) == len(labels) else f"All {len(labels):,}"
    address = f"{PAGE_TO_TOP}{INDEX_PAGE}#{family_anchor(family.reference.source)}"
    return f'<nav class="variants" aria-label="Variants">{links}<a class="all" href="{address}">{compare}</a></nav>'


def _link(entry: Entry, label: str, reference: Entry, is_current: bool) -> str:
    size = next(figure for figure in entry.overview.figures if figure.key == "bytes")
    difference = figure_difference(size, reference)
    gain = f' <span class="gain {difference.tone}">{difference.text}</span>' if difference else ""
    current = ' aria-current="page"' if is_current else ""
    return (
        f'<a href="{PAGE_TO_TOP}{entry.page}" title="{escape(printable(entry.source))}"{current}>'
        f'{escape(printable(label))} <span class="note">{size.text}</span>{gain}</a>'
    )
