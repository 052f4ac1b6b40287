"""A model card, ready for a page."""

import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup

from reportgen import limits
from reportgen.core.record.index import CardBrief
from reportgen.core.text import decode_document, printable
from reportgen.discover.cards import CardFile
from reportgen.render.facts import metrics

_LONGEST_LINES = 260


@dataclass
class Card:
    html: Markup = field(default_factory=Markup)
    title: str = ""
    lead: str = ""
    """Its first lines."""
    brief: CardBrief | None = None
    facts: object = None
    """The front matter: texts, in lists and maps."""
    images: dict[str, bytes] = field(default_factory=dict)
    consulted: list[Path] = field(default_factory=list)
    """Image files that the card names, found or not."""

    @property
    def results(self) -> list[metrics.Result]:
        return list(map(metrics.result, self.brief.metrics)) if self.brief else []


def render_card(file: CardFile, root: str) -> Card:
    """`root` leads from the page to the site's top."""
    # Models without a card need none of these libraries.
    from reportgen.render.cards import front_matter, prose
    from reportgen.render.cards.images import Images

    if file.path.stat().st_size > limits.CARD_BYTES:
        return Card(
            Markup("<p>The card is left out: it is over the limit of {:,} bytes.</p>").format(limits.CARD_BYTES)
        )
    lines = decode_document(file.path.read_bytes()).splitlines()
    front, text = front_matter.split_front_matter("\n".join(printable(line.expandtabs(4)) for line in lines))
    markup = prose.clean_html(text)
    images = Images(file.path.parent, file.folder, root)
    return Card(
        html=Markup(images.carry(markup)),
        title=clipped(prose.title_of(markup)),
        lead=clipped(prose.first_lines(markup)),
        brief=CardBrief(
            source=file.source,
            task=front_matter.task_of(front),
            licence=front_matter.licence_of(front),
            family=front_matter.text_of(front, "family"),
            variant_of=front_matter.text_of(front, "variant_of", "base_model"),
            metrics=front_matter.metrics_of(front),
        ),
        facts=front_matter.shown(front),
        images=images.files,
        consulted=images.consulted,
    )


def clipped(text: str) -> str:
    """To about two lines."""
    if len(text) <= _LONGEST_LINES:
        return text
    return "".join(textwrap.wrap(text[: 2 * _LONGEST_LINES], _LONGEST_LINES)[:1]) + "…"
